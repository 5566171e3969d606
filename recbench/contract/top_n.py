"""Ranking the whole catalog for many users, a tile at a time, in bounded memory."""

import threading
from dataclasses import dataclass
from itertools import product

import numpy as np

from recbench.algebra.pruning import largest_products, product_bands
from recbench.algebra.sparse import SparseMatrix
from recbench.contract.scorers import TILE_CELLS, Scorer, TileShape, whole_rows
from recbench.core.arrays import Floats, Indices, Mask, Offsets, slices
from recbench.core.threads import parallel_map
from recbench.kernels import loops

NO_ITEM = np.iinfo(np.int32).max
PLACES_PER_PIECE = 2**15
FEW_USERS = 64
WIDEST_TILE = 4096
"""A tile must be tall too, for a matrix product to reuse the items' side."""


@dataclass(frozen=True)
class TopN:
    items: Indices
    """Steps x users x n, best first. A short list ends in `NO_ITEM`."""
    scores: Floats
    covered: Offsets
    """Steps x users: how many unseen items have a score, if all are allowed."""

    def replace(self, rows: Mask, lists: TopN) -> None:
        self.items[:, rows], self.scores[:, rows] = lists.items, lists.scores


def tiling(scorer: Scorer, n_steps: int, n_users: int, n_items: int) -> TileShape:
    """The shape of the tiles in which the scorer will be asked."""
    cells = max(1, TILE_CELLS // n_steps)
    return scorer.tile_shape(n_users, cells) or whole_rows(min(n_items, WIDEST_TILE), cells)


def pattern(starts: Offsets, columns: Indices, width: int) -> SparseMatrix:
    """A matrix whose values are never read, and so are not even set."""
    return SparseMatrix(starts, columns, np.empty(len(columns), dtype=np.float32), width)


def best_unseen(
    scorer: Scorer,
    n_steps: int,
    seen: SparseMatrix,
    users: Indices,
    n: int,
    ranks: Indices,
    allowed: Mask | None = None,
) -> TopN:
    """Each user's `n` best items that are `allowed` and not `seen`. Ties go to the lower rank."""
    shape = n_steps, len(users), (length := min(n, seen.width))
    covered = np.zeros(shape[:2], dtype=np.int64)
    best = TopN(np.full(shape, NO_ITEM, dtype=np.int32), np.full(shape, -np.inf), covered)
    by_rank = np.full(len(ranks) + 1, NO_ITEM, dtype=np.int32)
    by_rank[ranks] = np.arange(len(ranks))
    # Taking items out of a product is a pass over all of it, which a few users do not repay.
    sides = scorer.as_product(users) if allowed is None or len(users) > FEW_USERS else None
    if sides is None:
        _offer_tiles(best, scorer, seen, users, ranks, allowed)
    elif allowed is None:
        _offer_product(best, *sides, seen, users, ranks, by_rank[:-1])
    else:
        by_rank, ranks = by_rank[np.append(allowed[by_rank[:-1]], True)], ranks.copy()
        ranks[by_rank[:-1]] = np.arange(len(by_rank) - 1)
        left, right = sides[0], sides[1].select(allowed[sides[1].columns])
        _offer_product(best, left, right, seen, users, ranks, by_rank[:-1])
    scores, items = best.scores.reshape(-1, length), best.items.reshape(-1, length)

    def finish(rows: slice) -> None:
        loops.sort_heaps(scores[rows], items[rows])
        items[rows] = by_rank.take(items[rows], mode="clip")

    parallel_map(finish, slices(len(items), max(1, PLACES_PER_PIECE // length)))
    return best


def _offer_tiles(
    best: TopN,
    scorer: Scorer,
    seen: SparseMatrix,
    users: Indices,
    ranks: Indices,
    allowed: Mask | None,
) -> None:
    height, width = tiling(scorer, len(best.items), len(users), seen.width)
    bands = slices(len(users), height)
    # Tiles that stand side by side offer their items to the same lists.
    turns = {rows.start: threading.Lock() for rows in bands}
    score, known = scorer.catalog(users), (seen.starts, seen.columns, ranks)
    gaps = None if allowed is None else np.where(allowed, 0, np.nan).astype(np.float32)

    def offer(where: tuple[slice, slice]) -> None:
        columns, rows = where
        tile = score(rows, columns)
        if gaps is not None:
            tile += gaps[columns]
        with turns[rows.start]:
            for step, scores in enumerate(tile):
                heaps = best.scores[step, rows], best.items[step, rows], best.covered[step, rows]
                loops.keep_best(scores, users[rows], columns.start, *known, *heaps)

    parallel_map(offer, product(slices(seen.width, width), bands))


def _offer_product(
    best: TopN,
    left: SparseMatrix,
    right: SparseMatrix,
    seen: SparseMatrix,
    users: Indices,
    ranks: Indices,
    by_rank: Indices,
) -> None:
    best.covered[0] = seen.width - (seen.starts[users + 1] - seen.starts[users])

    def offer(rows: slice) -> None:
        known, heaps = seen[users[rows]], (best.scores[0, rows], best.items[0, rows])
        short = largest_products(left[rows], right, best.items.shape[2], ranks, known)
        loops.fill_heaps(short, known, ranks, by_rank, np.full_like(ranks, -1), *heaps)

    parallel_map(offer, product_bands(left, right))
