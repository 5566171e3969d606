"""Time and peak memory of whole runs on a block split, from 1 to 25 million ratings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

import recbench
from benchmarks.measuring import command, figure, publish

MODELS = ("funk-svd", "biased-mf", "als", "item-knn", "user-knn")
DATASETS = {
    "1M": "synthetic-1m",
    "10M": "synthetic-10m",
    "25M": "synthetic-25m",
    "Sparse": "sparse.csv",
}


def write_sparse(path: Path) -> None:
    """Two million users with 1 to 3 ratings each, of 50,000 items with a long tail."""
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(2_000_000), rng.integers(1, 4, 2_000_000))
    popularity = 1 / (np.arange(50_000) + 100)
    items = rng.choice(50_000, len(users), p=popularity / popularity.sum())
    ratings = np.rint(rng.normal(3.5, 0.5, 50_000)[items] + rng.normal(0, 0.8, len(users)))
    with path.open("w") as file:
        recbench.Table(user=users, item=items, rating=ratings.clip(1, 5)).write_csv(file)


def co_ratings(dataset: str | Path) -> tuple[str, str]:
    data = recbench.load(dataset)
    sums = (np.sum(counts**2) / 1e9 for counts in (data.user_counts, data.item_counts))
    by_items, by_users = map(figure, sums)
    return by_items, by_users


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_sparse(folder / "sparse.csv")

        def cell(words: str) -> str:
            spent, peak = command(words, folder)
            return f"{figure(spent)} s, {peak:.1f} GB"

        def run(dataset: str, *models: str) -> str:
            config = {"dataset": dataset, "split": "block", "models": {m: m for m in models}}
            (folder / "run.yaml").write_text(yaml.safe_dump(config | {"figures": {}}))
            return cell("run run.yaml --fresh")

        def lists(dataset: str) -> str:
            command(f"train {dataset} --model biased-mf --set epochs=1 --out mf.npz", folder)
            return cell("recommend mf.npz --all")

        rows = [
            {"Job": f"`{model}`"} | {size: run(data, model) for size, data in DATASETS.items()}
            for model in MODELS
        ]
        together = {"10M": run(DATASETS["10M"], "user-knn", "biased-mf")}
        blank = dict.fromkeys(DATASETS, "")
        rows.append({"Job": "`user-knn` and `biased-mf`"} | blank | together)
        all_lists = {size: lists(DATASETS[size]) for size in ("1M", "10M", "25M")}
        rows.append({"Job": "`recommend --all`, `biased-mf`"} | blank | all_lists)
        places = DATASETS | {"Sparse": folder / "sparse.csv"}
        counts = {size: co_ratings(place) for size, place in places.items()}
        for side, title in enumerate(("items", "users")):
            billions = {size: counts[size][side] for size in DATASETS}
            rows.append({"Job": f"Co-ratings of {title}, billions"} | billions)
        publish("scaling", rows)


if __name__ == "__main__":
    main()
