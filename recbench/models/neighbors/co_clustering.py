"""Clustering users and items together (George and Merugu 2005)."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from recbench.algebra.sparse import SparseMatrix
from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.contract.recommender import Side
from recbench.core.arrays import Floats, Offsets, Reals, ratio
from recbench.data.ratings import Ratings
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, space, within

MOST_CLUSTERS = 1000


class Tallies:
    """For each user and each cluster of items, sums over the user's ratings there."""

    def __init__(self, ratings: Ratings, item_means: Floats, mean: float) -> None:
        ones = np.ones(len(ratings), dtype=np.float32)
        self._rated = SparseMatrix(ratings.starts, ratings.items, ones, ratings.n_items)
        self._deviations = self._rated.with_values(ratings.values - mean)
        self._user_biases, self._item_biases = ratings.user_means - mean, item_means - mean

    def count(self, item_clusters: Offsets, number: int) -> None:
        members = SparseMatrix.identity(item_clusters.astype(np.int32), number)
        self._counts, self._sums = self._rated @ members, self._deviations @ members
        explained = self._rated @ members.with_values(self._item_biases)
        self._residuals = self._sums - explained - self._counts * self._user_biases[:, None]

    def offsets(self, user_clusters: Offsets, number: int) -> Floats:
        """For each two clusters, their mean less that of each alone, all as deviations."""
        members = np.eye(number)[user_clusters].T
        counts, sums = members @ self._counts, members @ self._sums
        of_users, of_items = (
            ratio(sums.sum(axis, keepdims=True), counts.sum(axis, keepdims=True), 0)
            for axis in (1, 0)
        )
        offsets: Floats = ratio(sums, counts, 0) - of_users - of_items
        return offsets

    def best_clusters(self, offsets: Floats) -> Offsets:
        """For each user, the one that leaves the least squared error."""
        errors = self._counts @ (offsets**2).T - 2 * self._residuals @ offsets.T
        best: Offsets = errors.argmin(axis=1)
        return best


class CoClustering(FactorModel):
    """The mean of a pair's two clusters, plus how far the user and the item lie from their own.

    As factors, a user has a 1 for their cluster, and an item has what each such cluster adds.
    """

    name = "co-clustering"
    search_space = space(user_clusters=within(3), item_clusters=within(3))
    nests = "epochs"

    class Settings(settings.Settings):
        user_clusters: int = Field(
            default=3, ge=1, le=MOST_CLUSTERS, description="Clusters of users"
        )
        item_clusters: int = Field(
            default=3, ge=1, le=MOST_CLUSTERS, description="Clusters of items"
        )
        epochs: Epochs = 20

    settings: Settings

    def memory(self, data: Ratings) -> int:
        clusters = self.settings.user_clusters + self.settings.item_clusters
        return super().memory(data) + 64 * (data.n_users + data.n_items) * clusters

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        shape = self.settings.user_clusters, self.settings.item_clusters
        users, items = (
            rng.integers(shape[0], size=train.n_users),
            rng.integers(shape[1], size=train.n_items),
        )
        by_user = Tallies(train, train.item_means, train.mean)
        by_item = Tallies(train.by_item, train.user_means, train.mean)
        by_user.count(items, shape[1])
        self.offsets = by_user.offsets(users, shape[0])
        for _ in range(self.settings.epochs):
            users = by_user.best_clusters(self.offsets)
            by_item.count(users, shape[0])
            items = by_item.best_clusters(by_item.offsets(items, shape[1]))
            by_user.count(items, shape[1])
            self.offsets, self.item_clusters = by_user.offsets(users, shape[0]), items
            self._serve(train, users)
            yield

    def adopt(self, newcomers: Ratings) -> None:
        tallies = Tallies(newcomers, self.train.item_means, self.train.mean)
        tallies.count(self.item_clusters, self.settings.item_clusters)
        self._serve(newcomers, tallies.best_clusters(self.offsets))

    def vectors(self, side: Side) -> Reals:
        """None: all the members of a cluster would be equally near, so there is no `similar`."""
        return super().vectors(side)[:, :0]

    def factor_name(self, factor: int) -> str:
        return f"cluster {factor + 1} of users"

    def _serve(self, history: Ratings, clusters: Offsets) -> None:
        mean = self.train.mean
        users = np.where(history.user_counts, history.user_means - mean, 0)
        self.biases = Biases(mean, users, self.train.item_means - mean)
        self.user_factors = np.eye(len(self.offsets))[clusters]
        self.item_factors = self.offsets.T[self.item_clusters]
