"""Scores from factors and biases, and the rule for users and items that have no ratings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recbench.contract.biases import Biases
from recbench.contract.scorers import Scorer, Steps, TileScores, Wrapper
from recbench.core.arrays import Floats, Indices, Mask, Reals, indices, slices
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


@dataclass(frozen=True, eq=False)
class ColdStart(Wrapper):
    """A pair with a cold user or item, whose factors mean nothing, is scored by `estimate`."""

    cold_users: Mask
    cold_items: Mask
    estimate: Callable[[Indices, Indices], Floats]
    """It takes arrays that broadcast against each other."""

    def pairs(self, pairs: Pairs) -> Reals:
        scores = self.inner.pairs(pairs)
        if (cold := self.cold_users[pairs.users] | self.cold_items[pairs.items]).any():
            scores[:, cold] = self.estimate(pairs.users[cold], pairs.items[cold])
        return scores

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        if len(rows := np.flatnonzero(self.cold_users[users])):
            tile[:, rows] = self.estimate(users[rows, None], indices(items))
        if len(columns := np.flatnonzero(self.cold_items[items])):
            tile[:, :, columns] = self.estimate(users[:, None], indices(items)[columns])
        return tile
