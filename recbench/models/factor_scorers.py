"""Scores from factors and biases, and the rule for users and items that have no ratings."""

from dataclasses import dataclass

import numpy as np

from recbench.contract.biases import Biases
from recbench.contract.scorers import Scorer, Steps, TileScores, Wrapper
from recbench.core.arrays import Floats, Indices, Mask, Reals, slices
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.kernels import loops

PAIRS_PER_PIECE = 2**16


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
    """The sum of the biases, plus p·q over the first `step` factors."""

    biases: Biases
    user_factors: Reals
    item_factors: Reals
    steps: Steps

    def pairs(self, pairs: Pairs) -> Reals:
        scores = np.tile(self.biases.at(pairs.users, pairs.items), (len(self.steps), 1))
        for row, step in zip(scores, self.steps, strict=True):
            p, q = self.user_factors[:, :step], self.item_factors[:, :step]
            add_products(row, pairs.users, pairs.items, p, q)
        return scores

    def catalog(self, users: Indices) -> TileScores:
        # (mean + user bias, 1, p) · (1, item bias, q) is the score, so a tile is one product.
        biases, precision = self.biases, self.item_factors.dtype
        user_side = [biases.mean + biases.users[users], np.ones(len(users))]
        item_side = [np.ones(len(biases.items)), biases.items]
        left = np.hstack([np.transpose(user_side), self.user_factors[users]], dtype=precision)
        right = np.hstack([np.transpose(item_side), self.item_factors], dtype=precision)

        def score(rows: slice, columns: slice) -> Reals:
            tile = np.empty((len(self.steps), len(left[rows]), len(right[columns])), precision)
            for scores, step in zip(tile, self.steps, strict=True):
                used = slice(None if step is None else len(user_side) + step)
                np.matmul(left[rows, used], right[columns, used].T, out=scores)
            return tile

        return score


class ColdStart(Wrapper):
    """A pair with a cold user or item, whose factors mean nothing, gets `biases` alone."""

    def __init__(self, inner: Scorer, cold_users: Mask, cold_items: Mask, biases: Biases) -> None:
        super().__init__(inner)
        self._cold_users, self._cold_items, self._biases = cold_users, cold_items, biases

    def pairs(self, pairs: Pairs) -> Reals:
        scores = self.inner.pairs(pairs)
        cold = self._cold_users[pairs.users] | self._cold_items[pairs.items]
        scores[:, cold] = self._biases.at(pairs.users[cold], pairs.items[cold])
        return scores

    def catalog(self, users: Indices) -> TileScores:
        score, is_cold = self.inner.catalog(users), self._cold_users[users]
        user_terms = self._biases.mean + self._biases.users[users]

        def with_cold(rows: slice, columns: slice) -> Reals:
            tile = score(rows, columns)
            by_user = user_terms[rows, None].astype(tile.dtype)
            by_item = self._biases.items[columns].astype(tile.dtype)
            if len(cold_rows := np.flatnonzero(is_cold[rows])):
                tile[:, cold_rows] = by_user[cold_rows] + by_item
            if len(cold_columns := np.flatnonzero(self._cold_items[columns])):
                tile[:, :, cold_columns] = by_user + by_item[cold_columns]
            return tile

        return with_cold
