"""Alternating least squares."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from recbench.core.arrays import Floats, Reals, Singles
from recbench.datasets.ratings import Ratings
from recbench.models import settings
from recbench.models.biases import Biases
from recbench.models.factors import FactorModel
from recbench.models.ridge import solve_ridge, with_intercept
from recbench.models.settings import BiasPenalty, Epochs, Factors, Penalty, given_or

# The power of n, and the usual λ for the factors (per unit of spread) and for the biases.
PENALTIES = {"per-vector": (0, 15, 5), "per-root": (0.5, 1.15, 1), "per-rating": (1, 0.08, 0.02)}


class ALS(FactorModel):
    """Ridge regressions of the users on the items' factors, then the reverse, in turn."""

    name = "als"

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

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        mean = train.mean if self.settings.biases else 0.0
        q = rng.standard_normal((train.n_items, self.settings.factors), dtype=np.float32)
        q *= 0.1 * math.sqrt(train.deviation)
        item_biases = np.zeros(train.n_items)
        for _ in range(self.settings.epochs):
            p, user_biases = self._solve(train, q, mean + item_biases)
            q, item_biases = self._solve(train.transposed, p, mean + user_biases)
        if not (np.isfinite(p).all() and np.isfinite(q).all()):
            raise self.diverged("Try a larger regularization.")
        self.biases = Biases(mean, user_biases, item_biases)
        self.user_factors, self.item_factors = p, q

    def adopt(self, newcomers: Ratings) -> None:
        mean, items = self.biases.mean, self.biases.items
        self.user_factors, users = self._solve(newcomers, self.item_factors, mean + items)
        self.biases = Biases(mean, users, items)

    def _solve(self, ratings: Ratings, others: Reals, offsets: Floats) -> tuple[Singles, Floats]:
        """One side's factors and biases, given the other side's."""
        s = self.settings
        kind = s.penalty or ("per-root" if s.regularization is None else "per-vector")
        power, usual, usual_for_bias = PENALTIES[kind]
        penalty = np.full(s.factors, given_or(s.regularization, usual * self.train.deviation))
        if s.biases:
            others = with_intercept(others)
            penalty = np.append(
                penalty, given_or(s.bias_regularization, given_or(s.regularization, usual_for_bias))
            )
        weights = ratings.user_counts**power
        solved = solve_ridge(ratings, others, penalty, item_offsets=offsets, weights=weights)
        biases = solved[:, -1].astype(float) if s.biases else np.zeros(len(solved))
        return solved[:, : s.factors].copy(), biases
