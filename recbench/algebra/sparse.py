"""A sparse matrix in single precision, with the few products that list models are made of."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import (
    Floats,
    Indices,
    Mask,
    Offsets,
    Singles,
    aligned_empty,
    blocks,
    offsets,
    slices,
)
from recbench.core.threads import budget, parallel_map
from recbench.kernels import loops
from recbench.kernels.arguments import CompressedRows

ENTRIES_PER_BAND = 2**17


class SparseMatrix(CompressedRows):
    """Unlike SciPy's, it costs nothing to import, and its products use the processor's vectors."""

    @classmethod
    def of(cls, dense: Singles) -> SparseMatrix:
        """The entries of a matrix that are not 0."""
        flat, width = dense.ravel(), dense.shape[1]
        places = np.flatnonzero(flat != 0)
        starts = np.searchsorted(places, width * np.arange(len(dense) + 1))
        return cls(starts, (places % width).astype(np.int32), flat[places], width)

    @classmethod
    def identity(cls, items: Indices, width: int) -> SparseMatrix:
        """These rows of the identity matrix."""
        return cls(np.arange(len(items) + 1), items, np.ones(len(items), dtype=np.float32), width)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def counts(self) -> Offsets:
        """The number of entries in each row."""
        return np.diff(self.starts)

    @property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.counts)

    @cached_property
    def transposed(self) -> SparseMatrix:
        return transpose([self[rows] for rows in blocks(self.starts, ENTRIES_PER_BAND)] or [self])

    def __getitem__(self, rows: slice | Indices) -> SparseMatrix:
        """Some of the rows. A slice of them shares this matrix's entries."""
        if isinstance(rows, slice):
            starts = self.starts[rows.start : rows.stop + 1]
            entries: Any = slice(starts[0], starts[-1])
            starts = starts - starts[0]
        else:
            counts = self.starts[rows + 1] - self.starts[rows]
            starts = offsets(counts)
            entries = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], counts)
        return SparseMatrix(starts, self.columns[entries], self.values[entries], self.width)

    def __matmul__(self, other: SparseMatrix | Singles) -> Singles:
        """A dense product."""
        height, width = (
            (other.height, other.width) if isinstance(other, SparseMatrix) else other.shape
        )
        if height != self.width:
            raise ValueError(f"cannot multiply {self.width} columns by {height} rows.")
        product = aligned_empty(self.height, width)
        if isinstance(other, SparseMatrix):
            loops.multiply_sparse(self, other, product)
        else:
            has_rows = other.strides[1] == other.itemsize  # as has a slice of a wider matrix
            loops.multiply_dense(self, other if has_rows else other.copy(), product)
        return product

    def dense(self) -> Singles:
        matrix = np.zeros((self.height, self.width), dtype=np.float32)
        matrix[self.rows, self.columns] = self.values
        return matrix

    def row_sums(self, power: float = 1) -> Floats:
        """Each row's sum of its values to some power."""
        sums, filled = np.zeros(self.height), self.counts > 0
        terms = self.values if power == 1 else self.values**power
        sums[filled] = np.add.reduceat(terms, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def with_values(self, values: NDArray[Any]) -> SparseMatrix:
        return replace(self, values=values.astype(np.float32, copy=False))

    def scale_rows(self, factors: Floats) -> SparseMatrix:
        return self.with_values(self.values * np.repeat(factors.astype(np.float32), self.counts))

    def scale_columns(self, factors: Floats) -> SparseMatrix:
        return self.with_values(self.values * factors.astype(np.float32).take(self.columns))

    def select(self, keep: Mask) -> SparseMatrix:
        """Only some of the entries."""
        starts = self.starts - np.searchsorted(np.flatnonzero(~keep), self.starts)
        return SparseMatrix(starts, self.columns[keep], self.values[keep], self.width)


def transpose(bands: Sequence[SparseMatrix]) -> SparseMatrix:
    """The transpose of a matrix that is given as bands of rows, one below another."""
    firsts = offsets(np.array([band.height for band in bands]))
    shares = slices(len(bands), math.ceil(len(bands) / budget.size))

    def count(share: slice) -> Offsets:
        counts = np.zeros(bands[0].width, dtype=np.int64)
        for band in bands[share]:
            loops.count_groups(band.columns, counts)
        return counts

    # Within a column, each thread's entries have their places after those of the one before it.
    ends = np.cumsum(counts := np.array(parallel_map(count, shares)), axis=0)
    starts = offsets(ends[-1])
    rows, values = np.empty(starts[-1], dtype=np.int32), np.empty(starts[-1], dtype=np.float32)

    def move(work: tuple[slice, Offsets]) -> None:
        share, free = work
        for band, first in zip(bands[share], firsts[share], strict=True):
            loops.transpose(band, first, free, rows, values)

    parallel_map(move, zip(shares, starts[:-1] + ends - counts, strict=True))
    return SparseMatrix(starts, rows, values, int(firsts[-1]))
