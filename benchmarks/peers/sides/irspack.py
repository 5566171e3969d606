"""irspack: EASE, iALS, RP3beta, cosine k-NN and SLIM.

Its own batch call holds all scores at once, and converts the item weights on every call.
Multiplying its weights or factors a block at a time, then using its top-N routine, is faster.
"""

from collections.abc import Callable
from functools import partial
from itertools import count

import irspack
import numpy as np
from irspack.utils.id_mapping import retrieve_recommend_from_score
from scipy.sparse import csr_matrix, issparse
from threadpoolctl import ThreadpoolController

from benchmarks.peers import sides
from benchmarks.peers.blocks import lists_by_block
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Indices, Split

# The least work found that stays within 0.001 of the defaults' NDCG on the validation cut.
CG_STEPS = {"ml-1m-anelli": 3, "gowalla": 2}
SLIM_TOLERANCE = 0.03
DENSE_SHARE = 0.05  # With more weights than this, a dense product is faster than a sparse one.

_seeds = count(-1)  # The first run only warms up.
_LIBRARIES = ThreadpoolController()  # Finding them is slow, so it is done outside the clock.


def ease(split: Split, clock: Clock) -> Indices:
    model = irspack.DenseSLIMRecommender(_matrix(split), sides.EASE_REGULARIZATION)
    return _time_lists(model, split, clock)


def _ials(factors: int, split: Split, clock: Clock) -> Indices:
    model = irspack.IALSRecommender(
        _matrix(split),
        factors,
        *sides.IALS_LOSSES[split.dataset],
        max_cg_steps=CG_STEPS[split.dataset],
        train_epochs=sides.IALS_EPOCHS,
        n_threads=sides.THREADS,
    )
    return _time_lists(model, split, clock)


ials_64, ials_256 = partial(_ials, 64), partial(_ials, 256)


def ials_tuned(split: Split, clock: Clock) -> Indices:
    """Its own search, with its own ranges, early stopping and pruning."""
    seen, seed = _matrix(split), max(0, next(_seeds))
    with clock:
        train, held = irspack.rowwise_train_test_split(
            seen, sides.VALIDATION_SHARE, random_state=seed
        )
        judge = irspack.Evaluator(
            held, cutoff=sides.LIST_LENGTHS[split.dataset], n_threads=sides.THREADS
        )
        best, _ = irspack.IALSRecommender.tune(
            train, judge, n_trials=sides.TRIALS, tuning_random_seed=seed, n_threads=sides.THREADS
        )
    searched = clock.seconds
    lists = _time_lists(irspack.IALSRecommender(seen, **best), split, clock)
    clock.seconds += searched
    return lists


def rp3beta(split: Split, clock: Clock) -> Indices:
    k, alpha, beta = sides.RP3BETA_WALKS[split.dataset]
    model = irspack.RP3betaRecommender(
        _matrix(split), alpha, beta, k, normalize_weight=True, n_threads=sides.THREADS
    )
    return _time_lists(model, split, clock)


def cosine_knn(split: Split, clock: Clock) -> Indices:
    # It drops the diagonal after choosing the neighbors.
    model = irspack.CosineKNNRecommender(
        _matrix(split), normalize=True, top_k=sides.COSINE_NEIGHBORS + 1, n_threads=sides.THREADS
    )
    return _time_lists(model, split, clock)


def slim(split: Split, clock: Clock) -> Indices:
    model = irspack.SLIMRecommender(
        _matrix(split),
        alpha=sides.SLIM_REGULARIZATION,
        l1_ratio=sides.SLIM_L1_SHARE,
        top_k=sides.SLIM_NEIGHBORS,
        tol=SLIM_TOLERANCE,
        n_threads=sides.THREADS,
    )
    return _time_lists(model, split, clock)


def _matrix(split: Split) -> csr_matrix:
    users, items, values = split.train
    return csr_matrix((values, (users, items)), split.shape)


def _time_lists(model: irspack.BaseRecommender, split: Split, clock: Clock) -> Indices:
    length = sides.LIST_LENGTHS[split.dataset]
    with clock:
        score = _scorer(model.learn())

        def list_block(users: slice) -> list[list[int]]:
            scores = score(users)
            scores[model.X_train_all[users].nonzero()] = -np.inf
            # Two of these calls barely overlap, so each gets all the threads.
            found = retrieve_recommend_from_score(scores, [], length, sides.THREADS)
            return [[item for item, _ in row] for row in found]

        with _LIBRARIES.limit(limits=1, user_api="blas"):
            return lists_by_block(list_block, split.shape[0], length)


def _scorer(model: irspack.BaseRecommender) -> Callable[[slice], Floats]:
    if isinstance(model, irspack.IALSRecommender):
        left, right = model.get_user_embedding(), model.get_item_embedding().T
        return lambda users: left[users] @ right
    seen, weights = model.X_train_all.astype(np.float32), model.W.astype(np.float32)
    if isinstance(model, irspack.CosineKNNRecommender):
        weights = weights.T  # It keeps the seen item's neighbors, and the job the scored item's.
    if issparse(weights) and weights.nnz < DENSE_SHARE * model.n_items**2:
        weights = weights.tocsr()
        return lambda users: (seen[users] @ weights).toarray()
    weights = weights.toarray(order="C") if issparse(weights) else np.ascontiguousarray(weights)
    return lambda users: seen[users] @ weights
