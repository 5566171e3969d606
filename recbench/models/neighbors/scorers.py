"""Scores from neighboring users, and from neighboring items."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

import numpy as np

from recbench.contract.scorers import Scorer, TileScores, TileShape
from recbench.core.arrays import Floats, Indices, Mask, Reals, indices
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.models.neighbors.aggregation import ABREAST, NeighborAggregation


class ByItem(Protocol):
    """Predicts for some users, an item at a time."""

    def on_pairs(self, items: Indices, users: Indices, /) -> Floats:
        """Steps x pairs."""

    def on_all(self, items: Indices, /) -> Floats:
        """Steps x items x users."""


class UserNeighborScorer(Scorer):
    """A user's neighbors serve all items, so tiles span all items."""

    def __init__(self, aggregation: NeighborAggregation) -> None:
        self._aggregation = aggregation

    def pairs(self, pairs: Pairs) -> Reals:
        return self._aggregation.on_pairs(pairs.users, pairs.items)

    def catalog(self, users: Indices) -> TileScores:
        vote = self._aggregation.on_all
        return lambda rows, columns: vote(users[rows])[:, :, columns]

    def tile_shape(self, n_users: int, cells: int) -> TileShape:
        n_items = self._aggregation.voters.n_items
        return _abreast(cells // n_items), n_items


class ItemNeighborScorer(Scorer):
    """An item's neighbors serve all users, so tiles span all users.

    `prepare` gives the predictor for a part of `history`, or with None for all of it.
    """

    def __init__(self, prepare: Callable[[Ratings | None], ByItem], history: Ratings) -> None:
        self._prepare, self._history = prepare, history

    def pairs(self, pairs: Pairs) -> Reals:
        return self._prepare(None).on_pairs(pairs.items, pairs.users)

    def catalog(self, users: Indices) -> TileScores:
        # An ensemble may choose another shape, so each band of users is prepared when it comes.
        band = lru_cache(2)(lambda start, stop: self._for_users(users[start:stop]))
        turn = threading.Lock()

        def score(rows: slice, columns: slice) -> Reals:
            with turn:
                score_items = band(rows.start, rows.stop)
            return score_items(columns)

        return score

    def tile_shape(self, n_users: int, cells: int) -> TileShape:
        return n_users, _abreast(cells // n_users)

    def _for_users(self, users: Indices) -> Callable[[slice], Reals]:
        distinct, places = np.unique(users, return_inverse=True)
        if 2 * len(distinct) > self._history.n_users:  # cheaper than preparing for these alone
            vote, places = self._prepare(None).on_all, users.astype(np.intp)
        else:
            vote = self._prepare(self._history.of_users(distinct)).on_all
        return lambda columns: vote(indices(columns)).transpose(0, 2, 1)[:, places]


def _abreast(rows: int) -> int:
    return ABREAST * max(1, rows // ABREAST) if rows > 1 else 8


def few_rated_items(history: Ratings) -> Mask | None:
    """The items that these users rated, if they are few enough for that to save work."""
    rated = history.item_counts > 0
    return rated if rated.mean() < 0.5 else None
