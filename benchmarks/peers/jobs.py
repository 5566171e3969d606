"""The jobs, each with the fastest other libraries at it and the speedup to reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.peers import scoring, sides
from benchmarks.peers.environments import (
    CMFREC,
    CORNAC,
    IMPLICIT,
    IRSPACK,
    LENSKIT,
    LIBMF,
    MYFM,
    SKRECSYS,
    SURPRISE,
    Peer,
)
from benchmarks.peers.split import Split

MAIN_DATASET, LARGE_DATASET = "ml-1m", "synthetic-10m"
RATING_DATASETS = (MAIN_DATASET, "ml-100k", LARGE_DATASET)
ANELLI, GOWALLA = LIST_DATASETS = ("ml-1m-anelli", "gowalla")
MYFM_SPLIT = "ml-1m-myfm"
DATASETS = (*RATING_DATASETS, MYFM_SPLIT, *LIST_DATASETS)


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    peers: tuple[Peer, ...]
    target: int
    score: Callable[[Any, Split], float | None] = scoring.prediction_rmse
    rmse_goal: float | None = None  # On the main dataset.
    datasets: tuple[str, ...] = RATING_DATASETS
    allowance: float = 0.002  # How much worse than the peer's recbench's RMSE or NDCG may be.
    runs_per_repeat: int = 1  # More where the score depends much on the seed.
    enough_seconds: int = 30  # A side whose runs have taken this long, untimed steps too, is done.
    too_slow: Mapping[str, Peer] = field(default_factory=dict)  # Left out, by dataset.

    def peers_on(self, dataset: str) -> list[Peer]:
        return [peer for peer in self.peers if peer != self.too_slow.get(dataset)]

    def target_on(self, dataset: str) -> int:
        """On the other datasets of ratings, recbench only has to be ahead."""
        return self.target if dataset in (MAIN_DATASET, MYFM_SPLIT, *LIST_DATASETS) else 1


def metric(dataset: str) -> str:
    return "ndcg" if dataset in LIST_DATASETS else "rmse"


def _list_job(
    name: str, title: str, *peers: Peer, datasets: tuple[str, ...] = LIST_DATASETS, **more: Any
) -> Job:
    return Job(name, title, peers, 2, scoring.list_ndcg, datasets=datasets, **more)


def _surprise_job(name: str, title: str, **more: Any) -> Job:
    more |= {"datasets": (MAIN_DATASET, "ml-100k"), "allowance": 0.005}
    return Job(name, f"{title}, fit and predict", (SURPRISE,), 10, **more)


_JOBS = (
    Job(
        "funk-svd",
        f"Funk SVD, {sides.FUNK_FACTORS} factors × {sides.FUNK_EPOCHS} epochs",
        (LENSKIT,),
        target=4,
    ),
    Job(
        "biased-mf",
        f"Biased MF, {sides.SGD_FACTORS} factors × {sides.SGD_EPOCHS} epochs",
        (CORNAC,),
        target=2,
    ),
    Job("time-to-rmse", "Quickest fit for RMSE 0.845 on ML-1M", (LIBMF,), 2, rmse_goal=0.845),
    Job("als", f"ALS, {sides.ALS_FACTORS} factors × {sides.ALS_SWEEPS} sweeps", (CMFREC,), 2),
    Job("item-knn", f"Item k-NN, k {sides.NEIGHBORS}, fit and predict", (LENSKIT,), 10),
    Job(
        "user-knn",
        f"User k-NN, k {sides.NEIGHBORS}, fit and predict",
        (LENSKIT,),
        target=10,
        too_slow={LARGE_DATASET: LENSKIT},
    ),
    Job(
        "bayesian-mf",
        f"Bayesian MF, {sides.GIBBS_FACTORS} factors × {sides.GIBBS_SWEEPS} sweeps",
        (MYFM,),
        target=20,
        too_slow={LARGE_DATASET: MYFM},
    ),
    Job("bayesian-svdpp", "Bayesian SVD++ with times", (MYFM,), 50, datasets=(MYFM_SPLIT,)),
    _surprise_job("svdpp", "SVD++"),
    _surprise_job("nmf", "NMF"),
    _surprise_job("slope-one", "Slope One"),
    _surprise_job("co-clustering", "Co-clustering", runs_per_repeat=4),
    _surprise_job("baseline-knn", "User k-NN on baseline residuals"),
    Job("top-10", "Top 10 unseen items for all users", (IMPLICIT,), 2, scoring.check_lists),
    Job(
        "whole-process",
        f"File to {sides.FOLDS}-fold scores, MF and k-NN",
        (SURPRISE,),
        target=20,
        score=scoring.mean_fold_rmse,
        too_slow={LARGE_DATASET: SURPRISE},
    ),
    _list_job("ease", "EASE", IRSPACK, SKRECSYS, datasets=(ANELLI,)),
    *(
        _list_job(
            f"ials-{factors}",
            f"iALS, {factors} factors × {sides.IALS_EPOCHS} epochs",
            IRSPACK,
            IMPLICIT,
        )
        for factors in (64, 256)
    ),
    Job(
        "ials-tuned",
        f"iALS tuned in {sides.TRIALS} trials",
        (IRSPACK,),
        target=3,
        score=scoring.list_ndcg,
        datasets=(ANELLI,),
        enough_seconds=150,  # The time of a search depends much on its seed.
    ),
    _list_job("rp3beta", "RP3beta", IRSPACK, SKRECSYS, too_slow={GOWALLA: IRSPACK}),
    _list_job(
        "cosine-knn",
        f"Cosine k-NN, k {sides.COSINE_NEIGHBORS}",
        IRSPACK,
        IMPLICIT,
        SKRECSYS,
    ),
    # skrecsys's SLIM takes over ten times as long.
    _list_job("slim", "SLIM", IRSPACK, datasets=(ANELLI,)),
    _list_job(
        "bpr",
        f"BPR, {sides.BPR_FACTORS} factors × {sides.BPR_EPOCHS} epochs",
        IMPLICIT,
        SKRECSYS,
        datasets=(ANELLI,),
    ),
)
JOBS = {job.name: job for job in _JOBS}
