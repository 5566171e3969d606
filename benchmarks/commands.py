"""Every command as a whole process: seconds and peak memory."""

from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import recbench
from benchmarks.measuring import command, figure, held_out, pairs, publish

ON_EACH_DATASET = [
    "data info DATA",
    "train DATA --model item-knn --out knn.npz",
    "train DATA --model biased-mf --out mf.npz",
    "predict mf.npz pairs.csv",
    "recommend mf.npz --user 1",
    "recommend knn.npz --user 1",
    "recommend mf.npz --all",
    "recommend mf.npz --ratings new.csv",
    "similar mf.npz --item 1",
    "explain knn.npz --user 1 --item 2",
    "compare DATA --fresh",
    "plot results/compare-DATA",
    "diff results/compare-DATA results/compare-DATA",
]
ONCE = [
    "--help",
    "init",
    "models",
    "run configs/mae.yaml --fresh",
    "run configs/mae.yaml",
    "run knn-of-mae.yaml --fresh",
    "run configs/coverage.yaml --fresh",
    "claims",
    "run sweep.yaml --fresh --jobs 1",
    "run sweep.yaml --fresh --jobs 2",
]
SWEEP = {"model": "als", "regularization": {"from": 10, "to": 29}}


def cell(words: str, folder: Path) -> str:
    spent, peak = command(words, folder)
    return f"{figure(spent)} s, {1000 * peak:,.0f} MB"


def write_inputs(dataset: str, folder: Path) -> None:
    _, test = held_out(recbench.load(dataset))
    users, items = pairs(test)
    with (folder / "pairs.csv").open("w") as file:
        recbench.Table(user=users, item=items).write_csv(file)
    with (folder / "new.csv").open("w") as file:
        recbench.Table(item=items[:20], rating=test.values[:20]).write_csv(file)


def write_configs(folder: Path) -> None:
    command("init", folder)
    mae = yaml.safe_load((folder / "configs/mae.yaml").read_bytes()) | {"figures": {}}
    knn = {label: model for label, model in mae["models"].items() if "k" in model}
    (folder / "knn-of-mae.yaml").write_text(yaml.safe_dump(mae | {"models": knn}))
    (folder / "sweep.yaml").write_text(yaml.safe_dump(mae | {"models": {"ALS": SWEEP}}))


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [{"Command": f"`{words}`"} for words in ON_EACH_DATASET]
        for dataset in ("ml-100k", "ml-1m"):
            write_inputs(dataset, folder)
            for row, words in zip(rows, ON_EACH_DATASET, strict=True):
                row[dataset] = cell(words.replace("DATA", dataset), folder)
        publish("commands", rows)
        write_configs(folder)
        publish("runs", [{"Command": f"`{w}`", "Time, memory": cell(w, folder)} for w in ONCE])


if __name__ == "__main__":
    main()
