"""Keeping items with few ratings, whose scores are mostly noise, from heading every list."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from recbench.contract.scorers import Scorer, TileScores, TileShape
from recbench.contract.top_n import tiling
from recbench.core.arrays import Floats, Indices, Offsets, Reals, ratio, slices
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.kernels import loops

ROUNDING = 1e-5
SAMPLE = 128
"""At most so many evenly spaced items stand for the catalog in a user's mean score."""


@dataclass(frozen=True, eq=False)
class Damped(Scorer):
    """In lists, a score becomes c + (score - c) n / (n + `damping`), for an item with n ratings.

    c is the user's mean score over the catalog. Their mean rating would not do: for a user who
    gave only top ratings, it would lift the items of which least is known above all others.
    """

    inner: Scorer
    n_steps: int
    train: Ratings
    support: Offsets
    damping: float
    min_score: float | None = None
    """An item whose prediction is lower gets no score."""

    def pairs(self, pairs: Pairs) -> Reals:
        return self.inner.pairs(pairs)

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        return self.inner.tile_shape(n_users, cells)

    def catalog(self, users: Indices) -> TileScores:
        score, n_items = self.inner.catalog(users), self.train.n_items
        trust = self.support / (self.support + self.damping)
        stride = math.ceil(n_items / SAMPLE)
        height, width = tiling(self.inner, self.n_steps, len(users), n_items)

        def centers_of(rows: slice) -> Floats:
            spans = (slice(s.start, s.stop, stride) for s in slices(n_items, width * stride))
            return self._means(score(rows, columns) for columns in spans)

        # A tile that spans the catalog holds its own sample. Narrower ones need a pass first.
        narrow = width < n_items
        if narrow:
            centers = np.hstack(parallel_map(centers_of, slices(len(users), height)))

        def damped(rows: slice, columns: slice) -> Reals:
            tile = np.ascontiguousarray(score(rows, columns))
            means = centers[:, rows] if narrow else self._means([tile[:, :, ::stride]])
            if self.min_score is not None:
                tile[tile.clip(*self.train.scale) < self.min_score - ROUNDING] = np.nan
            for scores, center in zip(tile, means, strict=True):
                loops.damp_scores(scores, center, trust[columns].astype(tile.dtype))
            return tile

        return damped

    def _means(self, samples: Iterable[Reals]) -> Floats:
        """Steps x users. A user who has no score in the sample gets the mean of all ratings."""
        totals = sum(map(_totals, samples), start=np.zeros((2, 1, 1)))
        return ratio(totals[0], totals[1], self.train.mean)


def _totals(sample: Reals) -> Floats:
    """Each row's sum of scores, and their number, without those that are NaN."""
    totals = np.empty((2, *sample.shape[:2]))
    loops.sum_scores(sample, totals[0], totals[1])
    return totals
