"""Bayesian matrix factorization that also knows who rated what, and when."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from recbench.contract.recommender import Column
from recbench.contract.scorers import AS_FITTED, Scorer, Steps
from recbench.core.arrays import Floats, Indices, Mask, Offsets, Reals
from recbench.core.threads import parallel_map
from recbench.data.ids import UNKNOWN
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.data.transforms import with_unrated_items
from recbench.models.bayesian.base import SampledModel, SamplerSettings
from recbench.models.bayesian.doubts import DoubtCurve
from recbench.models.bayesian.errors import Targets
from recbench.models.bayesian.gibbs import Posterior, sample, solve_side
from recbench.models.bayesian.priors import Regressors
from recbench.models.bayesian.regressors import Design, Expectation
from recbench.models.bayesian.time_biases import Residuals, WithTimes, user_time_biases
from recbench.models.bayesian.time_bins import ITEM_WIDTHS, bin_keys, looked_up
from recbench.models.bayesian.unequal_errors import UnequalErrors
from recbench.models.settings import Factors, space

RATINGS_PER_DIRECTION, FEWEST_DIRECTIONS, MOST_DIRECTIONS = 3000, 100, 300
MOST_REGRESSOR_CELLS = 2**26
FEATURES_AS_RATINGS = 3
"""Without this, damping would give all unrated items one score."""


class BayesianSVDpp(SampledModel):
    """`bayesian-mf` with implicit sets and features in its priors, and biases in time.

    Each user and item also has a noise level of its own. There is nothing to tune.
    """

    name = "bayesian-svdpp"
    search_space = space()

    class Settings(SamplerSettings):
        factors: Factors = 46
        times: bool = Field(default=True, description="Use the ratings' times, if there are any")
        features: bool = Field(default=True, description="Use side features, if there are any")

    settings: Settings

    @property
    def needs(self) -> frozenset[Column]:
        used: dict[Column, bool] = {
            "values": True,
            "times": self.settings.times,
            "user_features": self.settings.features,
        }
        return frozenset(column for column in used if used[column])

    @property
    def scores_by_time(self) -> bool:
        return self.drift_keys is not None

    @property
    def serves_unrated_items(self) -> bool:
        return self.settings.features

    def memory(self, data: Ratings) -> int:
        regressors = 12 * _rank(data) * (data.n_users + data.n_items)
        return super().memory(data) + 64 * len(data) + regressors

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        uses, sides = self.settings.features, (train, train.by_item)
        features = [side.user_info.features if uses else None for side in sides]
        self.has_user_features, self.has_item_features = (each is not None for each in features)
        if self.has_item_features:
            self.train = self.served_history = with_unrated_items(train)
        user_design, item_design = parallel_map(
            lambda side: Design(*side, _rank(train)),
            zip(sides, features, rng.spawn(2), strict=True),
        )
        users, items = self._sample(train, [user_design.regressors, item_design.regressors], rng)
        self.item_vectors, self.item_weights = items.vectors, items.weights
        self.prior_mean, self.prior_penalty = users.prior.center, users.prior.penalty
        self.expectation = user_design.expectation(users.prior, rated=True)._asdict()
        if self.train.n_items > train.n_items:
            self._add_unrated_items(item_design.expectation(items.prior, rated=False))
        self.doubt_curve = DoubtCurve.of(users, items, train.item_counts, self.variance)._asdict()
        item_curve = DoubtCurve.of(items, users, train.user_counts, self.variance)
        self.item_doubts = item_curve.after(self.train.item_counts * self.item_weights)
        self._serve(users.vectors, users.weights)

    def adopt(self, newcomers: Ratings) -> None:
        """The items stand still, so what is doubtful about them counts as noise."""
        expectation = Expectation(**self.expectation)
        means = expectation.by_history(newcomers, self.train)
        means += expectation.by_features(self._features_of(newcomers))
        item_weights = 1 / (1 / self.item_weights + self.item_doubts[:-1])
        given = self.item_vectors, item_weights, means, self.prior_penalty
        targets = Targets.of(newcomers, self.train)
        self._serve(solve_side(targets, *given), targets.weights)
        if self.scores_by_time and newcomers.times is not None:
            targets.rows.values[:] -= self._time_biases(newcomers.pairs) / self.train.deviation
            self._serve(solve_side(targets, *given), targets.weights)

    def make_scorer(self, steps: Steps) -> Scorer:
        scorer = super().make_scorer(steps)
        return WithTimes(scorer, self._time_biases) if self.scores_by_time else scorer

    def estimate_deviation(self, pairs: Pairs) -> Floats:
        users, items = pairs.users, pairs.items
        weights = np.append(self.user_weights, 1)[users] * np.append(self.item_weights, 1)[items]
        variances = self.variance * (
            1 / weights + self.user_doubts[users] + self.item_doubts[items]
        )
        if self.scores_by_time:
            variances += self._user_time_biases(pairs)[1]
        deviations: Floats = self.train.deviation * np.sqrt(variances)
        return deviations

    @property
    def damping_counts(self) -> Offsets:
        return super().damping_counts + FEATURES_AS_RATINGS * self.has_item_features

    @property
    def cold_users(self) -> Mask:
        return super().cold_users & (not self.has_user_features)

    @property
    def cold_items(self) -> Mask:
        return super().cold_items & (not self.has_item_features)

    def _sample(
        self, train: Ratings, regressors: list[Regressors], rng: np.random.Generator
    ) -> tuple[Posterior, Posterior]:
        s = self.settings
        errors = UnequalErrors(train, rng, train.times if s.times else None)
        sides = sample(errors, regressors, s.factors, s.averaged, rng)
        variance, self.bin_variances, self.drift = errors.average.means
        self.variance, self.drift_keys = float(variance), errors.item_keys
        return sides

    def _serve(self, vectors: Reals, weights: Floats) -> None:
        vars(self).pop("_cold_biases", None)  # folding in scores once before its last solve
        self.restore_scale(vectors)
        self.user_weights = weights
        self.user_doubts = DoubtCurve(**self.doubt_curve).after(
            self.served_history.user_counts * weights
        )

    def _add_unrated_items(self, expectation: Expectation) -> None:
        """Those that only a side file names get the vectors that their features suggest."""
        assert self.train.item_info.features is not None
        unrated = expectation.by_features(self.train.item_info.features[len(self.item_vectors) :])
        self.item_vectors = np.vstack([self.item_vectors, unrated])
        self.item_weights = np.append(self.item_weights, np.ones(len(unrated)))
        self.expectation["of_set"] = np.pad(self.expectation["of_set"], ((0, len(unrated)), (0, 0)))

    def _features_of(self, newcomers: Ratings) -> Floats:
        """Those that the model has of them, or else NaN. Their own are on another scale."""
        known = self.train.user_info.features
        if known is None or not self.has_user_features:
            return np.zeros((newcomers.n_users, 0))
        places = self.train.user_ids.find(newcomers.user_ids.labels)
        features = np.full((len(places), known.shape[1]), np.nan)
        features[places != UNKNOWN] = known[places[places != UNKNOWN]]
        return features

    def _time_biases(self, pairs: Pairs) -> Floats:
        biases: Floats = self._user_time_biases(pairs)[0] + self._drift_of(pairs)
        return self.train.deviation * biases

    def _user_time_biases(self, pairs: Pairs) -> Floats:
        timeless = super().make_scorer(AS_FITTED)

        def residuals(own: Ratings, users: Indices) -> Residuals:
            rated = replace(own.pairs, users=users[own.users])
            errors = (own.values - timeless.pairs(rated)[0]) / self.train.deviation
            weights = self.user_weights[rated.users] * self.item_weights[rated.items]
            return Residuals(errors - self._drift_of(rated), weights / self.variance)

        return user_time_biases(self.served_history, residuals, self.bin_variances, pairs)

    def _drift_of(self, pairs: Pairs) -> Floats:
        assert self.drift_keys is not None
        assert pairs.times is not None
        return looked_up(
            self.drift_keys, self.drift, bin_keys(pairs.items, pairs.times, *ITEM_WIDTHS), 0
        )


def _rank(data: Ratings) -> int:
    """How many directions of the implicit sets serve as regressors."""
    wanted = np.clip(len(data) // RATINGS_PER_DIRECTION, FEWEST_DIRECTIONS, MOST_DIRECTIONS)
    return max(1, min(int(wanted), MOST_REGRESSOR_CELLS // max(data.n_users, data.n_items)))
