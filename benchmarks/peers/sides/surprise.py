"""Surprise: a script that goes from a file of ratings to cross-validated scores."""

import subprocess
import sys

from surprise import SVD, Dataset, KNNWithMeans, Reader
from surprise.model_selection import KFold, cross_validate

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Split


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
