"""When the amounts of repeated pairs came in, so that a cut in time can leave out later ones."""

from dataclasses import dataclass

import numpy as np

from recbench.core.arrays import Floats, Indices, Mask, freeze_arrays


@dataclass(frozen=True, eq=False)
class Repeats:
    """Every row of the pairs that have several. A pair's rows are in order of time."""

    positions: Indices
    """Of each row's pair, among the interactions."""
    times: Floats
    amounts: Floats

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, keep: Mask) -> Repeats:
        return Repeats(self.positions[keep], self.times[keep], self.amounts[keep])

    def of_pairs(self, kept: Mask) -> Repeats:
        """For the interactions that remain when a mask is applied to them."""
        return self.where(kept[self.positions]).moved(np.cumsum(kept, dtype=np.int32) - 1)

    def moved(self, places: Indices) -> Repeats:
        """For the same interactions, when that at position n moves to `places[n]`."""
        return Repeats(places[self.positions], self.times, self.amounts)

    def totals(self, values: Floats) -> Floats:
        """`values`, with the sum of its rows for each pair that has any here."""
        sums = np.bincount(self.positions, self.amounts, len(values))
        return np.where(sums > 0, sums, values)
