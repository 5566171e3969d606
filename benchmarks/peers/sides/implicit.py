"""implicit: iALS, cosine k-NN and BPR, and the best unseen items of all users in one batch."""

from functools import partial

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender, NearestNeighboursScorer
from implicit.recommender_base import RecommenderBase
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.peers import sides
from benchmarks.peers.blocks import lists_by_block
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Indices, Split

CG_STEPS = 2  # Within 0.001 of the NDCG of its default, 3, on the validation cuts.
# The best of four on the validation cut. It draws unseen items by popularity, which costs NDCG.
BPR = {"learning_rate": 0.002, "regularization": 0.001}

# As implicit advises: BLAS's threads would compete with its own.
threadpool_limits(1, "blas")


def top_10(split: Split, clock: Clock) -> Indices:
    data, everyone = _matrix(split), np.arange(split.shape[0])
    model = AlternatingLeastSquares(
        sides.LIST_FACTORS, iterations=sides.LIST_SWEEPS, num_threads=sides.THREADS
    )
    model.fit(data, show_progress=False)
    with clock:
        lists, _ = model.recommend(everyone, data, sides.LIST_LENGTH)
    return lists


def _ials(factors: int, split: Split, clock: Clock) -> Indices:
    """The job's loss over the unseen weight is the 2008 loss, but for the penalty.

    implicit's penalty does not grow with a vector's count, so it gets that of the mean user
    and the mean item. Scaling one side up and the other down makes their geometric mean serve both.
    """
    weight, regularization = sides.IALS_LOSSES[split.dataset]
    n_users, n_items = split.shape
    mass = len(split.train.users) + weight * n_users * n_items
    confidence = 1 + 1 / weight
    model = AlternatingLeastSquares(
        factors,
        regularization=confidence * regularization * mass / (n_users * n_items) ** 0.5,
        alpha=confidence,
        iterations=sides.IALS_EPOCHS,
        num_threads=sides.THREADS,
        random_state=0,
    )
    model.cg_steps = CG_STEPS
    return _time_lists(model, split, clock)


ials_64, ials_256 = partial(_ials, 64), partial(_ials, 256)


def cosine_knn(split: Split, clock: Clock) -> Indices:
    data, length = _matrix(split).astype(np.float64), sides.LIST_LENGTHS[split.dataset]
    # An item is one of its own neighbors here.
    model = CosineRecommender(sides.COSINE_NEIGHBORS + 1, sides.THREADS)
    with clock:
        model.fit(data, show_progress=False)
        # implicit keeps the neighbors of the seen item, and the job those of the scored one.
        weights = model.similarity.T.tocsr()

        # `recommend` makes these calls on one thread, and builds a sparse matrix for each.
        def list_block(users: slice) -> list[Indices]:
            scorer, starts = NearestNeighboursScorer(weights), data.indptr[users.start :]
            return [
                scorer.recommend(starts[at : at + 2], data.indices, data.data, K=length)[0]
                for at in range(users.stop - users.start)
            ]

        return lists_by_block(list_block, split.shape[0], length)


def bpr(split: Split, clock: Clock) -> Indices:
    model = BayesianPersonalizedRanking(
        sides.BPR_FACTORS,
        iterations=sides.BPR_EPOCHS,
        num_threads=sides.THREADS,
        random_state=0,
        **BPR,
    )
    return _time_lists(model, split, clock)


def _matrix(split: Split) -> csr_matrix:
    users, items, values = split.train
    return csr_matrix((values.astype(np.float32), (users, items)), split.shape)


def _time_lists(model: RecommenderBase, split: Split, clock: Clock) -> Indices:
    data, everyone = _matrix(split), np.arange(split.shape[0])
    with clock:
        model.fit(data, show_progress=False)
        lists, _ = model.recommend(everyone, data, sides.LIST_LENGTHS[split.dataset])
    return lists
