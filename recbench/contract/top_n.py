"""Ranking the whole catalog for many users, a tile at a time, in bounded memory."""

import threading
from dataclasses import dataclass
from itertools import product

import numpy as np

from recbench.algebra.pruning import largest_products, product_bands
from recbench.algebra.sparse import SparseMatrix
from recbench.contract.scorers import TILE_CELLS, Scorer, TileShape, whole_rows
from recbench.core.arrays import Floats, Indices, Offsets, slices
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.kernels import loops

NO_ITEM = np.iinfo(np.int32).max
PLACES_PER_PIECE = 2**15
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
    by_rank = np.full(len(ranks) + 1, NO_ITEM, dtype=np.int32)
    by_rank[ranks] = np.arange(len(ranks))
    if sides := scorer.as_product(users):
        _offer_product(best, *sides, seen, users, ranks, by_rank[:-1])
    else:
        _offer_tiles(best, scorer, seen, users, ranks)
    scores, items = best.scores.reshape(-1, length), best.items.reshape(-1, length)

    def finish(rows: slice) -> None:
        loops.sort_heaps(scores[rows], items[rows])
        items[rows] = by_rank.take(items[rows], mode="clip")

    parallel_map(finish, slices(len(items), max(1, PLACES_PER_PIECE // length)))
    return best


def _offer_tiles(
    best: TopN, scorer: Scorer, seen: Interactions, users: Indices, ranks: Indices
) -> None:
    height, width = tiling(scorer, len(best.items), len(users), seen.n_items)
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


def _offer_product(
    best: TopN,
    left: SparseMatrix,
    right: SparseMatrix,
    seen: Interactions,
    users: Indices,
    ranks: Indices,
    by_rank: Indices,
) -> None:
    unread = np.zeros(len(seen), dtype=np.float32)  # unlike ones, these take no time to make
    history = SparseMatrix(seen.starts, seen.items, unread, seen.n_items)
    best.covered[0] = seen.n_items - seen.user_counts[users]

    def offer(rows: slice) -> None:
        known, heaps = history[users[rows]], (best.scores[0, rows], best.items[0, rows])
        short = largest_products(left[rows], right, best.items.shape[2], ranks, known)
        loops.fill_heaps(short, known, ranks, by_rank, np.full_like(ranks, -1), *heaps)

    parallel_map(offer, product_bands(left, right))
