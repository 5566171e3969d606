"""From similarities to predictions: choosing each user's neighbors, and aggregating their ratings.

For neighboring items, pass the transposed ratings.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.core.arrays import Floats, Indices, Offsets, blocks, offsets
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.data.scale import Scale, lowest_relevant, with_slack
from recbench.kernels import loops
from recbench.kernels.arguments import SparseRows, VoteRule

SIMILARITIES_PER_BLOCK = 2**17


class NeighborSettings(settings.Settings):
    k: int = Field(default=30, ge=1, description="Number of neighbors")
    neighborhood: Literal["raters", "fixed"] = Field(
        default="raters", description="The k nearest that have the rating, or the k nearest of all"
    )
    aggregation: Literal[
        "deviation", "mean-deviation", "baseline", "z-score", "weighted", "mean", "votes"
    ] = Field(default="deviation", description="How the neighbors' ratings become a prediction")
    relevant: float | None = Field(
        default=None,
        description="Lowest rating that counts as liked; unset, three quarters up the scale",
    )

    def liked_from(self, scale: Scale) -> float:
        return with_slack(lowest_relevant(self.relevant, scale), scale)


class SimilaritySource(Protocol):
    """Where similarities, from -1 to 1, come from."""

    selves: Indices
    """Where each user is in the pool, or -1. Nobody is their own neighbor."""
    pool_size: int
    most_neighbors: Offsets

    def of(self, users: Indices) -> SparseRows:
        """A row per user, of others and the similarities to them. NaN is undefined."""


def best_first(
    source: SimilaritySource, users: Indices, *, positive: bool = False, limit: int | None = None
) -> SparseRows:
    """Each user's defined similarities to others, sorted. Ties go to the lower index.

    A similarity, rounded to about 1e-12, and its neighbor are packed into one integer to sort.
    """
    found = source.of(users)
    index_bits = source.pool_size.bit_length()
    grid = 2.0 ** min(40, 61 - index_bits)
    ends, keys = np.zeros_like(found.starts), np.empty(len(found.columns) + 1, dtype=np.int64)
    loops.pack_neighbors(found, source.selves[users], positive, grid, index_bits, ends, keys)
    rows = np.split(keys[: ends[-1]], ends[1:-1])
    for row in rows:
        row.sort()
    if limit is not None:
        keys = np.concatenate([row[:limit] for row in rows])
        ends = offsets(np.minimum(np.diff(ends), limit))
    keys = keys[: ends[-1]]
    neighbors = (keys & (2**index_bits - 1)).astype(np.int32)
    return SparseRows(ends, neighbors, (keys >> index_bits) * (-1 / grid))


class Levels(NamedTuple):
    """Where each user's ratings lie, and how far they spread."""

    centers: Floats
    spreads: Floats | None = None


class NeighborAggregation:
    """Predictions for `source`'s users, from the ratings of their neighbors among `voters`.

    A prediction is center + spread · Σ weight · value / Σ |weight|, where a voter's value is
    (rating - center) / spread. `sizes` are rising values of k.
    """

    def __init__(
        self,
        settings: NeighborSettings,
        source: SimilaritySource,
        voters: Ratings,
        own: Levels,
        theirs: Levels,
        sizes: list[int],
    ) -> None:
        self.settings, self.source, self.voters, self.sizes = settings, source, voters, sizes
        self._theirs, self.centers = theirs, own.centers
        self.spreads = np.ones_like(own.centers) if own.spreads is None else own.spreads
        positions = np.arange(min(sizes[-1], source.pool_size))
        self._rule = VoteRule(
            step_of=np.searchsorted(sizes, positions, side="right").astype(np.int32),
            fixed=settings.neighborhood == "fixed",
            average=settings.aggregation != "votes",
        )

    def neighbors(self, users: Indices) -> SparseRows:
        """Each user's possible neighbors, nearest first, with their similarities."""
        if self._rule.fixed:
            return best_first(self.source, users, limit=self.sizes[-1])
        return best_first(self.source, users, positive=True)

    def values(self, ratings: Floats, voters: Indices) -> Floats:
        """What each of these voters' ratings contributes before it is weighted."""
        if self.settings.aggregation == "votes":
            return (ratings >= self.settings.liked_from(self.voters.scale)).astype(np.float64)
        centers, spreads = self._theirs
        deviations = ratings - centers.take(voters)
        return deviations if spreads is None else deviations / spreads.take(voters)

    def weights(self, similarities: Floats) -> Floats:
        if self.settings.aggregation in ("deviation", "z-score"):
            return similarities
        if self.settings.aggregation in ("weighted", "baseline"):
            return np.maximum(similarities, 0)
        return np.ones_like(similarities)

    def on_pairs(self, users: Indices, items: Indices) -> Floats:
        """Sizes x pairs."""
        order, asking, pair_ends = grouped(users)
        items, values_by_item = items[order], self._values_by_item
        predictions = np.empty((len(self.sizes), len(users)))

        def vote(rows: slice) -> None:
            loops.vote_on_pairs(
                nearest=self._weighted_neighbors(asking[rows]),
                bases=self.centers[asking[rows]] / self.spreads[asking[rows]],
                rule=self._rule,
                values_by_item=values_by_item,
                n_raters=self.source.pool_size,
                pair_ends=pair_ends[rows.start : rows.stop + 1],
                items=items,
                predictions=predictions,
            )

        parallel_map(vote, similarity_blocks(self.source, asking))
        in_order = np.empty_like(predictions)
        in_order[:, order] = predictions
        return self._spread(in_order, users)

    def on_all(self) -> Callable[[Indices], Floats]:
        """A function from users to their predictions of everything: sizes x users x items."""
        voters = self.voters
        values_by_user = voters.rows._replace(values=self.values(voters.values, voters.users))

        def vote(users: Indices) -> Floats:
            predictions = np.empty((len(self.sizes), len(users), voters.n_items))
            nearest = self._weighted_neighbors(users)
            bases = self.centers[users] / self.spreads[users]
            loops.vote_on_all(nearest, bases, self._rule, values_by_user, predictions)
            return self._spread(predictions, users[:, None])

        def vote_in_blocks(users: Indices) -> Floats:
            parts = parallel_map(
                lambda rows: vote(users[rows]), similarity_blocks(self.source, users)
            )
            return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

        return vote_in_blocks

    def _spread(self, predictions: Floats, users: Indices) -> Floats:
        return predictions if self._theirs.spreads is None else predictions * self.spreads[users]

    @cached_property
    def _values_by_item(self) -> SparseRows:
        raters = self.voters.by_item.rows
        return raters._replace(values=self.values(raters.values, raters.columns))

    def _weighted_neighbors(self, users: Indices) -> SparseRows:
        nearest = self.neighbors(users)
        return nearest._replace(values=self.weights(nearest.values))


def grouped(users: Indices) -> tuple[Offsets, Indices, Offsets]:
    """The order that sorts some pairs by user, the distinct users, and where their pairs end."""
    asking, counts = np.unique(users, return_counts=True)
    return np.argsort(users, kind="stable"), asking, offsets(counts)


def similarity_blocks(source: SimilaritySource, users: Indices) -> list[slice]:
    size = max(SIMILARITIES_PER_BLOCK, 2 * source.pool_size)
    return blocks(offsets(source.most_neighbors[users] + 1), size)
