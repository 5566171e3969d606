"""Bayesian matrix factorization by Gibbs sampling (Salakhutdinov and Mnih 2008)."""

import math

import numpy as np
from pydantic import Field

from recbench.core.arrays import Floats, Singles
from recbench.datasets.ratings import Ratings
from recbench.models import settings
from recbench.models.biases import Biases
from recbench.models.factors import FactorModel, add_products
from recbench.models.ridge import solve_ridge, with_intercept
from recbench.models.settings import Epochs, Factors

NOISE_SAMPLE = 200_000
"""About how many ratings estimate the noise in a sweep."""


class BayesianMF(FactorModel):
    """Factors and biases averaged over their posterior. Noise and priors are learned too."""

    name = "bayesian-mf"

    class Settings(settings.Settings):
        factors: Factors = 30
        epochs: Epochs = 100
        burn_in: float = Field(
            default=0.1, ge=0, lt=1, description="Share of the sweeps left out of the average"
        )

    settings: Settings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        raise NotImplementedError
