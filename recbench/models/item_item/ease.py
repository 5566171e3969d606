"""Weights between all items, in closed form."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from recbench.algebra.inverse import BLOCK, gram_inverse
from recbench.algebra.sparse import SparseMatrix
from recbench.contract import settings
from recbench.core.arrays import Floats, Singles, slices
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.models.item_item.base import ItemToItem
from recbench.models.settings import Weight, space, within


class EASE(ItemToItem):
    """A ridge regression of each item on all the others (Steck 2019).

    With P = (X'X + λI)⁻¹, item i gives item j the weight -P_ij / P_jj. Memory grows with the
    square of the number of items or of users, whichever is less.
    """

    name = "ease"
    search_space = space(regularization=within(6))

    class Settings(settings.Settings):
        regularization: Weight = Field(
            default=None, description="The penalty λ; unset, it suits the data"
        )

    settings: Settings
    stand_ins = ("user_inverse", "by_item", "diagonal")
    user_inverse: Singles
    """With few users, K = (XX' + λI)⁻¹ stands for the weights, as λP = I - X'KX."""

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {"regularization": self.usual_penalty}

    def memory(self, data: Interactions) -> int:
        side = data.n_users if self._works_on_users(data) else data.n_items
        return 4 * side * (side + 4 * BLOCK) + 4 * BLOCK * 4 * data.n_items + 32 * len(data)

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        by_user, by_item = self.preferences, self.preferences.transposed
        penalty = self._setting("regularization")
        if self._works_on_users(train):
            self.user_inverse = gram_inverse(by_user, by_item, penalty)
            self.weights, self.by_item = None, by_item
            self.diagonal = 1 - _leverages(by_user, self.user_inverse)
            return
        weights = gram_inverse(by_item, by_user, penalty)
        scales = -1 / weights.diagonal()
        parallel_map(
            lambda band: np.multiply(weights[band], scales, out=weights[band]),
            slices(len(weights), BLOCK),
        )
        np.fill_diagonal(weights, 0)
        self.set_weights(weights)

    def spread_unformed(self, rows: SparseMatrix) -> Singles:
        overlaps = rows @ self.by_item
        products = self.by_item @ (self.user_inverse @ overlaps.T)
        scores = np.ascontiguousarray(products.T)
        scores[rows.rows, rows.columns] -= rows.values * (1 - self.diagonal[rows.columns])
        scores /= self.diagonal.astype(np.float32)
        return scores

    def _works_on_users(self, data: Interactions) -> bool:
        """That is quicker with few users, but loses its digits if λ is tiny beside XX'."""
        overlap = float(np.square(data.item_counts, dtype=np.float64).sum()) / data.n_users
        is_precise = (self.settings.regularization or np.inf) > 5e-5 * overlap
        return is_precise and data.n_users < 0.75 * data.n_items


def _leverages(by_user: SparseMatrix, user_inverse: Singles) -> Floats:
    """The diagonal of X'KX."""

    def of_users(users: slice) -> Floats:
        products, own = by_user.transposed @ user_inverse[:, users], by_user[users]
        terms = own.values * products[own.columns, own.rows]
        return np.bincount(own.columns, terms, own.width).astype(np.float64)

    return sum(parallel_map(of_users, slices(by_user.height, BLOCK)), np.zeros(by_user.width))
