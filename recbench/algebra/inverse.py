"""The inverse of a regularized Gram matrix, in place and with the same numbers on any threads.

LAPACK's would need double the memory through NumPy, and its threads would change its sums.
"""

from functools import partial

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.core.arrays import Singles, aligned_empty, padded_zeros, slices
from recbench.core.errors import FitError
from recbench.core.progress import report_progress
from recbench.core.threads import parallel_map
from recbench.kernels import loops

BLOCK = 192
WIDEST = 2048


def gram_inverse(rows: SparseMatrix, columns: SparseMatrix, penalty: float) -> Singles:
    """(AA' + penalty I)⁻¹, given the `rows` of A and the same as `columns`.

    Gauss-Jordan elimination goes a block of pivots at a time. It keeps the matrix symmetric, so
    only the lower triangle is worked on, and leaves the inverse with its sign changed.
    """
    size = rows.height
    padded, bands = padded_zeros(size, size), slices(size, BLOCK)
    parallel_map(lambda band: loops.multiply_sparse(rows[band], columns, padded[band]), bands)
    matrix = padded[:, :size]
    matrix[np.diag_indices(size)] += penalty
    for pivots in bands:
        _eliminate(matrix, pivots, bands)
        report_progress(pivots.stop / size)
    parallel_map(partial(_complete, matrix), bands[::-1])
    return matrix


def _eliminate(matrix: Singles, pivots: slice, bands: list[slice]) -> None:
    try:
        root = np.linalg.inv(np.linalg.cholesky(matrix[pivots, pivots]))
    except np.linalg.LinAlgError:
        raise FitError("the penalty is too small for this data. Raise `regularization`.") from None
    # With the pivots' block as LL' and their columns as C, the rest loses (C L'⁻¹)(C L'⁻¹)'.
    whitened = aligned_empty(len(matrix), len(root))

    def divide(band: slice) -> None:
        columns = matrix[band, pivots] if band.start > pivots.start else matrix[pivots, band].T
        np.matmul(columns, root.T, out=whitened[band])
        columns[:] = whitened[band] @ root

    def subtract(band: slice) -> None:
        for first, end in ((0, min(pivots.start, band.stop)), (pivots.stop, band.stop)):
            for start in range(first, end, WIDEST):
                across = slice(start, min(start + WIDEST, end))
                matrix[band, across] -= whitened[band] @ whitened[across].T

    others = [band for band in bands[::-1] if band != pivots]
    parallel_map(divide, others)
    parallel_map(subtract, others)
    matrix[pivots, pivots] = -root.T @ root


def _complete(matrix: Singles, band: slice) -> None:
    matrix[band, : band.stop] *= -1
    for across in slices(band.start, BLOCK):
        matrix[across, band] = matrix[band, across].T
