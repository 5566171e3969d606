"""Bayesian matrix factorization by Gibbs sampling (Salakhutdinov and Mnih 2008)."""

import math

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Reals
from recbench.data.ratings import Ratings
from recbench.models.factorization.gibbs import GibbsSampler, Prior, solve_side
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, Factors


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
        s = self.settings
        sampler = GibbsSampler(self._standardized(train), s.factors, rng)
        skipped = int(s.burn_in * s.epochs)
        user_sum, item_sum = np.zeros(sampler.users.shape), np.zeros(sampler.items.shape)
        mean_sum, penalty_sum = np.zeros(s.factors + 1), np.zeros((s.factors + 1,) * 2)
        for epoch in range(s.epochs):
            user_prior = sampler.sweep()
            if epoch >= skipped:
                user_sum += sampler.users
                item_sum += sampler.items
                mean_sum += user_prior.mean
                penalty_sum += user_prior.penalty
        draws = s.epochs - skipped
        self.item_vectors = item_sum / draws
        self.prior_mean, self.prior_penalty = mean_sum / draws, penalty_sum / draws
        self._restore_scale(user_sum / draws)

    def adopt(self, newcomers: Ratings) -> None:
        prior = Prior(self.prior_mean, self.prior_penalty)
        self._restore_scale(solve_side(self._standardized(newcomers), self.item_vectors, prior))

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
        root = math.sqrt(deviation)
        self.user_factors = (root * p[:, :-1]).astype(np.float32)
        self.item_factors = (root * q[:, :-1]).astype(np.float32)
