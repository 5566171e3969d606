"""The list models' NDCG@10 with their default settings, over three 80/20 splits."""

from typing import Any

import recbench
from benchmarks.measuring import publish
from recbench.data.catalog import data_directory

MODELS = ("popularity", "ease", "ials", "rp3beta", "list-knn", "slim", "graph-filter", "bpr")
BLEND = {"model": "ensemble", "members": ["ease", "ials"]}
FILES = {"Last.fm": "lastfm-2k/user_artists.dat", "MovieTweetings": "movietweetings/ratings.dat"}


def main() -> None:
    folder = data_directory()
    datasets: dict[str, Any] = {name: name for name in ("ml-1m", "ml-latest-small")}
    datasets |= {
        name: str(folder / file) for name, file in FILES.items() if (folder / file).exists()
    }
    models = {f"`{name}`": name for name in MODELS} | {"Blend of `ease` and `ials`": BLEND}
    split = {"kind": "random", "test": 0.2, "repeats": 3}
    rows = {label: {"Model": label} for label in models}
    for name, dataset in datasets.items():
        config = {"dataset": dataset, "split": split, "models": models, "metrics": "catalog_ndcg"}
        for row in recbench.run(config).summary:
            if row["metric"] == "catalog_ndcg":
                rows[row["label"]][name] = f"{row['value']:.4f}"
    publish("list-accuracy", list(rows.values()))


if __name__ == "__main__":
    main()
