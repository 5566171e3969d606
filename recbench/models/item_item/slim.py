"""Sparse weights between items, from a regression for each item."""

from collections.abc import Mapping
from itertools import cycle, islice

import numpy as np
from pydantic import Field

from recbench.algebra.pruning import largest
from recbench.algebra.sparse import SparseMatrix, transpose
from recbench.contract import settings
from recbench.core.arrays import padded_zeros, slices
from recbench.core.progress import report_progress
from recbench.core.threads import checkpoint, parallel_map
from recbench.data.interactions import Interactions
from recbench.kernels import loops
from recbench.models.item_item.base import ItemToItem, pruned_memory
from recbench.models.settings import LARGEST, Epochs, Penalty, space, within

ORDERS = 8
TARGETS_AT_ONCE = 16
"""The floats in a cache line."""


class SLIM(ItemToItem):
    """Explains each item by a few others, with no negative weight (Ning and Karypis 2011).

    Item j's weights w ≥ 0 minimize ‖X_j - Xw‖² / 2m + λ r ‖w‖₁ + λ (1 - r) ‖w‖² / 2 with w_j = 0,
    for m users and the `l1_share` r. The `k` largest are kept.
    """

    name = "slim"
    search_space = space(regularization=within(6), l1_share=within(30))

    class Settings(settings.Settings):
        k: int = Field(default=500, ge=1, le=LARGEST, description="Most weights that an item gets")
        regularization: Penalty = Field(default=None, le=LARGEST)
        l1_share: float = Field(
            default=1e-3, ge=0, le=1, description="The share of λ that pushes weights to 0"
        )
        epochs: Epochs = Field(default=50, description="Most passes over the weights")
        tolerance: float = Field(
            default=0.05, ge=0, description="Stop once changes are this share of the first pass's"
        )

    settings: Settings

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {"regularization": self.usual_penalty / self.train.n_users}

    def memory(self, data: Interactions) -> int:
        return pruned_memory(data, self.settings.k)

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        by_item, chosen = self.preferences.transposed, self.settings
        squares = by_item.row_sums(2).astype(np.float32)
        penalty = train.n_users * self._setting("regularization")
        l1, l2 = penalty * chosen.l1_share, penalty * (1 - chosen.l1_share)
        # In one fixed order, items that go together converge several times more slowly.
        liked = np.flatnonzero(by_item.counts).astype(np.int32)
        orders = [rng.permutation(liked) for _ in range(ORDERS)]

        def regress(targets: slice) -> SparseMatrix:
            report_progress(targets.start / train.n_items)
            wanted = by_item[targets]
            residuals = padded_zeros(by_item.width, TARGETS_AT_ONCE)
            residuals[wanted.columns, wanted.rows] = wanted.values
            weights = padded_zeros(by_item.height, TARGETS_AT_ONCE)
            problem, changes = (by_item, squares, targets.start, l1, l2), []
            for order in islice(cycle(orders), chosen.epochs):
                checkpoint()
                changes.append(loops.sweep_elastic_nets(*problem, order, residuals, weights))
                if changes[-1] <= chosen.tolerance * changes[0]:
                    break
            found = SparseMatrix.of(weights.T[: wanted.height])
            return largest(found, chosen.k, train.popularity_ranks)

        by_target = parallel_map(regress, slices(train.n_items, TARGETS_AT_ONCE))
        self.weights = transpose(by_target)
