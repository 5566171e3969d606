"""What the nearest-neighbor models share, whichever side they compare and however."""

from functools import cached_property, partial

import numpy as np

from recbench.contract.biases import NORMALIZATIONS, Biases
from recbench.contract.recommender import Closeness, Side
from recbench.contract.scorers import AS_FITTED, Scorer, Steps
from recbench.core.arrays import Floats, Mask, ratio
from recbench.core.table import Row
from recbench.data.ratings import Ratings
from recbench.models.base import Model
from recbench.models.neighbors.aggregation import (
    Levels,
    NeighborAggregation,
    NeighborSettings,
    SimilaritySource,
    best_first,
)
from recbench.models.neighbors.scorers import (
    ItemNeighborScorer,
    UserNeighborScorer,
    few_rated_items,
)
from recbench.models.neighbors.similarities import centered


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

    def baseline_of(self, history: Ratings) -> Biases:
        """The baseline of the training ratings, with the biases of these users."""
        if history is self.train:
            return self._baseline
        return NORMALIZATIONS["baseline"].fold_in(self._baseline, history)

    @cached_property
    def _baseline(self) -> Biases:
        return NORMALIZATIONS["baseline"].fit(self.train)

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
            own, theirs = (self._levels("user", data) for data in (history, train))
            return NeighborAggregation(s, self.source("user"), train, own, theirs, sizes)
        # Among raters, only the items that these users rated can be neighbors.
        among = few_rated_items(history) if s.neighborhood == "raters" else None
        levels = self._levels("item", train)
        return NeighborAggregation(
            s, self.source("item", among), history.by_item, levels, levels, sizes
        )

    def _levels(self, side: Side, data: Ratings) -> Levels:
        """What the aggregation measures the ratings of each user, or item, from."""
        aggregation = self.settings.aggregation
        if aggregation == "baseline":
            # The other side's bias is the same for all the neighbors, and so cancels.
            biases = self.baseline_of(data)
            return Levels(biases.mean + (biases.users if side == "user" else biases.items))
        means = data.user_means if side == "user" else data.item_means
        if aggregation == "z-score":
            return Levels(means, _spreads(data if side == "user" else data.by_item, self.train))
        return Levels(means if aggregation.endswith("deviation") else np.zeros_like(means))


def _spreads(ratings: Ratings, train: Ratings) -> Floats:
    """Each user's standard deviation, or that of all ratings for one who never varies."""
    squares = ratings.user_sums(centered(ratings) ** 2)
    return np.where(squares > 0, np.sqrt(ratio(squares, ratings.user_counts)), train.deviation or 1)
