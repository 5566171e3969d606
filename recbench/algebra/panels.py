"""A dense matrix that is laid out once for the many products in which it is the right side."""

import numpy as np

from recbench.core.arrays import Reals, Singles, aligned_empty, aligned_zeros, slices
from recbench.kernels import loops

PANEL = 64


class Panels:
    """BLAS would lay it out anew for each product, and round a row by the rows beside it."""

    def __init__(self, matrix: Reals) -> None:
        self.height, self.width = matrix.shape
        spans = slices(self.width, PANEL)
        room = aligned_zeros(len(spans) * self.height, PANEL, np.float32)
        self._panels = room.reshape(len(spans), self.height, PANEL)
        for panel, span in zip(self._panels, spans, strict=True):
            panel[:, : span.stop - span.start] = matrix[:, span]

    def multiply(self, left: Singles, columns: slice, out: Singles | None = None) -> Singles:
        """left x some of the columns. `out` can take those that start with a panel."""
        if left.shape[1] != self.height:
            raise ValueError(f"cannot multiply {left.shape[1]} columns by {self.height} rows.")
        start, stop, step = columns.indices(self.width)
        first, skipped = divmod(start, PANEL)
        product = aligned_empty(len(left), stop - start + skipped) if out is None else out
        loops.multiply_panels(np.ascontiguousarray(left), self._panels[first:], product)
        return product[:, skipped::step]
