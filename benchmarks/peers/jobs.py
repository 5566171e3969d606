"""The jobs, each with the fastest other library at it and the speedup to reach."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.peers import environments as peers
from benchmarks.peers import scoring, sides
from benchmarks.peers.split import Split

MAIN_DATASET, LARGE_DATASET = "ml-1m", "synthetic-10m"
DATASETS = (MAIN_DATASET, "ml-100k", LARGE_DATASET)
RMSE_ALLOWANCE = 0.002


@dataclass(frozen=True)
class Job:
    """`target` and `rmse_goal` hold on the main dataset; elsewhere recbench has to be ahead."""

    name: str
    title: str
    peer: peers.Peer
    target: int
    score: Callable[[Any, Split], float | None] = scoring.prediction_rmse
    rmse_goal: float | None = None
    peer_scales: bool = True  # Whether the peer finishes the large dataset in a few minutes.


_JOBS = (
    Job(
        "funk-svd",
        f"Funk SVD, {sides.FUNK_FACTORS} factors × {sides.FUNK_EPOCHS} epochs",
        peers.LENSKIT,
        target=4,
    ),
    Job(
        "biased-mf",
        f"Biased MF, {sides.SGD_FACTORS} factors × {sides.SGD_EPOCHS} epochs",
        peers.CORNAC,
        target=2,
    ),
    Job("time-to-rmse", "Quickest fit for RMSE 0.845 on ML-1M", peers.LIBMF, 2, rmse_goal=0.845),
    Job("als", f"ALS, {sides.ALS_FACTORS} factors × {sides.ALS_SWEEPS} sweeps", peers.CMFREC, 2),
    Job("item-knn", f"Item k-NN, k {sides.NEIGHBORS}, fit and predict", peers.LENSKIT, 10),
    Job(
        "user-knn",
        f"User k-NN, k {sides.NEIGHBORS}, fit and predict",
        peers.LENSKIT,
        target=10,
        peer_scales=False,
    ),
    Job(
        "bayesian-mf",
        f"Bayesian MF, {sides.GIBBS_FACTORS} factors × {sides.GIBBS_SWEEPS} sweeps",
        peers.MYFM,
        target=20,
        peer_scales=False,
    ),
    Job("top-10", "Top 10 unseen items for all users", peers.IMPLICIT, 2, scoring.check_lists),
    Job(
        "whole-process",
        f"File to {sides.FOLDS}-fold scores, MF and k-NN",
        peers.SURPRISE,
        target=20,
        score=scoring.mean_fold_rmse,
        peer_scales=False,
    ),
)
JOBS = {job.name: job for job in _JOBS}
