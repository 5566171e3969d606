"""What the models that are trained one rating at a time share."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Reals, Singles, padded_zeros
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.models.factorization.ridge import solve_with_bias
from recbench.models.factors import FactorModel
from recbench.models.settings import (
    BiasPenalty,
    Epochs,
    Factors,
    Penalty,
    Rate,
    Start,
    given_or,
    space,
    within,
)

RATING = np.dtype([("user", np.int32), ("item", np.int32), ("value", np.float32)])


class SGDSettings(settings.Settings):
    factors: Factors = 96
    epochs: Epochs = 30
    learning_rate: Rate = None
    regularization: Penalty = None
    bias_regularization: BiasPenalty = None
    decay: float = Field(
        default=1, gt=0, le=1, description="What the rate is multiplied by after each epoch"
    )
    init: Start = None


class SGDModel(FactorModel):
    """Factors grow with the root of the ratings' spread, and biases with the spread itself."""

    search_space = space(
        factors=[16, 32, 96],
        epochs=[5, 10, 15, 20, 30, 45, 60],
        bias_regularization=within(4),
        regularization=within(2.5),
    )
    usual_rate, usual_penalty = 0.012, 0.04
    """For the factors, where the ratings' deviation is 1."""
    settings: SGDSettings

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {
            "learning_rate": self.usual_rate / self.train.deviation,
            "regularization": self.usual_penalty * self.train.deviation,
            "bias_regularization": given_or(self.settings.regularization, 0.05),
        }

    def rule(self, epoch: int) -> tuple[float, float, float, float]:
        """The rate and λ for the factors, then those for the biases."""
        pace = self.settings.decay**epoch
        return (
            pace * self._setting("learning_rate"),
            self._setting("regularization"),
            pace * given_or(self.settings.learning_rate, 0.01),
            self._setting("bias_regularization"),
        )

    def random_factors(self, counts: list[int], rng: np.random.Generator) -> list[Singles]:
        """A padded matrix for each of these numbers of rows."""
        size = self.settings.factors
        reach = given_or(self.settings.init, 0.01 * math.sqrt(self.train.deviation))

        def start(work: tuple[int, np.random.Generator]) -> Singles:
            factors = padded_zeros(work[0], size)
            drawn = work[1].standard_normal((work[0], size), dtype=np.float32)
            np.multiply(drawn, np.float32(reach), out=factors[:, :size])
            return factors

        return parallel_map(start, zip(counts, rng.spawn(len(counts)), strict=True))

    def require_finite(self, *learned: Reals) -> None:
        if not all(np.isfinite(array).all() for array in learned):
            raise self.diverged(f"Try a learning_rate below {self.rule(0)[0]:g}.")

    def adopt(self, newcomers: Ratings) -> None:
        _, penalty, _, bias_penalty = self.rule(0)
        mean, items = self.biases.mean, self.biases.items
        options = {"item_offsets": mean + items, "weights": newcomers.user_counts}
        factors, users = solve_with_bias(
            newcomers, self.item_factors, penalty, bias_penalty, **options
        )
        self.user_factors, self.biases = factors, Biases(mean, users, items)
