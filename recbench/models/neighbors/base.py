"""What the nearest-neighbor models share, whichever side they compare and however."""

from functools import cached_property, partial

import numpy as np

from recbench.contract.recommender import Closeness, Side
from recbench.contract.scorers import AS_FITTED, Scorer, Steps
from recbench.core.arrays import Mask
from recbench.core.table import Row
from recbench.data.ratings import Ratings
from recbench.models.base import Model
from recbench.models.neighbors.aggregation import (
    NeighborAggregation,
    NeighborSettings,
    SimilaritySource,
    best_first,
)
from recbench.models.neighbors.scorers import ItemNeighborScorer, UserNeighborScorer


class NeighborModel(Model):
    """A subclass says which `side` it compares, and gives the `source` of similarities."""

    nests = "k"
    settings: NeighborSettings

    @property
    def side(self) -> Side:
        raise NotImplementedError

    def source(self, side: Side, among: Mask | None = None) -> SimilaritySource:
        """Similarities of the served users to the training users, or among the items.

        Only those to the neighbors `among` will be used.
        """
        raise NotImplementedError

    @property
    def ranks_only(self) -> bool:
        return self.settings.aggregation == "votes"

    def memory(self, data: Ratings) -> int:
        return 80 * len(data) + 400 * max(data.n_users, data.n_items)

    def make_scorer(self, steps: Steps) -> Scorer:
        if self.side == "user":
            return UserNeighborScorer(self._aggregation(steps))
        return ItemNeighborScorer(partial(self._aggregation, steps), self.served_history)

    def closeness(self, side: Side, index: int) -> Closeness:
        if side == "user" and self.served_history is not self.train:
            return super().closeness(side, index)
        source = self.source(side)
        nearest = best_first(source, np.array([index], dtype=np.int32))
        similarities = np.full(source.pool_size, np.nan)
        similarities[nearest.columns] = nearest.values
        return Closeness("similarity", similarities)

    def parts(self, user: int, item: int) -> list[Row]:
        aggregation = self._aggregation(AS_FITTED)
        own, target = (user, item) if self.side == "user" else (item, user)
        voters, nearest = aggregation.voters, aggregation.neighbors(np.array([own], dtype=np.int32))
        ratings, of_target = np.full(voters.n_users, np.nan), voters.items == target
        ratings[voters.users[of_target]] = voters.values[of_target]
        counted = np.flatnonzero(~np.isnan(ratings[nearest.columns]))[: self.settings.k]
        neighbors, similarities = nearest.columns[counted], nearest.values[counted]
        weights = aggregation.weights(similarities)
        shares = weights * aggregation.values(ratings[neighbors], neighbors)
        shares /= 1 if self.ranks_only else np.abs(weights).sum()
        base, titles = float(aggregation.bases[own]), voters.user_info.titles
        rows: list[Row] = [{"part": f"{self.side} mean", "contribution": base}] if base else []
        for neighbor, share, similarity in zip(neighbors, shares, similarities, strict=True):
            row = {
                "part": f"{self.side} {voters.user_ids.labels[neighbor]}",
                "contribution": float(share),
                "similarity": float(similarity),
                "rating": float(ratings[neighbor]),
            }
            rows.append(row if titles is None else row | {"title": titles[neighbor]})
        return rows

    @cached_property
    def _aggregations(self) -> dict[tuple[int | None, ...], NeighborAggregation]:
        """Preparing one takes a pass over the ratings, which single predictions should not."""
        return {}

    def _aggregation(self, steps: Steps, history: Ratings | None = None) -> NeighborAggregation:
        """For all the served users, or for just those of `history`."""
        if history is not None:
            return self._prepare(steps, history)
        if (key := tuple(steps)) not in self._aggregations:
            self._aggregations[key] = self._prepare(steps, self.served_history)
        return self._aggregations[key]

    def _prepare(self, steps: Steps, history: Ratings) -> NeighborAggregation:
        s, train = self.settings, self.train
        sizes = [step or s.k for step in steps]
        if self.side == "user":
            own, theirs = history.user_means, train.user_means
            return NeighborAggregation(s, self.source("user"), train, own, theirs, sizes)
        # Among raters, only the items that these users rated can be neighbors.
        rated = history.item_counts > 0
        few = s.neighborhood == "raters" and rated.mean() < 0.5
        source, means = self.source("item", rated if few else None), train.item_means
        return NeighborAggregation(s, source, history.by_item, means, means, sizes)
