"""Matrix factorization by full-batch gradient descent (Santos and Galán, slides 35 to 38)."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import NORMALIZATIONS
from recbench.core.arrays import Floats
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.ridge import fold_in_normalized
from recbench.models.factorization.sparse import as_sparse
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, Factors, Penalty, given_or, space, within


class GradientMF(FactorModel):
    """Descends ½ Σ (r - item mean - p·q)² + ½ λ (Σ ‖p‖² + Σ ‖q‖²) in all values at once."""

    name = "gradient-mf"
    search_space = space(
        factors=[5, 10, 20], epochs=[25, 50, 100, 150, 300], regularization=within(4)
    )
    nests = "epochs"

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

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {"regularization": 12 * self.train.deviation}

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        s, penalty = self.settings, self._setting("regularization")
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
        for _ in range(s.epochs):
            with np.errstate(over="ignore", invalid="ignore"):
                matrix = as_sparse(train, errors)
                pulls = parallel_map(lambda pair: pair[0] @ pair[1], [(matrix, q), (matrix.T, p)])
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
            yield

    def adopt(self, newcomers: Ratings) -> None:
        fold_in_normalized(self, "item-mean", newcomers, self._setting("regularization"))
