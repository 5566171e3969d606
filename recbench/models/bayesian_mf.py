"""Bayesian matrix factorization by Gibbs sampling (Salakhutdinov and Mnih 2008)."""

import math

import numpy as np
from pydantic import Field

from recbench.core.arrays import Floats, Reals, Singles
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.models import settings
from recbench.models.biases import Biases
from recbench.models.factors import FactorModel, add_products
from recbench.models.ridge import solve_ridge, with_intercept
from recbench.models.settings import Epochs, Factors

# The Normal-Wishart hyperprior, for ratings of deviation 1: how many vectors its zero mean
# counts as, and the scatter that it adds in each direction.
PRIOR_VECTORS = 2
PRIOR_SCATTER = 3.0
NOISE_SAMPLE = 100_000
"""About how many ratings estimate the noise in a sweep."""


class BayesianMF(FactorModel):
    """Factors and biases averaged over their posterior. The noise and priors are learned too.

    It samples on standardized ratings. A vector is a user's or item's factors, then its bias.
    """

    name = "bayesian-mf"

    class Settings(settings.Settings):
        factors: Factors = 30
        epochs: Epochs = 100
        burn_in: float = Field(
            default=0.2, ge=0, lt=1, description="Share of the sweeps left out of the average"
        )

    settings: Settings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        s, ratings = self.settings, self._standardized(train)
        users, items = (
            0.1 * rng.standard_normal((count, s.factors + 1), dtype=np.float32)
            for count in (train.n_users, train.n_items)
        )
        sample = ratings.select(rng.random(len(train)) * len(train) < NOISE_SAMPLE)
        variance, skipped, streams = 0.7, int(s.burn_in * s.epochs), rng.spawn(2)
        sums: list[Floats] = [np.zeros(1)] * 4
        for epoch in range(s.epochs):
            sides = zip((users, items), (variance, variance), streams, strict=True)
            (mean, penalty, noise), for_items = spread(lambda side: _draw_inputs(*side), sides)
            users = _solve(ratings, items, mean, penalty, noise)
            items = _solve(ratings.transposed, users, *for_items)
            variance = _draw_variance(sample, users, items, rng)
            if epoch >= skipped:
                drawn: list[Reals] = [users, items, mean, penalty]
                sums = [total + part for total, part in zip(sums, drawn, strict=True)]
        means = [total / (s.epochs - skipped) for total in sums]
        mean_users, self.item_vectors, self.prior_mean, self.prior_penalty = means
        self._restore_scale(mean_users)

    def adopt(self, newcomers: Ratings) -> None:
        prior = self.prior_mean, self.prior_penalty
        self._restore_scale(_solve(self._standardized(newcomers), self.item_vectors, *prior))

    def _standardized(self, ratings: Ratings) -> Ratings:
        return ratings.with_values((ratings.values - self.train.mean) / self.train.deviation)

    def _restore_scale(self, users: Reals) -> None:
        """Also center the vectors, so that zeros are right for whoever has no ratings."""
        typical_user, typical_item = self.prior_mean, self.item_vectors.mean(axis=0)
        p, q = users - typical_user, self.item_vectors - typical_item
        p[self.cold_users] = q[self.cold_items] = 0
        deviation = self.train.deviation
        shift = typical_user[:-1] @ typical_item[:-1] + typical_user[-1] + typical_item[-1]
        self.biases = Biases(
            self.train.mean + deviation * float(shift),
            deviation * (p[:, -1] + p[:, :-1] @ typical_item[:-1]),
            deviation * (q[:, -1] + q[:, :-1] @ typical_user[:-1]),
        )
        self.user_factors, self.item_factors = (
            (math.sqrt(deviation) * side[:, :-1]).astype(np.float32) for side in (p, q)
        )


def _solve(
    ratings: Ratings, others: Reals, mean: Floats, penalty: Floats, noise: Singles | None = None
) -> Singles:
    """One side's vectors given the other's: their posterior mean, or with `noise` a draw."""
    features, biases = with_intercept(others[:, :-1]), others[:, -1]
    return solve_ridge(
        ratings, features, penalty, item_offsets=biases, prior_mean=mean, noise=noise
    )


def _draw_inputs(
    vectors: Singles, variance: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Singles]:
    """The vectors' prior mean, their precision times `variance`, and noise for their next draw."""
    count, size = vectors.shape
    center = vectors.mean(axis=0, dtype=np.float64)
    shrunk = count / (count + PRIOR_VECTORS)
    scatter = PRIOR_SCATTER * np.eye(size) + vectors.T @ vectors
    scatter -= count * shrunk * np.outer(center, center)
    # Bartlett's decomposition of a Wishart draw with count + size degrees of freedom.
    triangle = np.tril(rng.standard_normal((size, size)), -1)
    np.fill_diagonal(triangle, np.sqrt(rng.chisquare(count + size - np.arange(size))))
    root = np.linalg.solve(np.linalg.cholesky(scatter).T, triangle)
    wobble = np.linalg.solve(root.T, rng.standard_normal(size)) / math.sqrt(count + PRIOR_VECTORS)
    noise = rng.standard_normal(vectors.shape, dtype=np.float32) * np.float32(math.sqrt(variance))
    return shrunk * center + wobble, variance * root @ root.T, noise


def _draw_variance(
    ratings: Ratings, users: Singles, items: Singles, rng: np.random.Generator
) -> float:
    """Draw the noise's variance, under a prior that counts as one error of size 1."""
    errors = users[:, -1].take(ratings.users) + items[:, -1].take(ratings.items) - ratings.values
    add_products(errors, ratings.users, ratings.items, users[:, :-1], items[:, :-1])
    return float((1 + errors @ errors) / rng.chisquare(1 + len(errors)))
