"""UV decomposition, one entry at a time (de Amo, after Mining of Massive Datasets, 9.4)."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import NORMALIZATIONS
from recbench.core.arrays import Floats, Offsets, slices
from recbench.core.threads import checkpoint
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.ridge import fold_in_normalized
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, Factors, given_or, space


class UVDecomposition(FactorModel):
    """Sets each entry of U and V in turn to its exact minimizer. It has no penalty."""

    name = "uv-decomposition"
    search_space = space(factors=[1, 2, 4, 8], epochs=[2, 5, 10, 20])
    nests = "epochs"

    class Settings(settings.Settings):
        factors: Factors = 1
        epochs: Epochs = 20
        order: Literal["rows", "random"] = Field(
            default="rows", description="All of U row by row, then V; or shuffled each epoch"
        )
        normalize: Literal["none", "user-item", "item-user"] = Field(
            default="user-item", description="Which means to subtract, in which order"
        )
        init: float | None = Field(
            default=None, description="Every entry's start; unset, it is √(mean / factors)"
        )
        noise: float | None = Field(
            default=None,
            ge=0,
            description="Deviation added to the start; unset, it suits the spread",
        )
        stop_rmse: float = Field(default=0, ge=0, description="Stop at this training RMSE")
        stop_gain: float = Field(
            default=0, ge=0, description="Stop when an epoch lowers the training RMSE by less"
        )

    settings: Settings

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        s = self.settings
        self.biases = NORMALIZATIONS[s.normalize].fit(train)
        targets = self.biases.residuals(train)
        start = given_or(s.init, math.sqrt(max(targets.mean, 0) / s.factors))
        noise = given_or(s.noise, 0.1 * math.sqrt(train.deviation))
        descent = Descent(
            targets, rng.normal(start, noise, (train.n_users + train.n_items, s.factors))
        )
        self.user_factors, self.item_factors = np.split(descent.factors, [train.n_users])
        entries = np.arange(descent.factors.size)
        for _ in range(s.epochs):
            before = descent.rmse
            descent.minimize(rng.permutation(entries) if s.order == "random" else entries)
            if not np.isfinite(descent.factors).all():
                raise self.diverged("Try fewer factors or epochs.")
            yield
            if descent.rmse <= s.stop_rmse or abs(before - descent.rmse) < s.stop_gain:
                break

    @property
    def list_ceiling(self) -> float:
        """With no penalty, an item of one rating can score 900, which no damping would tame."""
        low, high = self.train.scale
        return high + (high - low) / 4

    def adopt(self, newcomers: Ratings) -> None:
        fold_in_normalized(self, self.settings.normalize, newcomers, penalty=0)


class Descent:
    """`factors` holds U above V transposed, and an entry is a position in it, row by row."""

    def __init__(self, targets: Ratings, factors: Floats) -> None:
        self.factors = factors
        p, q = np.split(factors, [targets.n_users])
        self.residuals = add_products(targets.values.copy(), targets.users, targets.items, -p, q)
        by_item = targets.with_values(np.arange(len(targets), dtype=np.float64)).by_item
        # A sparse row per user, then per item: its partners' rows, and its ratings' positions.
        self._starts = np.concatenate([targets.starts, len(targets) + by_item.starts[1:]])
        self._partners = np.concatenate([targets.items + targets.n_users, by_item.items])
        positions = [np.arange(len(targets)), by_item.values]
        self._positions = np.concatenate(positions, dtype=np.int32, casting="unsafe")

    @property
    def rmse(self) -> float:
        return math.sqrt(self.residuals @ self.residuals / len(self.residuals))

    def minimize(self, entries: Offsets) -> None:
        graph = self._starts, self._partners, self._positions
        for part in slices(len(entries), 20_000):
            checkpoint()
            loops.minimize_entries(entries[part], *graph, self.residuals, self.factors)
