"""Scores from factors and biases, and the rule for users and items that have no ratings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recbench.algebra.panels import PANEL, Panels
from recbench.contract.biases import Biases
from recbench.contract.scorers import Scorer, Steps, TileScores, TileShape
from recbench.core.arrays import Floats, Indices, Mask, Reals, Singles, indices, slices
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.kernels import loops

PAIRS_PER_PIECE = 2**16
BIAS_COLUMNS = 2
USERS_AT_ONCE = 252


def add_products(scores: Floats, users: Indices, items: Indices, p: Reals, q: Reals) -> Floats:
    """Add p·q to each pair's score, in place."""
    p, q = np.ascontiguousarray(p), np.ascontiguousarray(q)
    parallel_map(
        lambda part: loops.add_dot_products(users[part], items[part], p, q, scores[part]),
        slices(len(scores), PAIRS_PER_PIECE),
    )
    return scores


@dataclass(frozen=True, eq=False)
class FactorScorer(Scorer):
    """The sum of the biases, plus p·q over the first `step` factors.

    The factors of a cold user or item mean nothing, so their pairs get the biases alone, or else
    what `estimate_cold` says. That takes arrays that broadcast against each other.
    """

    biases: Biases
    user_factors: Reals
    item_factors: Reals
    steps: Steps
    cold_users: Mask
    cold_items: Mask
    estimate_cold: Callable[[Indices, Indices], Floats] | None

    def pairs(self, pairs: Pairs) -> Reals:
        users, items = pairs.users, pairs.items
        scores = np.tile(self.biases.at(users, items), (len(self.steps), 1))
        for row, step in zip(scores, self.steps, strict=True):
            p, q = self.user_factors[:, :step], self.item_factors[:, :step]
            add_products(row, users, items, p, q)
        if (cold := self.cold_users[users] | self.cold_items[items]).any():
            scores[:, cold] = (self.estimate_cold or self.biases.at)(users[cold], items[cold])
        return scores

    def catalog(self, users: Indices) -> TileScores:
        # (mean + user bias, 1, p) · (1, item bias, q) is the score, so a tile is one product.
        biases, precision = self.biases, self.item_factors.dtype
        user_side = np.column_stack([biases.mean + biases.users[users], np.ones(len(users))])
        item_side = np.column_stack([np.ones(len(biases.items)), biases.items])
        left = np.hstack([user_side, self.user_factors[users]], dtype=precision)
        right = np.hstack([item_side, self.item_factors], dtype=precision)
        left[self.cold_users[users], BIAS_COLUMNS:] = right[self.cold_items, BIAS_COLUMNS:] = 0
        any_cold = self.cold_users[users].any() or self.cold_items.any()

        def score(rows: slice, columns: slice) -> Reals:
            tile = np.empty((len(self.steps), len(left[rows]), len(right[columns])), precision)
            for scores, step in zip(tile, self.steps, strict=True):
                used = slice(None if step is None else BIAS_COLUMNS + step)
                np.matmul(left[rows, used], right[columns, used].T, out=scores)
            if self.estimate_cold and any_cold:
                who, what = users[rows], indices(columns)
                cold_rows, cold_columns = self.cold_users[who], self.cold_items[columns]
                tile[:, cold_rows] = self.estimate_cold(who[cold_rows, None], what)
                tile[:, :, cold_columns] = self.estimate_cold(who[:, None], what[cold_columns])
            return tile

        return score


@dataclass(frozen=True, eq=False)
class ProductScorer(Scorer):
    user_vectors: Callable[[Indices], Singles]
    item_vectors: Singles
    panels: Panels

    def pairs(self, pairs: Pairs) -> Reals:
        users, rows = np.unique(pairs.users, return_inverse=True)
        sides = self.user_vectors(users), self.item_vectors
        return add_products(np.zeros(len(pairs)), rows.astype(np.int32), pairs.items, *sides)[None]

    def catalog(self, users: Indices) -> TileScores:
        left = self.user_vectors(users)
        return lambda rows, columns: self.panels.multiply(left[rows], columns)[None]

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        """The users' vectors stay in the cache, while the items' pass by."""
        height = min(max(1, n_users), USERS_AT_ONCE)
        return height, PANEL * max(1, 2 * cells // height // PANEL)
