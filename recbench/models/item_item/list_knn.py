"""Item neighbors for lists."""

from typing import Literal

import numpy as np
from pydantic import Field

from recbench.algebra.pruning import neighbors
from recbench.algebra.sparse import SparseMatrix, transpose
from recbench.contract import settings
from recbench.data.interactions import Interactions
from recbench.models.item_item.base import ItemToItem, pruned_memory
from recbench.models.settings import LARGEST, between, space, within

SATURATION, LENGTH_SHARE = 1.2, 0.75
"""BM25's usual k1 and b."""


class ListKNN(ItemToItem):
    """Adds up an item's similarities to the user's items (Deshpande and Karypis 2004).

    With G = X'X, item i gives item j the weight G_ij / (G_ii^a G_jj^(1-a) + shrinkage), if it is
    among the `k` that give j most. An `asymmetry` a of 0.5 is the cosine.
    """

    name = "list-knn"
    search_space = space(
        k=within(8),
        shrinkage=within(20),
        asymmetry=between(0.3, 1),
        weighting=["tf-idf", "bm25", "none"],
    )

    class Settings(settings.Settings):
        k: int = Field(default=100, ge=1, le=LARGEST, description="Neighbors of each item")
        shrinkage: float = Field(
            default=20, ge=0, le=LARGEST, description="Weakens similarities that rest on few users"
        )
        asymmetry: float = Field(
            default=0.7, ge=0, le=1, description="Above 0.5 favors popular items, below rare ones"
        )
        weighting: Literal["none", "tf-idf", "bm25"] = Field(
            default="tf-idf", description="Makes users with long histories count for less"
        )

    settings: Settings

    def memory(self, data: Interactions) -> int:
        return pruned_memory(data, self.settings.k)

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        by_user, asymmetry = self._weighted(self.preferences), self.settings.asymmetry
        squares = by_user.transposed.row_sums(2)
        by_target = neighbors(
            by_user.transposed,
            by_user,
            self.settings.k,
            train.popularity_ranks,
            row_norms=squares ** (1 - asymmetry),
            column_norms=squares**asymmetry,
            shrinkage=self.settings.shrinkage,
        )
        self.weights = transpose(by_target)

    def _weighted(self, matrix: SparseMatrix) -> SparseMatrix:
        """As in text search, with an item as the document and its users as the words."""
        if self.settings.weighting == "none" or not len(matrix.values):
            return matrix
        if self.settings.weighting == "bm25":
            lengths = matrix.transposed.row_sums()
            lengths = 1 - LENGTH_SHARE + LENGTH_SHARE * lengths / lengths.mean()
            halfway = SATURATION * lengths[matrix.columns]
            matrix = matrix.with_values(
                (SATURATION + 1) * matrix.values / (matrix.values + halfway)
            )
        matrix = matrix.scale_rows(np.log1p(matrix.width / matrix.counts.clip(min=1)))
        # A mean of 1 lets the shrinkage stand for a number of users, as it does without weights.
        return matrix.with_values(matrix.values / matrix.values.mean())
