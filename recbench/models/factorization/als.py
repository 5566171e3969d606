"""Alternating least squares."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Floats, Reals, Singles
from recbench.data.ratings import Ratings
from recbench.models.factorization.ridge import solve_with_bias
from recbench.models.factors import FactorModel
from recbench.models.settings import BiasPenalty, Epochs, Factors, Penalty, given_or, space, within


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

    @property
    def search_space(self) -> Mapping[str, Any]:
        # Setting λ would change the kind of penalty, so the search names the default kind.
        kind = {"penalty": ["per-root"]} if self.settings.regularization is None else {}
        return space(
            **kind, factors=[6, 14, 46], bias_regularization=within(4), regularization=within(2)
        )

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {
            "regularization": self._kind.usual * self.train.deviation,
            "bias_regularization": given_or(
                self.settings.regularization, self._kind.usual_for_biases
            ),
        }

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
        penalty = self._setting("regularization")
        bias = self._setting("bias_regularization") if self.settings.biases else None
        options = {"item_offsets": offsets, "weights": ratings.user_counts**self._kind.power}
        return solve_with_bias(ratings, others, penalty, bias, **options)

    @property
    def _kind(self) -> PenaltyKind:
        s = self.settings
        return PENALTIES[s.penalty or ("per-root" if s.regularization is None else "per-vector")]
