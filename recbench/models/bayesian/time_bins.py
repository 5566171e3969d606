"""Biases for nested bins of time, such as a user's day and each minute within it.

The bins form a tree, so one pass up and one pass down give all their biases jointly. Upward, each
bin sums the precisions and the weighted errors of its parts, which their own biases weaken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recbench.core.arrays import Floats, Indices, Offsets
from recbench.data.interactions import group_sums

MINUTE, DAY = 60, 86_400
USER_WIDTHS = (1, MINUTE, 10 * MINUTE, DAY)
ITEM_WIDTHS = (100 * DAY,)
FIRST_VARIANCE = 0.01
SKEPTICISM = 100
"""The precision of the belief that a variance is 0, which decides where the data says nothing."""
TIME_BITS = 36


class Level(NamedTuple):
    """What the ratings say of the bins of one width, with their own biases integrated out."""

    precisions: Floats
    pulls: Floats
    """The precision times the mean error."""
    doubts: Floats
    """The variance of each one's bias, given those of the wider bins."""


class BinBiases(NamedTuple):
    """The biases of the bins of one width."""

    own: Floats
    totals: Floats
    """With those of the wider bins that hold them."""
    doubts: Floats
    evidence: tuple[Any, Any]
    """Twice the slope of the log-likelihood in their variance, and twice its information."""


class BinVariances:
    """The variance of the biases at each width, moved toward the likeliest by Fisher scoring.

    Drawn given the biases, it would take thousands of sweeps, as each bias is barely known.
    """

    def __init__(self, count: int) -> None:
        self.values = np.full(count, FIRST_VARIANCE)

    def improve(self, evidence: Sequence[Sequence[tuple[float, float]]]) -> None:
        """From that of each width in each of some pieces of the ratings."""
        slopes, information = np.reshape(evidence, (-1, len(self.values), 2)).sum(axis=0).T
        step = (slopes - SKEPTICISM * self.values) / (information + SKEPTICISM)
        # Widths may have the same bins, as with dates alone, and must then share one step.
        self.values = (self.values + step / len(step)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that some ratings fall in. Both lists go from the narrowest bins to the widest."""

    parents: list[Indices]
    """The narrowest bin of each rating, then the next wider bin of each of those, and so on."""
    keys: list[Offsets]

    @classmethod
    def of(cls, owners: Indices, times: Floats, widths: Sequence[int]) -> Bins:
        bins = cls([], [])
        for width in widths:
            own = bin_keys(owners, times, width)
            keys, firsts, parents = np.unique(own, return_index=True, return_inverse=True)
            bins.keys.append(keys)
            bins.parents.append(parents.astype(np.int32))
            owners, times = owners[firsts], times[firsts]
        return bins

    def biases(
        self,
        errors: Floats,
        precisions: Floats,
        variances: Floats,
        rng: np.random.Generator | None = None,
    ) -> list[BinBiases]:
        """For each width, the biases' means given these errors, or with `rng` a draw of them."""
        levels = list(self._upward(errors, precisions, variances))
        found: list[BinBiases] = []
        for depth, level in reversed(list(enumerate(levels))):
            wider = found[-1].totals.take(self.parents[depth + 1]) if found else 0.0
            left = level.pulls - level.precisions * wider
            own = variances[depth] * left
            if rng:
                own += np.sqrt(level.doubts) * rng.standard_normal(len(own), dtype=np.float32)
            evidence = left @ left - level.precisions.sum(), level.precisions @ level.precisions
            found.append(BinBiases(own, wider + own, level.doubts, evidence))
        return found[::-1]

    def _upward(self, errors: Floats, precisions: Floats, variances: Floats) -> Iterator[Level]:
        pulls = precisions * errors
        for parents, variance in zip(self.parents, variances, strict=True):
            count = int(parents.max()) + 1
            precisions, pulls = (group_sums(parents, part, count) for part in (precisions, pulls))
            kept = 1 / (1 + variance * precisions)
            precisions *= kept
            pulls *= kept
            yield Level(precisions, pulls, variance * kept)


def bin_keys(owners: Indices, times: Floats, width: int) -> Offsets:
    """A number for each owner's bin. A time of NaN gets one that no rating has."""
    middle = 2 ** (TIME_BITS - 1)
    numbers = np.nan_to_num(np.floor(times / width).clip(1 - middle, middle - 1), nan=-middle)
    keys: Offsets = (owners.astype(np.int64) << TIME_BITS) + numbers.astype(np.int64)
    return keys


def looked_up(keys: Offsets, values: Floats, wanted: Offsets, otherwise: float) -> Floats:
    """The values of the `wanted` keys."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], otherwise)
