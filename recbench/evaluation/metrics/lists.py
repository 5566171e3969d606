"""How good lists are: of a user's test items (rated), or of all unseen items (catalog)."""

import numpy as np

from recbench.core.arrays import Floats
from recbench.evaluation.answers import Holdout, Lists, Predictions
from recbench.evaluation.metrics.metric import Terms, metric, user_mean


@metric("Precision on rated items", "rated")
def rated_precision(predictions: Predictions, n: int) -> Terms:
    """Of a user's N test items with the highest predictions, the share that are relevant."""
    return user_mean(_rated_hits(predictions, n), np.minimum(predictions.n_predicted, n))


@metric("Recall on rated items", "rated")
def rated_recall(predictions: Predictions, n: int) -> Terms:
    """Of a user's relevant test items, the share among the N test items with the highest
    predictions.
    """
    return user_mean(_rated_hits(predictions, n), predictions.holdout.n_relevant)


@metric("F1 on rated items", "rated")
def rated_f1(predictions: Predictions, n: int) -> Terms:
    """The harmonic mean of each user's precision and recall on rated items."""
    relevant = predictions.holdout.n_relevant
    both = np.where(relevant > 0, np.minimum(predictions.n_predicted, n) + relevant, 0)
    return user_mean(2 * _rated_hits(predictions, n), both)


@metric("NDCG on rated items", "rated")
def rated_ndcg(predictions: Predictions, n: int) -> Terms:
    """How near the top the relevant items come when a user's test items are ranked; 1 is the ideal
    order.
    """
    gains = (predictions.hit_ranks <= n) / np.log2(predictions.hit_ranks + 1)
    return user_mean(predictions.holdout.per_user(gains), _ideal_gain(predictions.holdout, n))


@metric("Catalog precision", "catalog")
def catalog_precision(lists: Lists, n: int) -> Terms:
    """The share of a person's list that is hidden items which they like. The list is N items from
    all that they have not met in training.
    """
    return user_mean(lists.hits[:, :n].sum(axis=1), n * (lists.holdout.n_relevant > 0))


@metric("Catalog recall", "catalog")
def catalog_recall(lists: Lists, n: int) -> Terms:
    """The share of the hidden items that a person likes which their list finds. The list is N
    items from the whole catalog.
    """
    return user_mean(lists.hits[:, :n].sum(axis=1), lists.holdout.n_relevant)


@metric("Catalog NDCG", "catalog")
def catalog_ndcg(lists: Lists, n: int) -> Terms:
    """How near the top of their list people find the hidden items that they like, from 0 (none is
    listed) to 1 (the ideal list). The list is N items from the whole catalog.
    """
    hits = lists.hits[:, :n]
    gains = hits / np.log2(np.arange(hits.shape[1]) + 2)
    return user_mean(gains.sum(axis=1), _ideal_gain(lists.holdout, n))


@metric("Catalog hit rate", "catalog")
def catalog_hit_rate(lists: Lists, n: int) -> Terms:
    """The share of users with a relevant test item among the N recommended from the catalog."""
    return user_mean(lists.hits[:, :n].sum(axis=1) > 0, lists.holdout.n_relevant > 0)


@metric("Catalog MRR", "catalog")
def catalog_mrr(lists: Lists, n: int) -> Terms:
    """One over the rank of a user's first relevant test item among the N recommended from the whole
    catalog, or 0 if there is none.
    """
    hits = lists.hits[:, :n]
    return user_mean(hits.any(axis=1) / (hits.argmax(axis=1) + 1), lists.holdout.n_relevant > 0)


@metric("Catalog MAP", "catalog")
def catalog_map(lists: Lists, n: int) -> Terms:
    """The precision down to each relevant test item among the N recommended from the whole catalog,
    averaged over as many as there could be.
    """
    hits = lists.hits[:, :n]
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return user_mean(precisions.sum(axis=1), np.minimum(lists.holdout.n_relevant, n))


@metric("Share of catalog listed", "catalog", descriptive=True, additive=False)
def catalog_share(lists: Lists, n: int) -> Terms:
    """The share of all items that are in anyone's list."""
    distinct = np.count_nonzero(np.bincount(lists.items[:, :n][lists.occupied[:, :n]]))
    return np.array([distinct], dtype=float), np.array([lists.holdout.test.n_items], dtype=float)


@metric("Novelty (bits)", "catalog", descriptive=True)
def novelty(lists: Lists, n: int) -> Terms:
    """How little known the recommended items are. One bit more means half as many users."""
    bits = -np.log2((lists.holdout.item_counts + 1) / (lists.holdout.test.n_users + 1))
    occupied = lists.occupied[:, :n]
    listed_bits = bits.take(lists.items[:, :n], mode="clip") * occupied
    return listed_bits.sum(axis=1), occupied.sum(axis=1, dtype=np.float64)


def _rated_hits(predictions: Predictions, n: int) -> Floats:
    return predictions.holdout.per_user(predictions.hit_ranks <= n)


def _ideal_gain(holdout: Holdout, n: int) -> Floats:
    """Each test user's discounted gain from a list of `n` that has their relevant items first."""
    hits = np.minimum(holdout.n_relevant, n).astype(np.intp)
    gains: Floats = np.append(0.0, np.cumsum(1 / np.log2(np.arange(hits.max()) + 2)))[hits]
    return gains
