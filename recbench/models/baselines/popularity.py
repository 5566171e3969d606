"""The list to beat."""

import numpy as np

from recbench.contract.scorers import SameForEveryone, Scorer, Steps
from recbench.core.arrays import Floats, Indices
from recbench.data.interactions import Interactions
from recbench.models.base import ListModel
from recbench.models.settings import space


class Popularity(ListModel[Interactions]):
    """Ranks items by their number of ratings, the same for everyone. Predicts no ratings."""

    name = "popularity"
    search_space = space()
    needs = frozenset()

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        self.counts = train.item_counts.astype(np.float64)

    def adopt(self, newcomers: Interactions) -> None:
        """Nothing depends on the user."""

    def forget_users(self) -> None:
        """It has only counts."""

    def make_scorer(self, steps: Steps) -> Scorer:
        return SameForEveryone(self.counts)

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        counts: Floats = np.append(self.counts, 0)[items]
        return counts
