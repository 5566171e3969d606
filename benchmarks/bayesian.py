"""What each part of `bayesian-svdpp` gains, on published splits and on splits by time."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import recbench
from benchmarks.measuring import command, figure, held_out, pairs, publish, rmse
from benchmarks.peers.fixed_splits import myfm_test
from recbench.data.catalog import data_directory

MODELS = {
    "`bayesian-mf`": recbench.BayesianMF(),
    "`bayesian-svdpp`, ratings alone": recbench.BayesianSVDpp(times=False, features=False),
    "With times": recbench.BayesianSVDpp(features=False),
    "With times and side features": recbench.BayesianSVDpp(),
}
FILES = {
    "FilmTrust": "filmtrust/ratings.txt",
    "MovieTweetings": "movietweetings/ratings.dat",
    "Jester": "jester/jester_ratings.csv",
}
Parts = tuple[recbench.Ratings, recbench.Ratings]


def splits() -> dict[str, Parts]:
    def divided(data: recbench.Ratings, is_test: np.ndarray) -> Parts:
        return data.select(~is_test), data.select(is_test)

    large, small, folder = recbench.load("ml-1m"), recbench.load("ml-100k"), data_directory()
    found = {"ML-1M, myFM's split": divided(large, myfm_test(large))}
    found["ML-1M, latest tenth"] = divided(large, large.times >= np.quantile(large.times, 0.9))
    if (path := folder / "ml-100k/u1.test").exists():
        users, items = pairs(recbench.load(path))
        places = small.find(small.user_ids.find(users), small.item_ids.find(items))
        found["ML-100K, `u1`"] = divided(small, np.isin(np.arange(len(small)), places))
    present = {name: folder / file for name, file in FILES.items() if (folder / file).exists()}
    return found | {name: held_out(recbench.load(path)) for name, path in present.items()}


def accuracy() -> None:
    rows = {label: {"RMSE": label} for label in [*MODELS, "Share within its 90% intervals"]}
    for name, (train, test) in splits().items():
        for label, model in MODELS.items():
            predictions = model.fit(train).predict(*pairs(test), test.times)
            rows[label][name] = f"{rmse(predictions, test):.4f}"
        found = model.predict_interval(*pairs(test), test.times)
        within = np.mean((found.low <= test.values) & (test.values <= found.high))
        rows["Share within its 90% intervals"][name] = f"{within:.1%}"
    publish("bayesian", list(rows.values()))


def scaling() -> None:
    row = {"Job": "`train`, `bayesian-svdpp`"}
    with TemporaryDirectory() as folder:
        for size in ("1M", "10M", "25M"):
            words = f"train synthetic-{size.lower()} --model bayesian-svdpp --out model.npz"
            spent, peak = command(words, Path(folder))
            row[size] = f"{figure(spent)} s, {peak:.1f} GB"
    publish("bayesian-scaling", [row])


if __name__ == "__main__":
    accuracy()
    scaling()
