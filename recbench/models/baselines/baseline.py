"""The model to beat."""

from typing import Literal

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import NORMALIZATIONS, Biases, Normalization
from recbench.data.ratings import Ratings
from recbench.models.factors import FactorModel
from recbench.models.settings import space, within

STANDARD = NORMALIZATIONS["baseline"]


class Baseline(FactorModel):
    """The global mean plus damped user and item effects."""

    name = "baseline"
    search_space = space(user_damping=within(8), item_damping=within(8))

    class Settings(settings.Settings):
        effects: Literal["none", "user", "item", "both"] = Field(
            default="both", description="Which biases to add to the mean"
        )
        user_damping: float = Field(
            default=STANDARD.user_damping, ge=0, description="Added to each user's rating count"
        )
        item_damping: float = Field(
            default=STANDARD.item_damping, ge=0, description="Added to each item's rating count"
        )

    settings: Settings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        fitted = self._normalization.fit(train)
        self.biases = Biases(train.mean, fitted.users, fitted.items)
        self.user_factors = np.empty((train.n_users, 0))
        self.item_factors = np.empty((train.n_items, 0))

    def adopt(self, newcomers: Ratings) -> None:
        self.biases = self._normalization.fold_in(self.biases, newcomers)
        self.user_factors = np.empty((newcomers.n_users, 0))

    @property
    def _cold_biases(self) -> Biases:
        return self.biases

    @property
    def _normalization(self) -> Normalization:
        effects = self.settings.effects
        order = {"none": (), "both": STANDARD.order}.get(effects, (effects,))
        return Normalization(order, self.settings.user_damping, self.settings.item_damping)
