"""What the time of a pair adds to a fitted model's prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recbench.contract.scorers import Wrapper
from recbench.core.arrays import Floats, Indices, Reals, blocks, offsets
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.models.bayesian.time_bins import USER_WIDTHS, Bins, bin_keys, looked_up

SHIFTS = tuple(n * (6 * 3600 + 2 * 60 + 15) for n in range(4))
"""Bins have edges where habits have none, so the biases are averaged over grids this far apart."""
RATINGS_PER_PIECE = 2**16


class Residuals(NamedTuple):
    """What a model leaves of some ratings, and how precise each is."""

    errors: Floats
    precisions: Floats


def user_time_biases(
    history: Ratings,
    residuals_of: Callable[[Ratings, Indices], Residuals],
    variances: Floats,
    pairs: Pairs,
) -> Floats:
    """The mean and the variance of each pair's bias, as two rows.

    They are worked out when asked for, from the residuals of these users' ratings alone.
    """
    found = np.zeros((2, len(pairs)))
    found[1] = variances.sum()
    if pairs.times is None or history.times is None:
        return found
    asked = np.flatnonzero(~np.isnan(pairs.times) & (pairs.users >= 0))
    asked = asked[history.user_counts[pairs.users[asked]] > 0]
    asked = asked[np.argsort(pairs.users[asked])]
    users, owners = np.unique(pairs.users[asked], return_inverse=True)

    def fill(some: slice, times: Floats = pairs.times) -> None:
        own = history.of_users(users[some])
        rows = slice(*np.searchsorted(owners, [some.start, some.stop]))
        wanted = (owners[rows] - some.start).astype(np.int32), times[asked[rows]]
        residuals = residuals_of(own, users[some])
        grids = [_on_grid(own, residuals, variances, *wanted, shift) for shift in SHIFTS]
        found[:, asked[rows]] = np.mean(grids, axis=0)

    parallel_map(fill, blocks(offsets(history.user_counts[users]), RATINGS_PER_PIECE))
    return found


def _on_grid(
    own: Ratings, residuals: Residuals, variances: Floats, users: Indices, times: Floats, shift: int
) -> Floats:
    assert own.times is not None
    bins, found = Bins.of(own.users, own.times + shift, USER_WIDTHS), np.zeros((2, len(users)))
    levels = zip(USER_WIDTHS, bins.keys, bins.biases(*residuals, variances), variances, strict=True)
    for width, keys, biases, variance in levels:
        wanted = bin_keys(users, times + shift, width)
        found += (
            looked_up(keys, biases.own, wanted, 0),
            looked_up(keys, biases.doubts, wanted, variance),
        )
    return found


@dataclass(frozen=True, eq=False)
class WithTimes(Wrapper):
    """Pairs that have times get their biases. A catalog has no times."""

    biases_of: Callable[[Pairs], Floats]

    def pairs(self, pairs: Pairs) -> Reals:
        scores = self.inner.pairs(pairs)
        return scores if pairs.times is None else scores + self.biases_of(pairs)

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        return tile
