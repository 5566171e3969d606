"""Surprise: its models with their default settings, and a script from a file to scores."""

import subprocess
import sys
from itertools import count

import numpy as np
from surprise import (
    NMF,
    SVD,
    AlgoBase,
    CoClustering,
    Dataset,
    KNNBaseline,
    KNNWithMeans,
    Reader,
    SlopeOne,
    SVDpp,
)
from surprise.model_selection import KFold, cross_validate

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Split

_seeds = count()


def svdpp(split: Split, clock: Clock) -> list[float]:
    return _fit_and_predict(SVDpp(cache_ratings=True, random_state=next(_seeds)), split, clock)


def nmf(split: Split, clock: Clock) -> list[float]:
    return _fit_and_predict(NMF(random_state=next(_seeds)), split, clock)


def slope_one(split: Split, clock: Clock) -> list[float]:
    return _fit_and_predict(SlopeOne(), split, clock)


def co_clustering(split: Split, clock: Clock) -> list[float]:
    return _fit_and_predict(CoClustering(random_state=next(_seeds)), split, clock)


def baseline_knn(split: Split, clock: Clock) -> list[float]:
    return _fit_and_predict(KNNBaseline(sides.NEIGHBORS, verbose=False), split, clock)


def _fit_and_predict(model: AlgoBase, split: Split, clock: Clock) -> list[float]:
    """The ratings come shuffled, as its own splits give them."""
    order = np.random.default_rng(0).permutation(len(split.train.values))
    rows = zip(*(column[order].tolist() for column in split.train), order, strict=True)
    train = Dataset(Reader(rating_scale=split.scale)).construct_trainset(list(rows))
    test = list(zip(*(column.tolist() for column in split.test), strict=True))
    with clock:
        return [prediction.est for prediction in model.fit(train).test(test)]


def whole_process(split: Split, clock: Clock) -> list[float]:
    with split.as_file() as path, clock:
        command = [sys.executable, "-m", __name__, path, *map(str, split.scale)]
        printed = subprocess.check_output(command)
    return list(map(float, printed.split()))


def print_fold_errors(path: str, low: str, high: str) -> None:
    reader = Reader(
        line_format="user item rating", sep="\t", rating_scale=(float(low), float(high))
    )
    data, folds = Dataset.load_from_file(path, reader), KFold(sides.FOLDS, random_state=0)
    similarity = {"name": "msd", "user_based": False}
    for model in SVD(), KNNWithMeans(sides.NEIGHBORS, sim_options=similarity, verbose=False):
        print(*cross_validate(model, data, ["rmse"], folds, n_jobs=sides.THREADS)["test_rmse"])


if __name__ == "__main__":
    print_fold_errors(*sys.argv[1:])
