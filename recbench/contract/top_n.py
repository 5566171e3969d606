"""Ranking the whole catalog for many users, a tile at a time, in bounded memory."""

import threading
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from recbench.contract.scorers import TILE_CELLS, Scorer, TileShape, whole_rows
from recbench.core.arrays import Floats, Indices, Offsets, slices
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.kernels import loops

NO_ITEM = np.iinfo(np.int32).max
WIDEST_TILE = 4096
"""A tile must be tall too, for a matrix product to reuse the items' side."""


@dataclass(frozen=True)
class TopN:
    items: Indices
    """Steps x users x n, best first. A short list ends in `NO_ITEM`."""
    scores: Floats
    covered: Offsets
    """Steps x users: how many unseen items have a score."""


def tiling(scorer: Scorer, n_steps: int, n_users: int, n_items: int) -> TileShape:
    """The shape of the tiles in which the scorer will be asked."""
    cells = max(1, TILE_CELLS // n_steps)
    return scorer.tile_shape(n_users, cells) or whole_rows(min(n_items, WIDEST_TILE), cells)


def best_unseen(
    scorer: Scorer, n_steps: int, seen: Interactions, users: Indices, n: int, ranks: Indices
) -> TopN:
    """Each user's `n` best items among those not `seen`. Ties go to the lower of `ranks`."""
    shape = n_steps, len(users), (length := min(n, seen.n_items))
    covered = np.zeros(shape[:2], dtype=np.int64)
    best = TopN(np.full(shape, NO_ITEM, dtype=np.int32), np.full(shape, -np.inf), covered)
    height, width = tiling(scorer, n_steps, len(users), seen.n_items)
    bands = slices(len(users), height)
    # Tiles that stand side by side offer their items to the same lists.
    turns = {rows.start: threading.Lock() for rows in bands}
    score, known = scorer.catalog(users), (seen.starts, seen.items, ranks)

    def offer(where: tuple[slice, slice]) -> None:
        columns, rows = where
        tile = score(rows, columns)
        with turns[rows.start]:
            for step, scores in enumerate(tile):
                heaps = best.scores[step, rows], best.items[step, rows], best.covered[step, rows]
                loops.keep_best(scores, users[rows], columns.start, *known, *heaps)

    parallel_map(offer, product(slices(seen.n_items, width), bands))
    loops.sort_heaps(best.scores.reshape(-1, length), best.items.reshape(-1, length))
    by_rank = np.full(len(ranks) + 1, NO_ITEM, dtype=np.int32)
    by_rank[ranks] = np.arange(len(ranks))
    return replace(best, items=by_rank.take(best.items, mode="clip"))
