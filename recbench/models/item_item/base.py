"""What the item-to-item models share: their scores, similar items and explanations."""

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.recommender import Closeness, Side
from recbench.contract.scorers import TILE_CELLS, RowScorer, Scorer, SparseScorer, Steps
from recbench.core.arrays import Indices, Singles, ratio, slices
from recbench.core.table import Row
from recbench.data.interactions import Interactions
from recbench.models.preferences import PreferenceModel

FEW_USERS = 30
"""Being rarer than this makes an item little more similar."""


class ItemToItem(PreferenceModel):
    """A user's scores are xW, for their row of preferences x and weights W between items.

    `learn` sets `weights`. A model that never forms W replaces `spread` instead.
    """

    weights: SparseMatrix | Singles

    def spread(self, rows: SparseMatrix) -> Singles:
        """A new array of rows x W."""
        return rows @ self.weights

    @property
    def users_at_once(self) -> int:
        """The fewest rows that `spread` is fast on."""
        return int(np.clip(2**24 // self.train.n_items, 64, 1024))

    @property
    def usual_penalty(self) -> float:
        """The default for a ridge regression of one item on the others."""
        return 50 + self.noise**2

    def make_scorer(self, steps: Steps) -> Scorer:
        preferences, n_items = self.preferences, self.train.n_items
        if isinstance(weights := getattr(self, "weights", None), SparseMatrix):
            return SparseScorer(preferences, weights)
        return RowScorer(lambda users: self.spread(preferences[users]), n_items, self.users_at_once)

    def closeness(self, side: Side, index: int) -> Closeness:
        """The weights that an item gives, held back for popular items; or two users' cosine."""
        if side == "item":
            weights = self._weights_from(np.array([index], dtype=np.int32))[0]
            near = ratio(weights, np.sqrt(self.train.item_counts + FEW_USERS))
        else:
            rows, norms = self.preferences, np.sqrt(self.preferences.row_sums(2))
            shared = rows @ rows[index : index + 1].dense().T
            near = ratio(shared[:, 0], norms * norms[index])
        return Closeness("similarity", np.where(near > 0, near, np.nan))

    def parts(self, user: int, item: int) -> list[Row]:
        liked = self.preferences[user : user + 1]
        weights = np.zeros(len(liked.columns))
        for part in slices(len(weights), max(1, 16 * TILE_CELLS // liked.width)):
            weights[part] = self._weights_from(liked.columns[part])[:, item]
        return self.history_parts(liked, weights)

    def _weights_from(self, items: Indices) -> Singles:
        """These rows of W."""
        return self.spread(SparseMatrix.identity(items, self.train.n_items))


def pruned_memory(data: Interactions, k: int) -> int:
    """The bytes for a few copies of the data, and of weights with k neighbors an item."""
    pairs = float(np.square(data.user_counts, dtype=np.float64).sum())
    return 32 * len(data) + 32 * int(min(pairs, data.n_items * min(k, data.n_items)))
