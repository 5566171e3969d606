"""Time and peak memory of training each list model, and of listing for all its users."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import command, figure, publish

SMALL, LARGE = "synthetic-clicks-1m", "synthetic-clicks-25m"
SCALE = ("ials", "rp3beta", "list-knn", "bpr")
"""The models whose time grows about in step with the data."""
MODELS = (*SCALE, "ease", "slim", "graph-filter")


def main() -> None:
    with TemporaryDirectory() as name:

        def cell(words: str) -> str:
            spent, peak = command(words, Path(name))
            return f"{figure(spent)} s, {peak:.1f} GB"

        rows = []
        for model in MODELS:
            row = {"Model": f"`{model}`"}
            for size, dataset in (("1M", SMALL), ("25M", LARGE)):
                jobs = {
                    f"{size}: `train`": f"train {dataset} --model {model} --out model.npz",
                    f"{size}: `recommend --all`": "recommend model.npz --all",
                }
                is_run = dataset == SMALL or model in SCALE
                row |= {title: cell(words) if is_run else "" for title, words in jobs.items()}
            rows.append(row)
        publish("list-scaling", rows)


if __name__ == "__main__":
    main()
