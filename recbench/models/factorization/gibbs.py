"""Gibbs sampling of user and item vectors. A vector is some factors, then a bias."""

import math
from typing import NamedTuple

import numpy as np

from recbench.core.arrays import Floats, Reals, Singles
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.ridge import solve_ridge, with_intercept

# The Normal-Wishart hyperprior, for ratings of deviation 1: how many vectors its zero mean
# counts as, and the scatter that it adds in each direction.
PRIOR_VECTORS = 2
PRIOR_SCATTER = 3.0
NOISE_SAMPLE = 100_000
"""About how many ratings estimate the noise in a sweep."""

FIRST_VARIANCE = 0.7


class Prior(NamedTuple):
    """The normal distribution from which one side's vectors come."""

    mean: Floats
    penalty: Floats
    """The precision matrix times the variance of the ratings' noise."""


class GibbsSampler:
    """The state of a chain on ratings of mean 0 and deviation 1."""

    def __init__(self, ratings: Ratings, factors: int, rng: np.random.Generator) -> None:
        self.users = 0.1 * rng.standard_normal((ratings.n_users, factors + 1), dtype=np.float32)
        self.items = 0.1 * rng.standard_normal((ratings.n_items, factors + 1), dtype=np.float32)
        self._variance = FIRST_VARIANCE
        self._ratings, self._rng = ratings, rng
        self._noise_sample = ratings.select(rng.random(len(ratings)) * len(ratings) < NOISE_SAMPLE)
        self._user_rng, self._item_rng = rng.spawn(2)

    def sweep(self) -> Prior:
        """Draw the priors, the users, the items and the noise in turn. Return the users' prior."""
        sides = [(self.users, self._user_rng), (self.items, self._item_rng)]
        (user_prior, user_noise), (item_prior, item_noise) = parallel_map(self._prepare, sides)
        self.users = solve_side(self._ratings, self.items, user_prior, user_noise)
        self.items = solve_side(self._ratings.by_item, self.users, item_prior, item_noise)
        self._variance = self._draw_variance()
        return user_prior

    def _prepare(self, side: tuple[Singles, np.random.Generator]) -> tuple[Prior, Singles]:
        """One side's prior, and the noise for its next draw."""
        vectors, rng = side
        prior = _draw_prior(vectors, self._variance, rng)
        noise = rng.standard_normal(vectors.shape, dtype=np.float32)
        return prior, noise * np.float32(math.sqrt(self._variance))

    def _draw_variance(self) -> float:
        """The noise's variance, under a prior that counts as one error of size 1."""
        sample, users, items = self._noise_sample, self.users, self.items
        errors = users[:, -1].take(sample.users) + items[:, -1].take(sample.items) - sample.values
        add_products(errors, sample.users, sample.items, users[:, :-1], items[:, :-1])
        return float((1 + errors @ errors) / self._rng.chisquare(1 + len(errors)))


def solve_side(
    ratings: Ratings, others: Reals, prior: Prior, noise: Singles | None = None
) -> Singles:
    """One side's vectors given the other's: their posterior mean, or with `noise` a draw."""
    features, biases = with_intercept(others[:, :-1]), others[:, -1]
    return solve_ridge(
        ratings, features, prior.penalty, item_offsets=biases, prior_mean=prior.mean, noise=noise
    )


def _draw_prior(vectors: Singles, variance: float, rng: np.random.Generator) -> Prior:
    """A draw from the Normal-Wishart posterior, given the vectors."""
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
    return Prior(shrunk * center + wobble, variance * root @ root.T)
