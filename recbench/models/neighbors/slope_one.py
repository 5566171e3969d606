"""Slope One (Lemire and Maclachlan 2005)."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from recbench.contract.scorers import Scorer, Steps
from recbench.core.arrays import Floats, Indices, ratio
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.base import Model
from recbench.models.neighbors.aggregation import grouped, similarity_blocks
from recbench.models.neighbors.scorers import ItemNeighborScorer, few_rated_items
from recbench.models.neighbors.similarities import (
    Measure,
    Overlaps,
    Similarities,
    SimilaritySettings,
)
from recbench.models.settings import space


def mean_difference(overlaps: Overlaps) -> Floats:
    shared, _, xx, yy = overlaps.sums
    return (xx - yy) / shared


DIFFERENCE = Measure(lambda ratings: np.sqrt(ratings.values - ratings.scale[0]), mean_difference)
"""The kernel of the similarities sums squares, so it is given roots."""


class SlopeOne(Model):
    """A user's mean, plus how much better than their items others found this one, on average.

    The differences between items are computed when needed, and never all held.
    """

    name = "slope-one"
    search_space = space()

    def memory(self, data: Ratings) -> int:
        return 80 * len(data) + 400 * max(data.n_users, data.n_items)

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        pass

    def adopt(self, newcomers: Ratings) -> None:
        pass

    def make_scorer(self, steps: Steps) -> Scorer:
        return ItemNeighborScorer(
            lambda history: self._for_all if history is None else Slopes(self.train, history),
            self.served_history,
        )

    def parts(self, user: int, item: int) -> list[Row]:
        own = self.served_history.of_users(np.array([user], dtype=np.int32))
        found = Slopes(self.train, own).differences.of(np.array([item], dtype=np.int32))
        counted = np.isin(found.columns, own.items)
        return [
            {"part": "user mean", "contribution": own.mean},
            {
                "part": f"mean difference from {counted.sum():,} of the user's items",
                "contribution": float(found.values[counted].mean()),
            },
        ]

    @cached_property
    def _for_all(self) -> "Slopes":
        return Slopes(self.train, self.served_history)


class Slopes:
    """Predictions for the users of `history`, an item at a time."""

    def __init__(self, train: Ratings, history: Ratings) -> None:
        items, among = train.by_item, few_rated_items(history)
        self.differences = Similarities(SimilaritySettings(), items, items, among, DIFFERENCE)
        self._history = history
        self._means = ratio(history.user_sums(history.values), history.user_counts)

    def on_pairs(self, items: Indices, users: Indices) -> Floats:
        order, asking, pair_ends = grouped(items)
        means = np.empty(len(order))
        sorted_users = users[order]

        def average(rows: slice) -> None:
            cells = np.zeros((self._history.n_items, 2))
            pairs = pair_ends[rows.start : rows.stop + 1], sorted_users
            loops.mean_over_histories(
                self.differences.of(asking[rows]), self._history.rows, *pairs, cells, means
            )

        parallel_map(average, similarity_blocks(self.differences, asking))
        predictions = self._means[users]
        predictions[order] += means
        return predictions[None]

    def on_all(self) -> Callable[[Indices], Floats]:
        everyone = np.arange(self._history.n_users, dtype=np.int32)

        def predict(items: Indices) -> Floats:
            pairs = items.repeat(len(everyone)), np.tile(everyone, len(items))
            return self.on_pairs(*pairs).reshape(1, len(items), -1)

        return predict
