"""Pairs of a user and an item, by index."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices, Offsets
from recbench.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Pairs:
    """What a model is asked about: pairs in any order, perhaps with the time of each."""

    users: Indices
    items: Indices
    times: Floats | None = None

    def __post_init__(self) -> None:
        require_column("users", self.users, np.int32, len(self))
        require_column("items", self.items, np.int32, len(self))
        if self.times is not None:
            require_column("times", self.times, np.float64, len(self))

    @classmethod
    def of(cls, users: Any, items: Any, times: Floats | None = None) -> Pairs:
        """From indices of any integer type. Each column may be a single value."""
        columns = np.broadcast_arrays(np.atleast_1d(users), items, 0 if times is None else times)
        users, items = (column.astype(np.int32) for column in columns[:2])
        return cls(users, items, None if times is None else columns[2].astype(np.float64))

    def __len__(self) -> int:
        return len(self.users)

    def take(self, which: NDArray[Any]) -> Pairs:
        """The pairs that a mask or an array of positions picks."""
        return Pairs(self.users[which], self.items[which], take(self.times, which))


def pair_keys(users: Indices, items: Indices) -> Offsets:
    """A number for each pair that sorts by user, then item."""
    keys = users.astype(np.int64)
    keys <<= 32
    keys += items
    return keys


def take(column: Floats | None, which: NDArray[Any]) -> Floats | None:
    """Entries of a column that may be absent."""
    return None if column is None else column[which]


def require_column(name: str, column: Any, dtype: type, length: int) -> None:
    """Kernels read columns as raw memory, with no checks of their own."""
    if not isinstance(column, np.ndarray) or (column.dtype, column.shape) != (dtype, (length,)):
        raise InputError(f"{name}: should be an array of {length:,} {dtype.__name__} values.")
    if not column.flags.c_contiguous:
        raise InputError(f"{name}: should be a contiguous array.")
