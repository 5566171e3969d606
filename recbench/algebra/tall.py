"""Products of a dense matrix that has far more rows than columns, in fixed pieces of rows."""

import numpy as np
from numpy.typing import DTypeLike

from recbench.algebra.panels import Panels
from recbench.core.arrays import Floats, Reals, Singles, aligned_empty, slices
from recbench.core.threads import parallel_map

WORK_PER_PIECE = 2**25
MOST_PIECES = 64


def gram(tall: Singles, precision: DTypeLike = np.float32) -> Floats:
    """tall' x tall."""

    def of_rows(rows: slice) -> Floats:
        part: Floats = tall[rows].astype(precision, copy=False)
        products: Floats = part.T @ part
        return products

    return sum(parallel_map(of_rows, _pieces(tall)), np.zeros((tall.shape[1],) * 2))


def times(tall: Singles, small: Reals) -> Singles:
    """tall x small."""
    product, right = aligned_empty(len(tall), small.shape[1]), Panels(small)
    parallel_map(lambda rows: right.multiply(tall[rows], slice(None), product[rows]), _pieces(tall))
    return product


def _pieces(tall: Singles) -> list[slice]:
    height, width = tall.shape
    return slices(height, max(width, WORK_PER_PIECE // (1 + width**2), height // MOST_PIECES))
