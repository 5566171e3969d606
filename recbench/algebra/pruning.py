"""Keeping the k largest entries in each row. Among equals, the column of lower rank stays."""

from collections.abc import Callable
from functools import partial

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.core.arrays import Indices, Offsets, Reals, Singles, blocks, offsets
from recbench.core.threads import parallel_map
from recbench.kernels import loops

PIECES, SMALLEST_PIECE, LARGEST_PIECE = 16, 2**17, 2**26


def largest(matrix: SparseMatrix, k: int, ranks: Indices) -> SparseMatrix:
    """Only the k largest positive entries of each row."""

    def prune(rows: slice) -> SparseMatrix:
        spare = np.empty(matrix.width, dtype=np.int32)
        kernel = partial(loops.keep_largest, matrix[rows], k, ranks, spare)
        return _gathered(kernel, matrix.counts[rows].clip(max=k), matrix.width)

    return _in_pieces(prune, matrix.counts)


def neighbors(
    by_item: SparseMatrix,
    by_user: SparseMatrix,
    k: int,
    ranks: Indices,
    *,
    row_norms: Reals,
    column_norms: Reals,
    shrinkage: float = 0,
) -> SparseMatrix:
    """`largest` of (by_item x by_user) / (row norm x column norm + shrinkage), off the diagonal.

    The product is made a row at a time, so it is never held whole.
    """
    width = by_user.width
    # An item that nobody likes has sums of 0, which any norm leaves as they are.
    down, across = (np.where(n > 0, n, 1).astype(np.float32) for n in (row_norms, column_norms))
    sums = np.empty(by_item.height)
    loops.sum_partners(by_item.starts, by_item.columns, by_user.counts.astype(np.float64), sums)
    terms = sums.astype(np.int64)

    def find(rows: slice) -> SparseMatrix:
        scratch, spare = np.zeros((2, width + 1), np.float32), np.empty((3, width + 1), np.int32)
        product = by_item[rows], by_user, rows.start, down[rows], across, shrinkage
        kernel = partial(loops.keep_neighbors, *product, k, ranks, scratch, spare)
        return _gathered(kernel, terms[rows].clip(max=min(k, width)), width)

    return _in_pieces(find, terms + min(k, width))


def _gathered(
    kernel: Callable[[Offsets, Indices, Singles], None], most: Offsets, width: int
) -> SparseMatrix:
    """The rows that a kernel lists, each of which has at `most` so many entries."""
    counts, room = np.empty_like(most), int(most.sum()) + 1
    kernel(counts, columns := np.empty(room, np.int32), values := np.empty(room, np.float32))
    starts = offsets(counts)
    return SparseMatrix(starts, columns[: starts[-1]], values[: starts[-1]], width)


def _in_pieces(make: Callable[[slice], SparseMatrix], work: Offsets) -> SparseMatrix:
    ends = offsets(work)
    size = int(np.clip(ends[-1] // PIECES, SMALLEST_PIECE, LARGEST_PIECE))
    return SparseMatrix.stacked(parallel_map(make, blocks(ends, size)))
