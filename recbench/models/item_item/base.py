"""What the item-to-item models share: their scores, similar items and explanations."""

from functools import cached_property

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.recommender import By, Nearness, Side, fit_property
from recbench.contract.scorers import TILE_CELLS, RowScorer, Scorer, SparseScorer, Steps
from recbench.core.arrays import Indices, Singles, indices, ratio, slices
from recbench.core.memory import require_memory
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.models.preferences import PreferenceModel

FEW_USERS = 30
"""Being rarer than this makes an item little more similar."""


class ItemToItem(PreferenceModel):
    """A user's scores are xW, for their row of preferences x and weights W between items.

    `learn` sets `weights`. A model that can do without forming W may set them to None instead,
    and then writes `spread_unformed`.
    """

    weights: SparseMatrix | Singles | None
    stand_ins: tuple[str, ...] = ()
    """The attributes that `spread_unformed` reads. They hold the users' histories."""
    unformed_at_once = 128

    def spread(self, rows: SparseMatrix) -> Singles:
        """A new array of rows x W."""
        return self.spread_unformed(rows) if self.weights is None else rows @ self.weights

    def spread_unformed(self, rows: SparseMatrix) -> Singles:
        raise NotImplementedError

    def set_weights(self, weights: Singles) -> None:
        vars(self).update(dict.fromkeys(self.stand_ins), weights=weights)

    def form_weights(self) -> None:
        size = self.train.n_items
        advice = "Use ials, or leave out rare items with min_item_ratings."
        require_memory(8 * size**2, f"{self.name} without its users", advice)
        weights = np.empty((size, size), dtype=np.float32)

        def form(items: slice) -> None:
            weights[items] = self._weights_from(indices(items))

        parallel_map(form, slices(size, self.users_at_once))
        self.set_weights(weights)

    def forget_users(self) -> None:
        if self.weights is None:
            self.form_weights()

    @property
    def users_at_once(self) -> int:
        """The fewest rows that `spread` is fast on."""
        if self.weights is None:
            return self.unformed_at_once
        return int(np.clip(2**24 // self.train.n_items, 64, 1024))

    @property
    def usual_penalty(self) -> float:
        """The default for a ridge regression of one item on the others."""
        return 50 + self.noise**2

    def make_scorer(self, steps: Steps) -> Scorer:
        preferences, n_items = self.preferences, self.train.n_items
        if isinstance(weights := self.weights, SparseMatrix):
            return SparseScorer(preferences, weights)
        return RowScorer(lambda users: self.spread(preferences[users]), n_items, self.users_at_once)

    def nearness(self, side: Side, by: By) -> Nearness:
        """The weights that an item gives, held back for popular items; or two users' cosine."""
        if by == "distance":
            return super().nearness(side, by)
        return Nearness("similarity", self._items_near if side == "item" else self._users_near, 0)

    def parts(self, user: int, item: int) -> list[Row]:
        liked = self.preferences[user : user + 1]
        weights = np.zeros(len(liked.columns))
        for part in slices(len(weights), max(1, 16 * TILE_CELLS // liked.width)):
            weights[part] = self._weights_from(liked.columns[part])[:, item]
        return self.history_parts(liked, weights)

    @fit_property
    def _items_near(self) -> Scorer:
        size, scales = (
            self.train.n_items,
            (self.train.item_counts.astype(np.float64) + FEW_USERS) ** -0.5,
        )
        if isinstance(self.weights, SparseMatrix):
            each = SparseMatrix.identity(np.arange(size, dtype=np.int32), size)
            return SparseScorer(each, self.weights.scale_columns(scales))
        single = scales.astype(np.float32)
        return RowScorer(lambda items: self._weights_from(items) * single, size, self.users_at_once)

    @cached_property
    def _users_near(self) -> Scorer:
        units = self.preferences.scale_rows(
            ratio(np.ones(1), self.preferences.row_sums(2) ** 0.5, 0)
        )
        return SparseScorer(units, units.transposed)

    def _weights_from(self, items: Indices) -> Singles:
        """These rows of W."""
        return self.spread(SparseMatrix.identity(items, self.train.n_items))


def pruned_memory(data: Interactions, k: int) -> int:
    """The bytes for a few copies of the data, and of weights with k neighbors an item."""
    pairs = float(np.square(data.user_counts, dtype=np.float64).sum())
    return 32 * len(data) + 32 * int(min(pairs, data.n_items * min(k, data.n_items)))
