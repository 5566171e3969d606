"""Nearest neighbors by the similarity of their ratings."""

import numpy as np

from recbench.contract.biases import Biases
from recbench.contract.rating_predictor import biases_of
from recbench.contract.recommender import Side
from recbench.core.arrays import Mask
from recbench.data.ratings import Ratings
from recbench.models.neighbors.base import NeighborModel
from recbench.models.neighbors.neighborhoods import SimilaritySource
from recbench.models.neighbors.similarities import Similarities, SimilaritySettings
from recbench.models.settings import between, space


class RatingNeighbors(NeighborModel):
    """The ratings are the model. Similarities are computed when needed, and never all held."""

    search_space = space(
        k=[5, 10, 20, 30, 50, 80, 160],
        shrinkage=between(0, 200),
        similarity=["centered-cosine", "pearson-baseline"],
        aggregation=["deviation", "baseline"],
    )
    Settings = SimilaritySettings
    settings: SimilaritySettings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        pass

    def adopt(self, newcomers: Ratings) -> None:
        pass

    def source(self, side: Side, among: Mask | None = None) -> SimilaritySource:
        sets = (self.served_history, self.train) if side == "user" else (self.train.by_item,) * 2
        if self.settings.similarity != "pearson-baseline":
            return Similarities(self.settings, *sets, among)
        known = biases_of(self, "baseline", self.train)
        baselines = [Biases(known.mean, known.items, known.users)] * 2
        if side == "user":
            baselines = [biases_of(self, "baseline", self.served_history), known]
        return Similarities(self.settings, *sets, among, baselines=baselines)


class UserKNN(RatingNeighbors):
    """Predicts from what the most similar users gave the item."""

    name = "user-knn"
    side = "user"


class ItemKNN(RatingNeighbors):
    """Predicts from what the user gave the most similar items."""

    name = "item-knn"
    side = "item"
