"""What the list models with vectors share."""

from functools import cached_property

import numpy as np

from recbench.algebra.panels import Panels
from recbench.algebra.tall import gram, times
from recbench.contract.recommender import By, Nearness, Side, fit_property
from recbench.contract.scorers import Scorer, Steps
from recbench.core.arrays import Indices, Reals, Singles, ratio
from recbench.data.interactions import Interactions
from recbench.models.factor_scorer import ProductScorer
from recbench.models.preferences import PreferenceModel
from recbench.models.vectors import cosines, distances

HALF_TRUSTED = 5
FAINT = 0.05
"""A direction with this share of the largest variance is mostly noise, and is enlarged less."""


class EmbeddingModel(PreferenceModel):
    """A score is the product of a user's vector and an item's row of `item_factors`."""

    item_factors: Singles

    def user_vectors(self, users: Indices) -> Singles:
        raise NotImplementedError

    def memory(self, data: Interactions) -> int:
        factors = self._factors
        return 40 * len(data) + 12 * (data.n_users + data.n_items + 64 * factors) * (factors + 16)

    def make_scorer(self, steps: Steps) -> Scorer:
        return ProductScorer(self.user_vectors, self.item_vectors, self.panels)

    def forget_earlier_epochs(self) -> None:
        """A subclass may have scored in mid-fit, and so have cached the items as they were."""
        self._of_fit.clear()

    def vectors(self, side: Side) -> Singles:
        everyone = np.arange(self.served_history.n_users, dtype=np.int32)
        return self.user_vectors(everyone) if side == "user" else self.item_factors

    def score_vectors(self, side: Side) -> Reals:
        return self.vectors(side)[:, : self._factors].copy()

    def nearness(self, side: Side, by: By) -> Nearness:
        if by == "distance":
            return distances(self.vectors(side))
        return self._item_cosines if side == "item" else self._user_cosines

    @fit_property
    def item_vectors(self) -> Singles:
        """The items' side of the product."""
        return self.item_factors

    @fit_property
    def panels(self) -> Panels:
        return Panels(self.item_vectors.T)

    @property
    def _factors(self) -> int:
        return getattr(self.settings, "factors", 1)

    @fit_property
    def _item_cosines(self) -> Nearness:
        return cosines(_whitened(self.item_factors), self.train.item_counts, HALF_TRUSTED)

    @cached_property
    def _user_cosines(self) -> Nearness:
        counts = self.served_history.user_counts
        return cosines(_whitened(self.vectors("user")), counts, HALF_TRUSTED)


def _whitened(points: Singles) -> Singles:
    """Without this, all that is popular would be alike."""
    squares, axes = np.linalg.eigh(gram(points))
    return times(points, ratio(axes, np.sqrt(squares + FAINT * squares.max()), 0))
