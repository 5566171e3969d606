"""Matrix factorization by full-batch gradient descent (Santos and Galán, slides 35 to 38)."""

import math

import numpy as np
from pydantic import Field

from recbench.core.arrays import Floats
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.models import settings
from recbench.models.biases import NORMALIZATIONS
from recbench.models.factors import FactorModel, add_products
from recbench.models.ridge import solve_ridge
from recbench.models.settings import Epochs, Factors, Penalty, given_or
from recbench.models.sparse import as_sparse


class GradientMF(FactorModel):
    """Descends ½ Σ (r - item mean - p·q)² + ½ λ (Σ |p|² + Σ |q|²) in all values at once."""

    name = "gradient-mf"

    class Settings(settings.Settings):
        factors: Factors = 10
        epochs: Epochs = 150
        learning_rate: float | None = Field(
            default=None,
            gt=0,
            description="Step size; unset, it grows while the cost falls and halves when not",
        )
        regularization: Penalty = None

    settings: Settings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        s, penalty = self.settings, self._regularization
        self.biases = NORMALIZATIONS["item-mean"].fit(train)
        targets = self.biases.residuals(train).values

        def assess(p: Floats, q: Floats) -> tuple[float, Floats]:
            errors = add_products(-targets, train.users, train.items, p, q)
            return float(errors @ errors + penalty * (np.vdot(p, p) + np.vdot(q, q))) / 2, errors

        reach = 0.1 * math.sqrt(train.deviation)
        p, q = (
            rng.normal(0, reach, (count, s.factors)) for count in (train.n_users, train.n_items)
        )
        rate = given_or(s.learning_rate, 1 / (train.deviation * train.item_counts.max()))
        cost, errors = assess(p, q)
        first_cost = cost
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(s.epochs):
                matrix = as_sparse(train, errors)
                pulls = spread(lambda pair: pair[0] @ pair[1], [(matrix, q), (matrix.T, p)])
                moved = p - rate * (pulls[0] + penalty * p), q - rate * (pulls[1] + penalty * q)
                new_cost, new_errors = assess(*moved)
                accepted = s.learning_rate is not None or new_cost < cost
                if accepted:
                    (p, q), cost, errors = moved, new_cost, new_errors
                if s.learning_rate is None:
                    rate *= 1.1 if accepted else 0.5
                if not cost <= 100 * first_cost:
                    raise self.diverged(f"Try a learning_rate below {rate:g}, or leave it unset.")
        self.user_factors, self.item_factors = p, q

    def adopt(self, newcomers: Ratings) -> None:
        self.biases = NORMALIZATIONS["item-mean"].fold_in(self.biases, newcomers)
        penalty = np.full(self.settings.factors, self._regularization)
        solved = solve_ridge(self.biases.residuals(newcomers), self.item_factors, penalty)
        self.user_factors = solved.astype(np.float64)

    @property
    def _regularization(self) -> float:
        return given_or(self.settings.regularization, 12 * self.train.deviation)
