"""Keeping the k largest entries in each row. Among equals, the column of lower rank stays."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.core.arrays import Indices, Offsets, Reals, Singles, blocks, indices, offsets
from recbench.core.progress import report_progress
from recbench.core.threads import parallel_map
from recbench.kernels import loops

BANDS, SMALLEST_BAND, LARGEST_BAND = 32, 2**17, 2**26
"""A band of rows is one piece of work. Its size is in terms to add."""


class Divisor(NamedTuple):
    """Entry (i, j) is divided by rows[i] x columns[j] + shrinkage."""

    rows: Singles | None = None
    columns: Singles | None = None
    shrinkage: float = 0


def largest(matrix: SparseMatrix, k: int, ranks: Indices) -> SparseMatrix:
    """Only the k largest positive entries of each row."""
    kernel = partial(loops.keep_largest, matrix, k, ranks, np.empty(matrix.width, dtype=np.int32))
    return _gathered(kernel, matrix.counts.clip(max=k), matrix.width)


def largest_products(
    left: SparseMatrix,
    right: SparseMatrix,
    k: int,
    ranks: Indices,
    excluded: SparseMatrix,
    divisor: Divisor | None = None,
) -> SparseMatrix:
    """`largest` of left x right, which is never held whole, without the entries `excluded`."""
    width, k = right.width, min(k, right.width)
    scratch = np.zeros((2, width + 1), dtype=np.float32), np.empty((3, width + 1), dtype=np.int32)
    product = left, right, excluded, *(divisor or Divisor())
    kernel = partial(loops.keep_largest_products, *product, k, ranks, *scratch)
    return _gathered(kernel, _terms(left, right).clip(max=k), width)


def neighbors(
    by_item: SparseMatrix,
    by_user: SparseMatrix,
    k: int,
    ranks: Indices,
    *,
    row_norms: Reals,
    column_norms: Reals,
    shrinkage: float = 0,
) -> list[SparseMatrix]:
    """In bands, `largest` of (by_item x by_user) / (norm x norm + shrinkage), off the diagonal."""
    # An item that nobody likes has sums of 0, which any norm leaves as they are.
    down, across = (np.where(n > 0, n, 1).astype(np.float32) for n in (row_norms, column_norms))

    def find(rows: slice) -> SparseMatrix:
        report_progress(rows.start / by_item.height)
        diagonal = SparseMatrix.identity(indices(rows), by_user.width)
        divisor = Divisor(down[rows], across, shrinkage)
        return largest_products(by_item[rows], by_user, k, ranks, diagonal, divisor)

    return parallel_map(find, product_bands(by_item, by_user))


def product_bands(left: SparseMatrix, right: SparseMatrix) -> list[slice]:
    """Bands of the rows of left x right that are about equally much work."""
    return bands_of(_terms(left, right) + 1)


def bands_of(work: Offsets) -> list[slice]:
    ends = offsets(work)
    return blocks(ends, int(np.clip(ends[-1] // BANDS, SMALLEST_BAND, LARGEST_BAND)))


def _terms(left: SparseMatrix, right: SparseMatrix) -> Offsets:
    """How many terms each row of left x right has."""
    lengths, sums = right.counts.astype(np.float64), np.empty(left.height)
    loops.sum_partners(left.starts, left.columns, lengths, sums)
    return sums.astype(np.int64)


def _gathered(
    kernel: Callable[[Offsets, Indices, Singles], None], most: Offsets, width: int
) -> SparseMatrix:
    """The rows that a kernel lists, each of which has at `most` so many entries."""
    counts, room = np.empty_like(most), int(most.sum()) + 1
    kernel(counts, columns := np.empty(room, np.int32), values := np.empty(room, np.float32))
    starts = offsets(counts)
    return SparseMatrix(starts, columns[: starts[-1]], values[: starts[-1]], width)
