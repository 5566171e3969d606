"""recbench's side of every job."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml

import recbench
from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Indices, Split

SGD = {
    "factors": sides.SGD_FACTORS,
    "epochs": sides.SGD_EPOCHS,
    "learning_rate": sides.SGD_RATE,
    "regularization": sides.SGD_REGULARIZATION,
}
# Chosen on ML-1M's validation cut, to be at least as accurate there as LIBMF's settings.
QUICK = {"factors": 48, "epochs": 8, "learning_rate": 0.07, "decay": 0.7, "regularization": 0.03}
KNN = {"k": sides.NEIGHBORS, "similarity": "centered-cosine", "aggregation": "deviation"}


def funk_svd(split: Split, clock: Clock) -> Floats:
    model = recbench.FunkSVD(
        factors=sides.FUNK_FACTORS, epochs=sides.FUNK_EPOCHS, stop_change=0, stop_singular=0
    )
    return _time_fit(model, split, clock)


def biased_mf(split: Split, clock: Clock) -> Floats:
    return _time_fit(recbench.BiasedMF(**SGD), split, clock)


def time_to_rmse(split: Split, clock: Clock) -> Floats:
    return _time_fit(recbench.BiasedMF(**QUICK, init=0.02), split, clock)


def als(split: Split, clock: Clock) -> Floats:
    return _time_fit(recbench.ALS(factors=sides.ALS_FACTORS, epochs=sides.ALS_SWEEPS), split, clock)


def item_knn(split: Split, clock: Clock) -> Floats:
    return _time_fit_and_predict(recbench.ItemKNN(**KNN), split, clock)


def user_knn(split: Split, clock: Clock) -> Floats:
    return _time_fit_and_predict(recbench.UserKNN(**KNN), split, clock)


def bayesian_mf(split: Split, clock: Clock) -> Floats:
    model = recbench.BayesianMF(factors=sides.GIBBS_FACTORS, epochs=sides.GIBBS_SWEEPS)
    return _time_fit(model, split, clock)


def top_10(split: Split, clock: Clock) -> Indices:
    model = recbench.ALS(factors=sides.LIST_FACTORS, epochs=sides.LIST_SWEEPS).fit(_ratings(split))
    with recbench.threads(sides.THREADS), clock:
        found = model.recommend(n=sides.LIST_LENGTH)
    lists = np.full((split.shape[0], sides.LIST_LENGTH), -1)
    lists[found.user.astype(int), found.rank - 1] = found.item.astype(int)
    return lists


def whole_process(split: Split, clock: Clock) -> list[float]:
    models = {
        "mf": {"model": "biased-mf", **SGD, "init": 0.1},
        "knn": {"model": "item-knn", **KNN, "similarity": "msd", "fallback": "item-mean"},
    }
    folds = {"kind": "kfold", "folds": sides.FOLDS}
    with split.as_file() as path:
        config = {"dataset": str(path), "split": folds, "models": models, "metrics": ["rmse"]}
        path.with_name("folds.yaml").write_text(yaml.safe_dump(config))
        program = Path(sys.executable).with_name("recbench")
        command = [program, "run", "folds.yaml", "--fresh", "--jobs", str(sides.THREADS)]
        with clock:
            subprocess.run(command, cwd=path.parent, check=True)
        metrics = (path.parent / "results/folds/metrics.csv").read_text().splitlines()
    return [float(row["value"]) for row in csv.DictReader(metrics) if row["metric"] == "rmse"]


def _ratings(split: Split) -> recbench.Ratings:
    return recbench.Ratings.from_arrays(*split.train, scale=split.scale)


def _time_fit(model: recbench.Model, split: Split, clock: Clock) -> Floats:
    ratings = _ratings(split)
    with recbench.threads(sides.THREADS), clock:
        model.fit(ratings)
    return model.predict(split.test.users, split.test.items)


def _time_fit_and_predict(model: recbench.Model, split: Split, clock: Clock) -> Floats:
    ratings = _ratings(split)
    with recbench.threads(sides.THREADS), clock:
        return model.fit(ratings).predict(split.test.users, split.test.items)
