"""Named groups of arrays that kernels take as one argument."""

from dataclasses import dataclass
from typing import NamedTuple

from recbench.core.arrays import Floats, Indices, Offsets, Singles


class SparseRows(NamedTuple):
    """A sparse matrix: row r has the entries from `starts[r]` up to `starts[r + 1]`."""

    starts: Offsets
    columns: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class CompressedRows:
    """The same in single precision, for the list models. It has `width` columns."""

    starts: Offsets
    columns: Indices
    values: Singles
    width: int


class NeighborLists(NamedTuple):
    """Row r has the neighbors from `begins[r]` up to `ends[r]`, nearest first."""

    begins: Offsets
    ends: Offsets
    neighbors: Indices
    weights: Floats


class VoteRule(NamedTuple):
    """Which neighbors count at each value of k, and how."""

    step_of: Indices
    """For each position of a neighbor, the first value of k that includes it."""
    fixed: bool
    """Positions count among all neighbors, and not just among the item's raters."""
    average: bool
    """The weighted values are averaged, and not summed."""
