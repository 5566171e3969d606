"""What the list models learn from: how much each user is known to like each item."""

import math
from functools import cached_property

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.recommender import Column
from recbench.core.arrays import Floats, Indices
from recbench.core.memory import require_memory
from recbench.core.table import Row, Table
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.models.base import ListModel
from recbench.serving.lookup import titles

ITEMS_EXPLAINED = 10
DISLIKED = 0.25
"""A rating in this lowest share of the scale says nothing for its item."""
MEDIAN_AMOUNT = 100
"""Amounts are counted in the unit that gives them this median, so their own has no effect."""


class PreferenceModel(ListModel[Interactions]):
    """A model of lists that reads its users' histories as a matrix of positive preferences."""

    @property
    def needs(self) -> frozenset[Column]:
        return frozenset(["values"])

    def check(self, data: Interactions) -> None:
        advice = "Use rp3beta or ials with their default settings, which need far less."
        require_memory(self.memory(data), f"this {self.name} model", advice)

    def adopt(self, newcomers: Interactions) -> None:
        """Nothing is learned of a user. Their scores follow from their history."""

    def forget_users(self) -> None:
        """`adopt` leaves nothing of them."""

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return np.zeros(len(users))

    def history_parts(self, liked: SparseMatrix, weights: Floats) -> list[Row]:
        """An explanation in which each item of the row `liked` adds its preference x its weight."""
        contributions, train = liked.values * weights, self.train
        largest = np.argsort(-abs(contributions), kind="stable")[: np.count_nonzero(contributions)]
        shown, rest = np.split(largest, [ITEMS_EXPLAINED])
        items = liked.columns[shown]
        rows = Table(
            part=np.array(
                [f"item {label}" for label in train.item_ids.labels[items]], dtype=object
            ),
            contribution=contributions[shown],
            preference=liked.values[shown].astype(float),
            weight=weights[shown],
            **titles(train.item_info, items),
        ).rows()
        if len(rest):
            total = contributions[rest].sum()
            rows.append({"part": f"{len(rest)} smaller ones", "contribution": total})
        return rows or [{"part": "nothing in the history leads here", "contribution": 0.0}]

    @cached_property
    def preferences(self) -> SparseMatrix:
        """Users x items, for the users whom it serves. What was not liked at all has no entry."""
        history = self.served_history
        strengths = self._strengths(history).astype(np.float32, copy=False)
        matrix = SparseMatrix(history.starts, history.items, strengths, history.n_items)
        return matrix if (liked := strengths > 0).all() else matrix.select(liked)

    @property
    def noise(self) -> float:
        """About the largest singular value of the preferences if they fell at random.

        What is weaker cannot be told from chance, so the default penalties follow this.
        """
        liked = self.preferences
        total = max(1.0, float(liked.row_sums(2).sum()))
        return math.sqrt(total / liked.height) + math.sqrt(total / liked.width)

    def _strengths(self, history: Interactions) -> Floats:
        """1 for a click, for the top of the scale, and for the median amount."""
        train = self.train
        if history.values is None or train.values is None:
            return np.ones(len(history))
        if not isinstance(train, Ratings):
            unit = train.median / MEDIAN_AMOUNT
            return np.divide(np.log1p(history.values / unit), math.log1p(MEDIAN_AMOUNT))
        low, high = train.scale
        indifferent = low + DISLIKED * (high - low)
        if indifferent == high:
            return np.ones(len(history))
        return (history.values - indifferent) / (high - indifferent)
