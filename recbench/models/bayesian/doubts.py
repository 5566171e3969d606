"""How much a vector's uncertainty adds to the variance of a prediction, over that of the noise."""

from typing import NamedTuple

import numpy as np

from recbench.core.arrays import Floats, Offsets, Reals
from recbench.models.bayesian.gibbs import Posterior
from recbench.models.factorization.ridge import with_intercept


class DoubtCurve(NamedTuple):
    """How it falls with the ratings, along axes that the prior and a rating leave independent."""

    gains: Floats
    """The precision that one rating adds, where the prior's is 1."""
    costs: Floats
    """What a variance of 1 adds to a prediction's."""
    without_ratings: float
    """What is added where the prior mean is unknown too."""

    @classmethod
    def of(
        cls, own: Posterior, other: Posterior, other_counts: Offsets, variance: float
    ) -> DoubtCurve:
        known, drawn = (_mean_square(v, other_counts) for v in (other.vectors, other.last_draw))
        whiten = np.linalg.inv(np.linalg.cholesky(own.prior.penalty))
        gains, turn = np.linalg.eigh(whiten @ known @ whiten.T)
        # The product of the two sides' uncertainties counts half for each.
        axes, spread = turn.T @ whiten, (known + drawn) / 2
        explained = np.sum(own.prior.coefficients @ spread * own.prior.coefficients)
        costs = np.sum(axes @ spread * axes, axis=1)
        return cls(gains.clip(min=0), costs, float(explained / own.raters / variance))

    def after(self, counts: Floats) -> Floats:
        """For vectors learned from so many ratings, and last, for the index -1, from none."""
        counts = np.append(counts, 0)
        total = np.where(counts > 0, 0, self.without_ratings)
        for gain, cost in zip(self.gains, self.costs, strict=True):
            total += cost / (1 + gain * counts)
        return total


def _mean_square(vectors: Reals, counts: Offsets) -> Floats:
    """Of what these vectors are to the other side's regressions, over all ratings."""
    features = with_intercept(vectors[:, :-1])
    square: Floats = (features.T * (counts / counts.sum())) @ features
    return square
