"""Judging what a side returned, in the same way for both."""

import numpy as np

from benchmarks.peers.sides import LIST_LENGTH
from benchmarks.peers.split import Floats, Indices, Split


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


def check_lists(lists: Indices, split: Split) -> None:
    """Every training user's row of `lists` must hold distinct items that the user has not rated."""
    train, n_items = split.train, split.shape[1]
    users = np.unique(train.users).astype(np.int64)
    lists = np.sort(lists[users])
    if lists.shape[1] != LIST_LENGTH or lists.min() < 0 or not np.diff(lists).all():
        raise BenchmarkError(f"a list does not have {LIST_LENGTH} distinct items")
    seen = train.users.astype(np.int64) * n_items + train.items
    if np.isin(users[:, None] * n_items + lists, seen).any():
        raise BenchmarkError("a list has an item that its user rated")
