"""Gibbs sampling of user and item vectors. A vector is some factors, then a bias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recbench.core.arrays import Floats, Reals, Singles
from recbench.core.progress import report_progress
from recbench.core.threads import parallel_map
from recbench.models.bayesian.average import Average
from recbench.models.bayesian.errors import Errors, Targets
from recbench.models.bayesian.priors import Prior, PriorSampler, Regressors
from recbench.models.factorization.ridge import solve_ridge, with_intercept


class Posterior(NamedTuple):
    """The means of what was drawn for one side."""

    vectors: Floats
    weights: Floats
    prior: Prior
    last_draw: Singles
    raters: int
    """How many have ratings."""


class Side:
    """The users of a chain, or its items."""

    def __init__(
        self, targets: Targets, regressors: Regressors, factors: int, rng: np.random.Generator
    ) -> None:
        rated = np.diff(targets.rows.starts) > 0
        self.vectors = 0.1 * rng.standard_normal((len(rated), factors + 1), dtype=np.float32)
        self.targets, self._rng, self._raters = targets, rng, int(rated.sum())
        self._priors, self._average = PriorSampler(regressors, rated, rng), Average()

    def prepare(self, variance: float) -> None:
        """The part of a draw that does not wait for the other side."""
        self._prior = self._priors.draw(self.vectors, variance)
        self._means = self._prior.means(self._priors.regressors.basis)
        self._noise = self._rng.standard_normal(self.vectors.shape, dtype=np.float32)
        self._noise *= np.sqrt(variance / self.targets.weights).astype(np.float32)[:, None]

    def draw(self, other: Side, *, averaged: bool) -> None:
        given = other.vectors, other.targets.weights, self._means, self._prior.penalty
        expected = solve_side(self.targets, *given, self._noise)
        self.vectors = expected + self._noise
        if averaged:  # a draw's mean averages to the same as the draw does, with less noise
            self._average.add(expected, self.targets.weights, *self._prior)

    @property
    def posterior(self) -> Posterior:
        vectors, weights, *prior = self._average.means
        return Posterior(vectors, weights, Prior(*prior), self.vectors, self._raters)


def sample(
    errors: Errors,
    regressors: Sequence[Regressors],
    factors: int,
    sweeps: range,
    rng: np.random.Generator,
) -> tuple[Posterior, Posterior]:
    """The users' and the items' means over these `sweeps`, for ratings of deviation 1."""
    sides = zip((errors.users, errors.items), regressors, rng.spawn(2), strict=True)
    users, items = (Side(targets, known, factors, stream) for targets, known, stream in sides)
    for sweep in range(sweeps.stop):
        parallel_map(lambda side: side.prepare(errors.variance), (users, items))
        users.draw(items, averaged=sweep in sweeps)
        items.draw(users, averaged=sweep in sweeps)
        errors.draw(users.vectors, items.vectors, averaged=sweep in sweeps)
        report_progress((sweep + 1) / sweeps.stop)
    return users.posterior, items.posterior


def solve_side(
    targets: Targets,
    others: Reals,
    other_weights: Floats,
    means: Reals,
    penalty: Floats,
    noise: Singles | None = None,
) -> Singles:
    """The posterior mean of one side's vectors, given the other's. `noise` is `solve_ridge`'s."""
    return solve_ridge(
        targets.rows,
        with_intercept(others[:, :-1]),
        penalty,
        item_offsets=others[:, -1],
        item_weights=other_weights,
        weights=1 / targets.weights,
        prior_mean=means,
        noise=noise,
    )
