"""Models of what the vectors leave unexplained in ratings of deviation 1."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from recbench.core.arrays import Floats, Reals, Singles
from recbench.data.ratings import Ratings
from recbench.kernels.arguments import SparseRows
from recbench.models.factor_scorer import add_products

FIRST_VARIANCE = 0.7
NOISE_SAMPLE = 100_000
"""About how many ratings estimate the noise in a sweep."""


@dataclass(frozen=True)
class Targets:
    """What one side's vectors are fitted to. The model of errors changes both in place."""

    rows: SparseRows
    weights: Floats
    """A rating's precision is its user's weight times its item's, over the variance."""

    @classmethod
    def of(cls, ratings: Ratings, train: Ratings) -> Targets:
        standardized = (ratings.values - train.mean) / train.deviation
        return cls(ratings.rows._replace(values=standardized), np.ones(ratings.n_users))


class Errors(ABC):
    """The part of a chain that is not vectors or their priors."""

    def __init__(self, train: Ratings, rng: np.random.Generator) -> None:
        self.users, self.items = Targets.of(train, train), Targets.of(train.by_item, train)
        self.variance = FIRST_VARIANCE
        self._train, self._rng = train, rng

    @abstractmethod
    def draw(self, users: Singles, items: Singles, *, averaged: bool) -> None:
        """Given these vectors. `averaged` is whether the sweep is past the burn-in."""

    def _draw_variance(self, squares: float, count: int) -> None:
        """Under a prior that counts as one error of size 1."""
        self.variance = (1 + squares) / self._rng.chisquare(1 + count)


class EqualErrors(Errors):
    """Independent errors of one variance."""

    def __init__(self, train: Ratings, rng: np.random.Generator) -> None:
        super().__init__(train, rng)
        self._sample = np.sort(rng.choice(len(train), min(len(train), NOISE_SAMPLE), replace=False))

    def draw(self, users: Singles, items: Singles, *, averaged: bool) -> None:
        train, some = self._train, self._sample
        pairs = train.users[some], train.items[some]
        errors = add_products(self.users.rows.values[some], *pairs, *negated_sides(users, items))
        self._draw_variance(float(errors @ errors), len(errors))


def negated_sides(users: Reals, items: Reals) -> tuple[Singles, Singles]:
    """Two matrices whose rows' products are the predictions with their signs changed."""
    left = np.insert(-users, users.shape[1], -1, axis=1)
    right = np.insert(items, items.shape[1] - 1, 1, axis=1)
    return left.astype(np.float32, copy=False), right.astype(np.float32, copy=False)
