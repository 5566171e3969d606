"""Slope One (Lemire and Maclachlan 2005)."""

from functools import cached_property

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.recommender import fit_property
from recbench.contract.scorers import RowScorer, Scorer, Steps, TileScores
from recbench.core.arrays import Floats, Indices, Reals, Singles, indices, ratio
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.base import Model
from recbench.models.neighbors.aggregation import grouped
from recbench.models.neighbors.neighborhoods import similarity_blocks
from recbench.models.neighbors.scorers import ItemNeighborScorer, few_rated_items
from recbench.models.neighbors.similarities import (
    Measure,
    Overlaps,
    Similarities,
    SimilaritySettings,
    dense_rows,
    similarity_memory,
)
from recbench.models.settings import space

LARGEST_TABLE, USERS_AT_ONCE = 6000, 256


def mean_difference(overlaps: Overlaps) -> Floats:
    shared, _, xx, yy = overlaps.sums
    return (xx - yy) / shared


DIFFERENCE = Measure(lambda ratings: np.sqrt(ratings.values - ratings.scale[0]), mean_difference)
"""The kernel of the similarities sums squares, so it is given roots."""


class SlopeOne(Model):
    """A user's mean, plus how much better than their items others found this one, on average.

    The differences between items are computed when needed. Only a small catalog's are all held.
    """

    name = "slope-one"
    search_space = space()

    def memory(self, data: Ratings) -> int:
        return similarity_memory(data) + 8 * data.n_items**2 * (data.n_items <= LARGEST_TABLE)

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        pass

    def adopt(self, newcomers: Ratings) -> None:
        pass

    def make_scorer(self, steps: Steps) -> Scorer:
        by_item = ItemNeighborScorer(
            lambda history: self._for_all if history is None else Slopes(self.train, history),
            self.served_history,
        )
        return by_item if self.train.n_items > LARGEST_TABLE else TableScorer(self, by_item)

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

    @fit_property
    def table(self) -> Singles:
        """How much better each item was found than each other, and a 1 where that is known."""
        size, source = self.train.n_items, Slopes(self.train, self.train).differences
        table = np.empty((2, size, size), np.float32)

        def fill(items: slice) -> None:
            rows = dense_rows(source.of(indices(items)), size)
            table[1, items] = defined = ~np.isnan(rows)
            table[0, items] = np.where(defined, rows, 0)

        parallel_map(fill, similarity_blocks(source.most_neighbors, size))
        return table

    @cached_property
    def _for_all(self) -> Slopes:
        return Slopes(self.train, self.served_history)


class TableScorer(RowScorer):
    """Lists come from the model's table. Some pairs are not worth making it for."""

    def __init__(self, model: SlopeOne, by_item: Scorer) -> None:
        super().__init__(self._from_table, model.train.n_items, USERS_AT_ONCE)
        self._model, self._by_item = model, by_item

    def pairs(self, pairs: Pairs) -> Reals:
        return self._by_item.pairs(pairs)

    def catalog(self, users: Indices) -> TileScores:
        self._table = self._model.table  # before the threads would each make one
        return super().catalog(users)

    def _from_table(self, users: Indices) -> Floats:
        own = self._model.served_history.of_users(users)
        rated = SparseMatrix(own.starts, own.items, np.ones(len(own), np.float32), own.n_items)
        differences, defined = self._table
        means = ratio(own.user_sums(own.values), own.user_counts)
        return means[:, None] - ratio(rated @ differences, rated @ defined)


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

        work = self.differences.most_neighbors[asking]
        parallel_map(average, similarity_blocks(work, self._history.n_items))
        predictions = self._means[users]
        predictions[order] += means
        return predictions[None]

    def on_all(self, items: Indices) -> Floats:
        everyone = np.arange(self._history.n_users, dtype=np.int32)
        pairs = items.repeat(len(everyone)), np.tile(everyone, len(items))
        return self.on_pairs(*pairs).reshape(1, len(items), -1)
