"""The list to beat."""

import numpy as np

from recbench.core.arrays import Floats, Indices, Reals
from recbench.datasets.ratings import Ratings
from recbench.models.base import Model
from recbench.models.ranking import Scorer, Steps


class Popularity(Model):
    """Ranks items by their number of ratings, the same for everyone. Predicts no ratings."""

    name = "popularity"
    ranks_only = True

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        self.counts = train.item_counts.astype(np.float64)

    def adopt(self, newcomers: Ratings) -> None:
        """Nothing depends on the user."""

    def estimate(self, users: Indices, items: Indices) -> Floats:
        return self.counts[items]

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return np.append(self.counts, 0)[items]

    def scorer(self, users: Indices, steps: Steps) -> Scorer:
        def score(rows: slice, columns: slice) -> Reals:
            return np.tile(self.counts[columns], (1, len(users[rows]), 1))

        return score
