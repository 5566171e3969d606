"""Averaging the draws of a chain."""

from typing import Any

import numpy as np

from recbench.core.arrays import Reals


class Average:
    """The running means of some arrays."""

    def __init__(self) -> None:
        self._sums: list[Any] = []
        self._count = 0

    def add(self, *arrays: Reals | float) -> None:
        self._sums = self._sums or [np.zeros(np.shape(array)) for array in arrays]
        for total, array in zip(self._sums, arrays, strict=True):
            total += array
        self._count += 1

    @property
    def means(self) -> list[Any]:
        return [total / self._count for total in self._sums]
