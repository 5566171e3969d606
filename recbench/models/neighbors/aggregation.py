"""From neighbors to predictions: aggregating their ratings.

For neighboring items, pass the transposed ratings.
"""

import math
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.core.arrays import Floats, Indices, Offsets, aligned_zeros, offsets
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.data.scale import Scale, lowest_relevant, with_slack
from recbench.kernels import loops
from recbench.kernels.arguments import NeighborLists, SparseRows, VoteRule
from recbench.models.neighbors.neighborhoods import Neighborhoods

ABREAST = loops.ROWS_ABREAST
"""The rows that `vote_abreast` takes at once."""
COST_ABREAST = 4
"""What a rating costs it for all those rows, where it costs `vote_on_all` 1 for one."""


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

    def weights(self, similarities: Floats) -> Floats:
        if self.aggregation in ("deviation", "z-score"):
            return similarities
        if self.aggregation in ("weighted", "baseline"):
            return np.maximum(similarities, 0)
        return np.ones_like(similarities)


class Levels(NamedTuple):
    """Where each user's ratings lie, and how far they spread."""

    centers: Floats
    spreads: Floats | None = None


class NeighborAggregation:
    """Predictions for some users, from the ratings of their `neighborhoods` among `voters`.

    A prediction is center + spread · Σ weight · value / Σ |weight|, where a voter's value is
    (rating - center) / spread. `sizes` are rising values of k.
    """

    def __init__(
        self,
        settings: NeighborSettings,
        neighborhoods: Neighborhoods,
        voters: Ratings,
        own: Levels,
        theirs: Levels,
        sizes: list[int],
    ) -> None:
        self.settings, self.voters, self.sizes = settings, voters, sizes
        self.neighborhoods = neighborhoods
        self._theirs, self.centers = theirs, own.centers
        self.spreads = np.ones_like(own.centers) if own.spreads is None else own.spreads
        positions = np.arange(min(sizes[-1], voters.n_users))
        self._rule = VoteRule(
            step_of=np.searchsorted(sizes, positions, side="right").astype(np.int32),
            fixed=settings.neighborhood == "fixed",
            average=settings.aggregation != "votes",
        )

    def values(self, ratings: Floats, voters: Indices) -> Floats:
        """What each of these voters' ratings contributes before it is weighted."""
        if self.settings.aggregation == "votes":
            return (ratings >= self.settings.liked_from(self.voters.scale)).astype(np.float64)
        centers, spreads = self._theirs
        deviations = ratings - centers.take(voters)
        return deviations if spreads is None else deviations / spreads.take(voters)

    def on_pairs(self, users: Indices, items: Indices) -> Floats:
        """Sizes x pairs."""
        order, asking, pair_ends = grouped(users)
        items, values_by_item = items[order], self._values_by_item
        predictions = np.empty((len(self.sizes), len(users)))

        def vote(rows: slice) -> None:
            loops.vote_on_pairs(
                nearest=self.neighborhoods.of(asking[rows]),
                bases=self.centers[asking[rows]] / self.spreads[asking[rows]],
                rule=self._rule,
                values_by_item=values_by_item,
                n_raters=self.voters.n_users,
                pair_ends=pair_ends[rows.start : rows.stop + 1],
                items=items,
                predictions=predictions,
            )

        parallel_map(vote, self.neighborhoods.blocks(asking))
        in_order = np.empty_like(predictions)
        in_order[:, order] = predictions
        return self._spread(in_order, users)

    def on_all(self, users: Indices) -> Floats:
        """Sizes x users x items."""
        pieces = self.neighborhoods.blocks(users, ABREAST if self._may_go_abreast else 1)
        parts = parallel_map(lambda rows: self._vote_on_all(users[rows]), pieces)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _vote_on_all(self, users: Indices) -> Floats:
        predictions = np.empty((len(self.sizes), len(users), self.voters.n_items))
        nearest, bases = self.neighborhoods.of(users), self.centers[users] / self.spreads[users]
        if self._may_go_abreast and self._is_quicker_abreast(nearest):
            sizes = np.array(self.sizes, dtype=np.int64)
            table = partial(aligned_zeros, self.voters.n_users + 1, ABREAST)
            scratch = table(np.uint16), table(np.float64), table(np.uint16)
            rule = sizes, self._rule.average, self._values_by_item
            loops.vote_abreast(nearest, bases, *rule, *scratch, predictions)
        else:
            loops.vote_on_all(nearest, bases, self._rule, self._values_by_user, predictions)
        return self._spread(predictions, users[:, None])

    @property
    def _may_go_abreast(self) -> bool:
        return not self._rule.fixed and self.voters.n_users < 2**15

    def _is_quicker_abreast(self, nearest: NeighborLists) -> bool:
        """A walk reads each row's neighbors' ratings, and the other way all for each block."""
        voters, listed = self.voters, int((nearest.ends - nearest.begins).sum())
        passes = len(self.sizes) * math.ceil(len(nearest.ends) / ABREAST)
        walked = listed * len(voters) / voters.n_users
        return walked > COST_ABREAST * passes * (len(voters) + 10 * voters.n_items) + 2 * listed

    def _spread(self, predictions: Floats, users: Indices) -> Floats:
        return predictions if self._theirs.spreads is None else predictions * self.spreads[users]

    @cached_property
    def _values_by_item(self) -> SparseRows:
        raters = self.voters.by_item.rows
        return raters._replace(values=self.values(raters.values, raters.columns))

    @cached_property
    def _values_by_user(self) -> SparseRows:
        voters = self.voters
        return voters.rows._replace(values=self.values(voters.values, voters.users))


def grouped(users: Indices) -> tuple[Offsets, Indices, Offsets]:
    """The order that sorts some pairs by user, the distinct users, and where their pairs end."""
    asking, counts = np.unique(users, return_counts=True)
    return np.argsort(users, kind="stable"), asking, offsets(counts)
