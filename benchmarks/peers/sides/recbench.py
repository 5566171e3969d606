"""recbench's side of every job."""

import csv
import subprocess
import sys
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

import recbench
from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.scoring import BenchmarkError
from benchmarks.peers.split import Floats, Indices, Split
from recbench.core.table import Table
from recbench.data.ids import Ids
from recbench.data.interactions import Interactions

_searches = count(-1)  # The first run only warms up.
SGD = {
    "factors": sides.SGD_FACTORS,
    "epochs": sides.SGD_EPOCHS,
    "learning_rate": sides.SGD_RATE,
    "regularization": sides.SGD_REGULARIZATION,
}
# Chosen on ML-1M's validation cut, to be at least as accurate there as LIBMF's settings.
QUICK = {"factors": 48, "epochs": 8, "learning_rate": 0.07, "decay": 0.7, "regularization": 0.03}
KNN = {"k": sides.NEIGHBORS, "similarity": "centered-cosine", "aggregation": "deviation"}

_seeds = count()
_compared_shapes: set[tuple[int, int]] = set()  # A worker has one job: its warm-up and its split.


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


def bayesian_svdpp(split: Split, clock: Clock) -> Floats:
    ratings = recbench.Ratings.from_arrays(*split.train, split.train_times, scale=split.scale)
    with recbench.threads(sides.THREADS), clock:
        model = recbench.BayesianSVDpp().fit(ratings)
    return model.predict(split.test.users, split.test.items, split.test_times)


def svdpp(split: Split, clock: Clock) -> Floats:
    rule = {"learning_rate": 0.007, "regularization": 0.02, "init": 0.1}
    model = recbench.SVDpp(factors=20, epochs=20, **rule, seed=next(_seeds))
    return _time_fit_and_predict(model, split, clock)


def nmf(split: Split, clock: Clock) -> Floats:
    model = recbench.NMF(factors=15, epochs=50, regularization=0.06, seed=next(_seeds))
    return _time_fit_and_predict(model, split, clock)


def slope_one(split: Split, clock: Clock) -> Floats:
    return _time_fit_and_predict(recbench.SlopeOne(fallback="user-mean"), split, clock)


def co_clustering(split: Split, clock: Clock) -> Floats:
    return _time_fit_and_predict(recbench.CoClustering(seed=next(_seeds)), split, clock)


def baseline_knn(split: Split, clock: Clock) -> Floats:
    rule = {"similarity": "msd", "aggregation": "baseline", "fallback": "baseline"}
    return _time_fit_and_predict(recbench.UserKNN(k=sides.NEIGHBORS, **rule), split, clock)


def top_10(split: Split, clock: Clock) -> Indices:
    model = recbench.ALS(factors=sides.LIST_FACTORS, epochs=sides.LIST_SWEEPS).fit(_ratings(split))
    with recbench.threads(sides.THREADS), clock:
        found = model.recommend(n=sides.LIST_LENGTH)
    return _as_indices(found, split, sides.LIST_LENGTH)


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


def ease(split: Split, clock: Clock) -> Indices:
    return _time_lists(recbench.EASE(regularization=sides.EASE_REGULARIZATION), split, clock)


def _ials(factors: int, split: Split, clock: Clock) -> Indices:
    loss = sides.IALS_LOSSES[split.dataset]
    model = recbench.IALS(factors=factors, epochs=sides.IALS_EPOCHS, **loss._asdict())
    return _time_lists(model, split, clock)


ials_64, ials_256 = partial(_ials, 64), partial(_ials, 256)


def ials_tuned(split: Split, clock: Clock) -> Indices:
    """The search, the refit on all the training data, and the lists with their metrics."""
    seed = max(0, next(_searches))
    tuning = {"trials": sides.TRIALS, "validation": sides.VALIDATION_SHARE}
    models = {"iALS": {"model": "ials", "tune": "auto"}}
    with TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "test.csv"), np.column_stack(split.test[:2]), "%d,%d")
        config = {"dataset": _interactions(split), "split": {"kind": "file", "path": str(path)}}
        with clock:
            results = recbench.run(
                config | {"models": models, "tuning": tuning, "seed": seed}, jobs=sides.THREADS
            )
    # A run keeps no lists, so the same fit is made once more for the benchmark to score.
    model = recbench.IALS(**results.manifest.best_settings[0].tuned)
    length = sides.LIST_LENGTHS[split.dataset]
    return _as_indices(
        model.fit(_interactions(split), seed=seed).recommend(n=length), split, length
    )


def rp3beta(split: Split, clock: Clock) -> Indices:
    walk = sides.RP3BETA_WALKS[split.dataset]
    return _time_lists(recbench.RP3Beta(**walk._asdict()), split, clock)


def cosine_knn(split: Split, clock: Clock) -> Indices:
    model = recbench.ListKNN(k=sides.COSINE_NEIGHBORS, shrinkage=0, asymmetry=0.5, weighting="none")
    return _time_lists(model, split, clock)


def slim(split: Split, clock: Clock) -> Indices:
    model = recbench.SLIM(
        k=sides.SLIM_NEIGHBORS,
        regularization=sides.SLIM_REGULARIZATION,
        l1_share=sides.SLIM_L1_SHARE,
    )
    return _time_lists(model, split, clock)


def bpr(split: Split, clock: Clock) -> Indices:
    model = recbench.BPR(factors=sides.BPR_FACTORS, epochs=sides.BPR_EPOCHS)
    return _time_lists(model, split, clock)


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


def _interactions(split: Split) -> Interactions:
    users, items, _ = split.train
    user_ids, item_ids = (Ids(map(str, range(count))) for count in split.shape)
    return Interactions(users.astype(np.int32), items.astype(np.int32), user_ids, item_ids)


def _time_lists(model: recbench.Model, split: Split, clock: Clock) -> Indices:
    """Fit and list for all users. The first time, also check that one thread gives the same."""
    data, length, twin = _interactions(split), sides.LIST_LENGTHS[split.dataset], deepcopy(model)
    with recbench.threads(sides.THREADS), clock:
        found = model.fit(data).recommend(n=length)
    if split.shape not in _compared_shapes:
        _compared_shapes.add(split.shape)
        with recbench.threads(1), threadpool_limits(1):
            alone = twin.fit(_interactions(split)).recommend(n=length)
        if (found.item != alone.item).any() or (found.score != alone.score).any():
            raise BenchmarkError(f"the lists differ between 1 and {sides.THREADS} threads")
    return _as_indices(found, split, length)


def _as_indices(found: Table, split: Split, length: int) -> Indices:
    lists = np.full((split.shape[0], length), -1)
    lists[found.user.astype(int), found.rank - 1] = found.item.astype(int)
    return lists
