"""From similarities to predictions: choosing each user's neighbors, and counting their votes.

For neighboring items, pass the transposed ratings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from pydantic import Field

from recbench.core.arrays import Floats, Indices, Offsets, blocks, offsets
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.kernels import loops
from recbench.models import settings
from recbench.models.settings import given_or

SIMILARITIES_PER_BLOCK = 2**17

Setup = tuple[Offsets, Indices, Floats, Indices, bool, bool, Floats, Floats]
"""The arguments with which both voting kernels start."""


class VoteSettings(settings.Settings):
    k: int = Field(default=30, ge=1, description="Number of neighbors")
    neighborhood: Literal["raters", "fixed"] = Field(
        default="raters", description="The k nearest that have the rating, or the k nearest of all"
    )
    aggregation: Literal["deviation", "mean-deviation", "weighted", "mean", "votes"] = Field(
        default="deviation", description="How the neighbors' ratings become a prediction"
    )
    relevant: float | None = Field(
        default=None,
        description="Lowest rating that counts as liked; unset, three quarters up the scale",
    )


@dataclass(frozen=True)
class NeighborLists:
    """A list per user: the one at `row` runs from `ends[row]` to `ends[row + 1]`."""

    ends: Offsets
    neighbors: Indices
    similarities: Floats


class SimilaritySource(Protocol):
    """Where similarities, from -1 to 1, come from."""

    is_own_pool: bool
    pool_size: int
    most_neighbors: Offsets

    def of(self, users: Indices) -> NeighborLists: ...


def best_first(
    source: SimilaritySource, users: Indices, *, positive: bool = False, limit: int | None = None
) -> NeighborLists:
    """Each user's defined similarities to others, sorted. Ties go to the lower index.

    A similarity, rounded to about 1e-12, and its neighbor are packed into one integer to sort.
    """
    found = source.of(users)
    index_bits = source.pool_size.bit_length()
    grid = 2.0 ** min(40, 61 - index_bits)
    ends, keys = np.zeros_like(found.ends), np.empty(len(found.neighbors) + 1, dtype=np.int64)
    selves = users if source.is_own_pool else np.full_like(users, -1)
    lists = found.ends, found.neighbors, found.similarities
    loops.pack_neighbors(*lists, selves, positive, grid, index_bits, ends, keys)
    rows = np.split(keys[: ends[-1]], ends[1:-1])
    for row in rows:
        row.sort()
    if limit is not None:
        keys = np.concatenate([row[:limit] for row in rows])
        ends = offsets(np.minimum(np.diff(ends), limit))
    keys = keys[: ends[-1]]
    neighbors = (keys & (2**index_bits - 1)).astype(np.int32)
    return NeighborLists(ends, neighbors, (keys >> index_bits) * (-1 / grid))


class Election:
    """Predictions for `source`'s users, from the ratings of their neighbors among `voters`.

    `own_means` and `voter_means` are m(u) and m(v). `sizes` are rising values of k.
    """

    def __init__(
        self,
        settings: VoteSettings,
        source: SimilaritySource,
        voters: Ratings,
        own_means: Floats,
        voter_means: Floats,
        sizes: list[int],
    ) -> None:
        self.settings, self.source, self.sizes = settings, source, sizes
        self.fixed = settings.neighborhood == "fixed"
        self.bases = np.zeros_like(own_means)
        self.voters, self._voter_means = voters, voter_means
        if settings.aggregation.endswith("deviation"):
            self.bases = own_means
        positions = np.arange(min(sizes[-1], source.pool_size))
        self._step_of = np.searchsorted(sizes, positions, side="right").astype(np.int32)

    def opinions(self, values: Floats, voters: Indices) -> Floats:
        """What each of these ratings contributes before it is weighted."""
        s = self.settings
        if s.aggregation == "votes":
            return (values >= given_or(s.relevant, self.voters.high_rating)).astype(np.float64)
        if s.aggregation.endswith("deviation"):
            return values - self._voter_means.take(voters)
        return values

    def neighbors(self, users: Indices) -> NeighborLists:
        limit = self.sizes[-1] if self.fixed else None
        return best_first(self.source, users, positive=not self.fixed, limit=limit)

    def weights(self, similarities: Floats) -> Floats:
        if self.settings.aggregation == "deviation":
            return similarities
        if self.settings.aggregation == "weighted":
            return np.maximum(similarities, 0)
        return np.ones_like(similarities)

    def on_pairs(self, users: Indices, items: Indices) -> Floats:
        """Sizes x pairs."""
        order = np.argsort(users, kind="stable")
        asking, counts = np.unique(users, return_counts=True)
        pair_ends, items = offsets(counts), items[order]
        ballots = self._ballots_by_item
        predictions, pool_size = np.empty((len(self.sizes), len(users))), self.source.pool_size

        def vote(rows: slice) -> None:
            loops.vote_on_pairs(
                *self._setup(asking[rows], int(counts[rows].max())),
                *ballots,
                pair_ends[rows.start : rows.stop + 1],
                items,
                np.zeros((3, pool_size + 1), dtype=np.int32),
                np.zeros(pool_size // 64 + 1, dtype=np.uint64),
                predictions,
            )

        spread(vote, self._blocks(asking))
        in_order = np.empty_like(predictions)
        in_order[:, order] = predictions
        return in_order

    def on_all(self) -> Callable[[Indices], Floats]:
        """A function from users to their predictions of everything: sizes x users x items."""
        voters = self.voters
        ballots = voters.starts, voters.items, self.opinions(voters.values, voters.users)

        def vote(users: Indices) -> Floats:
            predictions = np.empty((len(self.sizes), len(users), voters.n_items))
            scratch = np.empty((2, voters.n_items), dtype=np.int32)
            loops.vote_on_all(*self._setup(users, voters.n_items), *ballots, scratch, predictions)
            return predictions

        def vote_in_blocks(users: Indices) -> Floats:
            parts = spread(lambda rows: vote(users[rows]), self._blocks(users))
            return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

        return vote_in_blocks

    @cached_property
    def _ballots_by_item(self) -> tuple[Offsets, Indices, Floats]:
        raters = self.voters.transposed
        return raters.starts, raters.items, self.opinions(raters.values, raters.items)

    def _blocks(self, users: Indices) -> list[slice]:
        size = max(SIMILARITIES_PER_BLOCK, 2 * self.source.pool_size)
        return blocks(offsets(self.source.most_neighbors[users] + 1), size)

    def _setup(self, users: Indices, n_items: int) -> Setup:
        lists = self.neighbors(users)
        electors = lists.ends, lists.neighbors, self.weights(lists.similarities)
        rules = self._step_of, self.fixed, self.settings.aggregation != "votes"
        return *electors, *rules, self.bases[users], np.zeros((len(self.sizes), n_items, 2))
