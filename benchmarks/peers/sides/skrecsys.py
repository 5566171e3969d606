"""skrecsys: EASE, RP3beta, cosine k-NN and BPR. Its ALS is for ratings only."""

import numpy as np
from skrecsys import recommendation
from skrecsys.base import RecommenderMixin

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Indices, Split


def ease(split: Split, clock: Clock) -> Indices:
    return _time_lists(recommendation.EASE(sides.EASE_REGULARIZATION), split, clock)


def rp3beta(split: Split, clock: Clock) -> Indices:
    return _time_lists(recommendation.RP3Beta(*sides.RP3BETA_WALKS[split.dataset]), split, clock)


def cosine_knn(split: Split, clock: Clock) -> Indices:
    return _time_lists(recommendation.ItemKNNRecommender(sides.COSINE_NEIGHBORS), split, clock)


def bpr(split: Split, clock: Clock) -> Indices:
    # Its defaults: rate 0.05, penalty 0.01, and unseen items drawn uniformly.
    model = recommendation.BayesianPersonalizedRanking(
        sides.BPR_FACTORS, max_iter=sides.BPR_EPOCHS, random_state=0
    )
    return _time_lists(model, split, clock)


def _time_lists(model: RecommenderMixin, split: Split, clock: Clock) -> Indices:
    # It takes pairs of ids, not a matrix, and lists only for the users among them.
    pairs = np.column_stack([split.train.users, split.train.items]).astype(np.int64)
    users, length = np.unique(pairs[:, 0]), sides.LIST_LENGTHS[split.dataset]
    model.set_params(n_jobs=sides.THREADS)
    with clock:
        found, _ = model.fit(pairs).recommend(users, n_recommendations=length)
    lists = np.full((split.shape[0], length), -1)
    lists[users] = found
    return lists
