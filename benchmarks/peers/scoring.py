"""Judging what a side returned, in the same way for both."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.sides import LIST_LENGTH, LIST_LENGTHS
from benchmarks.peers.split import Floats, Indices, Split, Triples


class BenchmarkError(Exception):
    """A job that could not be measured."""


def prediction_rmse(predictions: Floats, split: Split) -> float:
    """The RMSE over all test ratings, of predictions clipped to the scale.

    The training mean stands in where a side abstains, and for users and items without training
    ratings, which each library treats in its own way.
    """
    train, test = split.train, split.test
    known = np.isin(test.users, train.users) & np.isin(test.items, train.items)
    filled = np.where(known & ~np.isnan(predictions), predictions, train.values.mean())
    return float(np.sqrt(np.mean((filled.clip(*split.scale) - test.values) ** 2)))


def mean_fold_rmse(errors: Floats, split: Split) -> float:
    """The mean over models and folds. A whole process draws and scores its own folds."""
    return float(errors.mean())


def check_lists(lists: Indices, split: Split, length: int = LIST_LENGTH) -> None:
    """Every training user's row of `lists` must hold distinct items that the user has not rated."""
    users = np.unique(split.train.users)
    lists = np.sort(lists[users])
    in_catalog = lists.min() >= 0 and lists.max() < split.shape[1]
    if lists.shape[1] != length or not in_catalog or not np.diff(lists).all():
        raise BenchmarkError(f"a list does not have {length} distinct items")
    if _among(split.train, users, lists, split.shape[1]).any():
        raise BenchmarkError("a list has an item that its user rated")


def list_ndcg(lists: Indices, split: Split) -> float:
    """The mean NDCG of the users with training and test items, once the lists are checked."""
    length = LIST_LENGTHS[split.dataset]
    check_lists(lists, split, length)
    users = np.intersect1d(split.train.users, split.test.users)
    discounts = 1 / np.log2(np.arange(length) + 2)
    gains = _among(split.test, users, lists[users], split.shape[1]) @ discounts
    ideal_places = np.minimum(np.bincount(split.test.users)[users], length)
    return float(np.mean(gains / discounts.cumsum()[ideal_places - 1]))


def _among(pairs: Triples, users: Indices, lists: Indices, n_items: int) -> NDArray[np.bool_]:
    """For each place in the lists of `users`, whether that user and item are one of `pairs`."""
    keys = pairs.users.astype(np.int64) * n_items + pairs.items
    return np.isin(users.astype(np.int64)[:, None] * n_items + lists, keys)
