"""Ranking the whole catalog for many users, a tile at a time, in bounded memory."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from recbench.core.arrays import Floats, Indices, Offsets, Reals, ratio, slices
from recbench.core.threads import serial_blas, spread
from recbench.kernels import loops

if TYPE_CHECKING:
    from recbench.models.base import Model

Steps: TypeAlias = Sequence[int | None]
"""Rising values of the setting that nests. None stands for the model's own."""
Scorer: TypeAlias = Callable[[slice, slice], Reals]
"""From a slice of users and a slice of items to a new array of steps x users x items."""

AS_FITTED: Steps = (None,)
TILE_CELLS = 2**18
NO_ITEM = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Ranking:
    items: Indices
    """Steps x users x n, best first. A short list ends in `NO_ITEM`."""
    scores: Floats
    covered: Offsets
    """Steps x users: how many unseen items have a score."""


def rank(model: "Model", users: Indices, n: int, steps: Steps = AS_FITTED) -> Ranking:
    """Each user's best `n` unseen items, by m(u) + (score - m(u)) x trust in the item."""
    seen, counts = model.profiles, model.train.item_counts
    trust = ratio(counts, counts + model.damping, 1)
    shape = (len(steps), len(users), min(n, seen.n_items))
    best = Ranking(
        np.full(shape, NO_ITEM, dtype=np.int32), np.full(shape, -np.inf), np.zeros(shape[:2], int)
    )
    if not len(users):
        return best
    height, width = model.tile_shape(len(users), max(1, TILE_CELLS // len(steps)))
    bands = slices(len(users), height)
    # Tiles that stand side by side offer their items to the same lists.
    turns = {rows.start: threading.Lock() for rows in bands}
    all_items = np.arange(seen.n_items, dtype=np.int32)
    starts, means = seen.starts, seen.user_means

    def offer(where: tuple[slice, slice]) -> None:
        columns, rows = where
        tile = model.filled(score(rows, columns), users[rows, None], all_items[columns])
        tile = np.require(tile, requirements=["C", "W"])
        trusts = trust[columns].astype(tile.dtype)
        with turns[rows.start]:
            for step, scores in enumerate(tile):
                heaps = best.scores[step, rows], best.items[step, rows], best.covered[step, rows]
                loops.keep_best(
                    scores, users[rows], columns.start, starts, seen.items, means, trusts, *heaps
                )

    with serial_blas:
        score = model.scorer(users, steps)
        spread(offer, product(slices(seen.n_items, width), bands))
    loops.sort_heaps(best.scores.reshape(-1, shape[2]), best.items.reshape(-1, shape[2]))
    return best
