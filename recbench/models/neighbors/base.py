"""What the nearest-neighbor models share, whichever side they compare and however."""

from functools import cached_property, partial

import numpy as np

from recbench.contract.rating_predictor import biases_of
from recbench.contract.recommender import By, Nearness, Side, fit_property
from recbench.contract.scorers import AS_FITTED, RowScorer, Scorer, Steps
from recbench.core.arrays import Floats, Indices, Mask, ratio
from recbench.core.table import Row
from recbench.data.ratings import Ratings
from recbench.models.base import Model
from recbench.models.neighbors.aggregation import Levels, NeighborAggregation, NeighborSettings
from recbench.models.neighbors.neighborhoods import (
    MOST_KEPT,
    Neighborhoods,
    SimilaritySource,
)
from recbench.models.neighbors.scorers import (
    ItemNeighborScorer,
    UserNeighborScorer,
    few_rated_items,
)
from recbench.models.neighbors.similarities import centered, dense_rows, similarity_memory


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
        pool = data.n_users if self.side == "user" else data.n_items
        return similarity_memory(data) + (12 * pool**2 if pool**2 <= MOST_KEPT else 0)

    def make_scorer(self, steps: Steps) -> Scorer:
        if self.side == "user":
            return UserNeighborScorer(self._aggregation(steps))
        return ItemNeighborScorer(partial(self._aggregation, steps), self.served_history)

    def will_rank(self) -> None:
        self._neighborhoods(self.settings.k).keep()

    def nearness(self, side: Side, by: By) -> Nearness:
        if by == "distance" or (side == "user" and self.served_history is not self.train):
            return super().nearness(side, by)
        source = self._item_source if side == "item" else self._user_source

        def rows(asked: Indices) -> Floats:
            similarities = dense_rows(source.of(asked), source.pool_size).round(12)
            similarities[np.arange(len(asked)), asked] = np.nan
            return similarities

        return Nearness("similarity", RowScorer(rows, source.pool_size))

    def parts(self, user: int, item: int) -> list[Row]:
        aggregation = self._aggregation(AS_FITTED)
        own, target = (user, item) if self.side == "user" else (item, user)
        voters = aggregation.voters
        nearest = aggregation.neighborhoods.similarities(np.array([own], dtype=np.int32))
        ratings, of_target = np.full(voters.n_users, np.nan), voters.items == target
        ratings[voters.users[of_target]] = voters.values[of_target]
        counted = np.flatnonzero(~np.isnan(ratings[nearest.columns]))[: self.settings.k]
        neighbors, similarities = nearest.columns[counted], nearest.values[counted]
        weights = self.settings.weights(similarities)
        shares = weights * aggregation.values(ratings[neighbors], neighbors)
        shares *= 1 if self.ranks_only else aggregation.spreads[own] / np.abs(weights).sum()
        base, titles = float(aggregation.centers[own]), voters.user_info.titles
        center = "baseline" if self.settings.aggregation == "baseline" else "mean"
        rows: list[Row] = [{"part": f"{self.side} {center}", "contribution": base}] if base else []
        for neighbor, share, similarity in zip(neighbors, shares, similarities, strict=True):
            row = {
                "part": f"{self.side} {voters.user_ids.labels[neighbor]}",
                "contribution": float(share),
                "similarity": float(similarity),
                "rating": float(ratings[neighbor]),
            }
            rows.append(row if titles is None else row | {"title": titles[neighbor]})
        return rows

    @fit_property
    def _item_source(self) -> SimilaritySource:
        return self.source("item")

    @cached_property
    def _user_source(self) -> SimilaritySource:
        return self.source("user")

    @fit_property
    def _item_neighborhoods(self) -> dict[int | None, Neighborhoods]:
        """By their limit. They serve every user, and those who are folded in too."""
        return {}

    @cached_property
    def _user_neighborhoods(self) -> dict[int | None, Neighborhoods]:
        return {}

    @fit_property
    def _trained_levels(self) -> Levels:
        return self._levels(self.side, self.train)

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
        s, theirs = self.settings, self._trained_levels
        sizes = [step or s.k for step in steps]
        neighborhoods = self._neighborhoods(sizes[-1])
        if self.side == "user":
            own = self._levels("user", history)
            return NeighborAggregation(s, neighborhoods, self.train, own, theirs, sizes)
        # A request for a few users is seldom the last. If their items' lists cannot be kept for
        # the next, it helps that among raters, only the items that they rated can be neighbors.
        is_kept = history is not self.train and neighborhoods.keep()
        among = None if is_kept or neighborhoods.limit else few_rated_items(history)
        if among is not None:
            neighborhoods = Neighborhoods(self.source("item", among), None, s.weights)
        return NeighborAggregation(s, neighborhoods, history.by_item, theirs, theirs, sizes)

    def _neighborhoods(self, k: int) -> Neighborhoods:
        by_user, limit = self.side == "user", k if self.settings.neighborhood == "fixed" else None
        known = self._user_neighborhoods if by_user else self._item_neighborhoods
        source = self._user_source if by_user else self._item_source
        return known.setdefault(limit, Neighborhoods(source, limit, self.settings.weights))

    def _levels(self, side: Side, data: Ratings) -> Levels:
        """What the aggregation measures the ratings of each user, or item, from."""
        aggregation = self.settings.aggregation
        if aggregation == "baseline":
            # The other side's bias is the same for all the neighbors, and so cancels.
            biases = biases_of(self, "baseline", data)
            return Levels(biases.mean + (biases.users if side == "user" else biases.items))
        means = data.user_means if side == "user" else data.item_means
        if aggregation == "z-score":
            return Levels(means, _spreads(data if side == "user" else data.by_item, self.train))
        return Levels(means if aggregation.endswith("deviation") else np.zeros_like(means))


def _spreads(ratings: Ratings, train: Ratings) -> Floats:
    """Each user's standard deviation, or that of all ratings for one who never varies."""
    squares = ratings.user_sums(centered(ratings) ** 2)
    return np.where(squares > 0, np.sqrt(ratio(squares, ratings.user_counts)), train.deviation or 1)
