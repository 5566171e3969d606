"""Linear regression on known features (Santos and Galán, slides 25 to 32)."""

from typing import Literal

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.contract.recommender import Column
from recbench.core.arrays import Mask, Singles
from recbench.core.errors import InputError, SettingError
from recbench.data.ratings import Ratings
from recbench.data.side_info import SideInfo
from recbench.models.factorization.ridge import solve_with_bias
from recbench.models.factors import FactorModel
from recbench.models.settings import space, within


class Regression(FactorModel):
    """A ridge regression per user on the items' features, or per item on the users'."""

    name = "regression"
    search_space = space(regularization=within(100))

    class Settings(settings.Settings):
        known: Literal["items", "users"] = Field(
            default="items", description="Whose features are given"
        )
        regularization: float = Field(
            default=15, ge=0, description="The penalty λ, once per vector"
        )
        intercept: bool = Field(default=True, description="Add a constant that is not penalized")

    settings: Settings

    @property
    def needs(self) -> frozenset[Column]:
        of_items = self.settings.known == "items"
        return frozenset(["values", "item_features" if of_items else "user_features"])

    def check(self, data: Ratings) -> None:
        if self._info(data).features is None:
            side = self.settings.known[:-1]
            raise SettingError(
                ("known",),
                f"regression needs features of the {side}s, and {data.origin.name} has none. "
                f"Give the dataset a `{side}_file` that has some.",
            )

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        self._solve(train)

    def adopt(self, newcomers: Ratings) -> None:
        if self.settings.known == "items":
            self._solve(newcomers)
        elif newcomers.user_info.feature_names == self.train.user_info.feature_names:
            self.check(newcomers)
            self.user_factors = self._features(newcomers)
            self.biases = Biases(0.0, np.zeros(newcomers.n_users), self.biases.items)
        else:
            raise InputError("regression on known users needs the same features for new users.")

    def forget_users(self) -> None:
        if self.settings.known == "users":
            raise InputError("regression on known users cannot do without their features.")

    def _solve(self, ratings: Ratings) -> None:
        s, known = self.settings, self._features(ratings)
        rows = ratings if s.known == "items" else ratings.by_item
        bias_penalty = 0 if s.intercept else None
        weights, intercepts = solve_with_bias(rows, known, s.regularization, bias_penalty)
        if s.known == "items":
            self.biases = Biases(0.0, intercepts, np.zeros(len(known)))
            self.user_factors, self.item_factors = weights, known
        else:
            self.biases = Biases(0.0, np.zeros(len(known)), intercepts)
            self.user_factors, self.item_factors = known, weights

    def factor_name(self, factor: int) -> str:
        names = self._info(self.train).feature_names
        return names[factor] if names else f"feature {factor + 1}"

    @property
    def cold_users(self) -> Mask:
        """Known features need no ratings."""
        return super().cold_users & (self.settings.known != "users")

    @property
    def cold_items(self) -> Mask:
        return super().cold_items & (self.settings.known != "items")

    def _info(self, data: Ratings) -> SideInfo:
        return data.item_info if self.settings.known == "items" else data.user_info

    def _features(self, data: Ratings) -> Singles:
        """Centered if there is an intercept, or float32 would lose a feature such as a date."""
        features, trained = (np.asarray(self._info(d).features) for d in (data, self.train))
        center = trained.mean(axis=0) if self.settings.intercept else 0
        return np.ascontiguousarray(features - center, dtype=np.float32)
