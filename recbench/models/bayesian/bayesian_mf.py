"""Bayesian matrix factorization by Gibbs sampling (Salakhutdinov and Mnih 2008)."""

import numpy as np

from recbench.data.ratings import Ratings
from recbench.models.bayesian.base import SampledModel, SamplerSettings
from recbench.models.bayesian.errors import EqualErrors, Targets
from recbench.models.bayesian.gibbs import sample, solve_side
from recbench.models.bayesian.priors import Regressors
from recbench.models.settings import space


class BayesianMF(SampledModel):
    """Factors and biases averaged over their posterior. The noise and priors are learned too."""

    name = "bayesian-mf"
    search_space = space(factors=[10, 30, 62])
    Settings = SamplerSettings
    settings: SamplerSettings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        nothing = Regressors.none(train.n_users), Regressors.none(train.n_items)
        chain = self.settings.factors, self.settings.averaged, rng
        users, items = sample(EqualErrors(train, rng), nothing, *chain)
        self.item_vectors = items.vectors
        self.prior_mean, self.prior_penalty = users.prior.center, users.prior.penalty
        self.restore_scale(users.vectors)

    def adopt(self, newcomers: Ratings) -> None:
        targets, alike = Targets.of(newcomers, self.train), np.ones(self.train.n_items)
        prior = self.prior_mean, self.prior_penalty
        self.restore_scale(solve_side(targets, self.item_vectors, alike, *prior))
