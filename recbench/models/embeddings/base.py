"""What the list models with vectors share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recbench.algebra.panels import PANEL, Panels
from recbench.algebra.tall import gram, times
from recbench.contract.recommender import Closeness, Side
from recbench.contract.scorers import Scorer, Steps, TileScores, TileShape
from recbench.core.arrays import Floats, Indices, Reals, Singles, ratio
from recbench.data.interactions import Interactions
from recbench.data.pairs import Pairs
from recbench.models import vectors
from recbench.models.factor_scorer import add_products
from recbench.models.preferences import PreferenceModel

USERS_AT_ONCE = 252
HALF_TRUSTED = 5
FAINT = 0.05
"""A direction with this share of the largest variance is mostly noise, and is enlarged less."""


class EmbeddingModel(PreferenceModel):
    """A score is the product of a user's vector and an item's row of `item_factors`."""

    item_factors: Singles

    def user_vectors(self, users: Indices) -> Singles:
        raise NotImplementedError

    def memory(self, data: Interactions) -> int:
        factors: int = getattr(self.settings, "factors", 1)
        return 40 * len(data) + 12 * (data.n_users + data.n_items + 64 * factors) * (factors + 16)

    def make_scorer(self, steps: Steps) -> Scorer:
        return ProductScorer(self.user_vectors, self.item_vectors, self.panels)

    def forget_earlier_epochs(self) -> None:
        """A subclass may have scored in mid-fit, and so have cached the items as they were."""
        for name in ("item_vectors", "panels", "_whitened"):
            vars(self).pop(name, None)

    def vectors(self, side: Side) -> Singles:
        everyone = np.arange(self.served_history.n_users, dtype=np.int32)
        return self.user_vectors(everyone) if side == "user" else self.item_factors

    def closeness(self, side: Side, index: int) -> Closeness:
        """The cosine after whitening, without which all that is popular would be alike."""
        if side not in self._whitened:
            squares, axes = np.linalg.eigh(gram(points := self.vectors(side)))
            scales = np.sqrt(squares + FAINT * squares.max())
            self._whitened[side] = times(points, ratio(axes, scales, 0)).astype(np.float64)
        counts = self.served_history.user_counts if side == "user" else self.train.item_counts
        return vectors.cosines(self._whitened[side], index, counts, HALF_TRUSTED)

    def distances(self, side: Side, index: int) -> Closeness:
        return vectors.distances(self.vectors(side).astype(np.float64), index)

    @cached_property
    def item_vectors(self) -> Singles:
        """The items' side of the product."""
        return self.item_factors

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.item_vectors.T)

    @cached_property
    def _whitened(self) -> dict[Side, Floats]:
        return {}


@dataclass(frozen=True, eq=False)
class ProductScorer(Scorer):
    user_vectors: Callable[[Indices], Singles]
    item_vectors: Singles
    panels: Panels

    def pairs(self, pairs: Pairs) -> Reals:
        users, rows = np.unique(pairs.users, return_inverse=True)
        sides = self.user_vectors(users), self.item_vectors
        return add_products(np.zeros(len(pairs)), rows.astype(np.int32), pairs.items, *sides)[None]

    def catalog(self, users: Indices) -> TileScores:
        left = self.user_vectors(users)
        return lambda rows, columns: self.panels.multiply(left[rows], columns)[None]

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        """The users' vectors stay in the cache, while the items' pass by."""
        height = min(max(1, n_users), USERS_AT_ONCE)
        return height, PANEL * max(1, 2 * cells // height // PANEL)
