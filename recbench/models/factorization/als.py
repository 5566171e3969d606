"""Alternating least squares."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Floats, Reals, Singles
from recbench.data.ratings import Ratings
from recbench.models.factorization.ridge import solve_with_bias
from recbench.models.factors import FactorModel
from recbench.models.settings import BiasPenalty, Epochs, Factors, Penalty, given_or


class PenaltyKind(NamedTuple):
    power: float
    """A vector with n ratings is penalized n to this power times."""
    usual: float
    """λ for the factors, per unit of the ratings' spread."""
    usual_for_biases: float


PENALTIES = {
    "per-vector": PenaltyKind(0, 15, 5),
    "per-root": PenaltyKind(0.5, 1.15, 1),
    "per-rating": PenaltyKind(1, 0.08, 0.02),
}


class ALS(FactorModel):
    """Ridge regressions of the users on the items' factors, then the reverse, in turn."""

    name = "als"
    nests = "epochs"

    class Settings(settings.Settings):
        factors: Factors = 46
        epochs: Epochs = 15
        regularization: Penalty = None
        bias_regularization: BiasPenalty = None
        penalty: Literal["per-vector", "per-root", "per-rating"] | None = Field(
            default=None,
            description="λ counts 1, √n or n times for a vector with n ratings; "
            "unset, per-vector if `regularization` is set, else per-root",
        )
        biases: bool = Field(default=True, description="Learn user and item biases too")

    settings: Settings

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        mean = train.mean if self.settings.biases else 0.0
        q = rng.standard_normal((train.n_items, self.settings.factors), dtype=np.float32)
        self.item_factors = q * (0.1 * math.sqrt(train.deviation))
        items = np.zeros(train.n_items)
        for _ in range(self.settings.epochs):
            self.user_factors, users = self._solve(train, self.item_factors, mean + items)
            self.item_factors, items = self._solve(train.by_item, self.user_factors, mean + users)
            if not (np.isfinite(self.user_factors).all() and np.isfinite(self.item_factors).all()):
                raise self.diverged("Try a larger regularization.")
            self.biases = Biases(mean, users, items)
            yield

    def adopt(self, newcomers: Ratings) -> None:
        mean, items = self.biases.mean, self.biases.items
        self.user_factors, users = self._solve(newcomers, self.item_factors, mean + items)
        self.biases = Biases(mean, users, items)

    def _solve(self, ratings: Ratings, others: Reals, offsets: Floats) -> tuple[Singles, Floats]:
        """One side's factors and biases, given the other side's."""
        s = self.settings
        kind = PENALTIES[s.penalty or ("per-root" if s.regularization is None else "per-vector")]
        penalty = given_or(s.regularization, kind.usual * self.train.deviation)
        bias = given_or(s.bias_regularization, given_or(s.regularization, kind.usual_for_biases))
        options = {"item_offsets": offsets, "weights": ratings.user_counts**kind.power}
        return solve_with_bias(ratings, others, penalty, bias if s.biases else None, **options)
