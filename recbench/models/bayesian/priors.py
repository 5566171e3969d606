"""The normal distribution from which one side's vectors come, and how it is drawn from them."""

import math
from typing import NamedTuple

import numpy as np

from recbench.algebra.tall import times
from recbench.core.arrays import Floats, Indices, Mask, Reals, Singles

# The Normal-Wishart hyperprior, for ratings of deviation 1: how many vectors its zero mean
# counts as, and the scatter that it adds in each direction.
PRIOR_VECTORS = 2
PRIOR_SCATTER = 3.0
STRENGTHS = np.geomspace(1e-3, 1e4, 100)
"""The values, all equally likely at first, of how much a group of regressors explains."""


class Regressors(NamedTuple):
    """What is known of each user, as columns that are orthonormal and centered over the raters."""

    basis: Singles
    sizes: Floats
    """Each column's sum of squares before it was normalized, over the mean of its group."""
    groups: Indices

    @classmethod
    def none(cls, count: int) -> Regressors:
        return cls(np.zeros((count, 0), np.float32), np.zeros(0), np.zeros(0, np.int32))


class Prior(NamedTuple):
    """A user's vector has the mean `center` + their regressors x `coefficients`."""

    center: Floats
    coefficients: Floats
    penalty: Floats
    """The precision matrix times the variance of the ratings' noise."""

    def means(self, basis: Singles) -> Reals:
        if not len(self.coefficients):
            return self.center
        return times(basis, self.coefficients) + self.center.astype(np.float32)


class PriorSampler:
    """A column's coefficients have the vectors' covariance, times its size and a strength.

    As the columns are orthogonal, the covariance and the strengths can be drawn with the
    coefficients integrated out. Users with no ratings are left out: they would only slow the chain.
    """

    def __init__(self, regressors: Regressors, rated: Mask, rng: np.random.Generator) -> None:
        self.regressors, self._rated, self._rng = regressors, rated, rng
        self._trust = np.full(len(regressors.sizes), 0.5)

    def draw(self, vectors: Singles, variance: float) -> Prior:
        count, size = int(self._rated.sum()), vectors.shape[1]
        if count < len(vectors):
            vectors = vectors * self._rated[:, None]
        mean, shrunk = (
            vectors.sum(axis=0, dtype=np.float64) / count,
            count / (count + PRIOR_VECTORS),
        )
        fitted = (self.regressors.basis.T @ vectors).astype(np.float64)
        scatter = PRIOR_SCATTER * np.eye(size) + vectors.T @ vectors
        scatter -= count * shrunk * np.outer(mean, mean) + (fitted.T * self._trust) @ fitted
        root = self._root_of_wishart(scatter, count + size)
        self._draw_trust(np.square(fitted @ root).sum(axis=1), size)
        wobble = self._rng.standard_normal((1 + len(fitted), size)) @ np.linalg.inv(root)
        return Prior(
            center=shrunk * mean + wobble[0] / math.sqrt(count + PRIOR_VECTORS),
            coefficients=self._trust[:, None] * fitted + np.sqrt(self._trust)[:, None] * wobble[1:],
            penalty=variance * root @ root.T,
        )

    def _root_of_wishart(self, scatter: Floats, freedom: int) -> Floats:
        """R, where RR' is a draw of the precision, by Bartlett's decomposition."""
        triangle = np.tril(self._rng.standard_normal(scatter.shape), -1)
        np.fill_diagonal(triangle, np.sqrt(self._rng.chisquare(freedom - np.arange(len(scatter)))))
        return np.linalg.solve(np.linalg.cholesky(scatter).T, triangle).astype(np.float64)

    def _draw_trust(self, squares: Floats, size: int) -> None:
        """The share of each least-squares coefficient that is kept, from its whitened square."""
        _, sizes, groups = self.regressors
        for group in np.unique(groups):
            columns = groups == group
            spreads = 1 + np.outer(STRENGTHS, sizes[columns])
            log_odds = -0.5 * (size * np.log(spreads) + squares[columns] / spreads).sum(axis=1)
            drawn = np.argmax(log_odds + self._rng.gumbel(size=len(STRENGTHS)))
            self._trust[columns] = 1 - 1 / spreads[drawn]
