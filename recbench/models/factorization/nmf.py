"""Matrix factorization with no negative factor (Lee and Seung 1999; Luo et al. 2014)."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Singles, blocks, padded_zeros
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, Factors, Penalty, space, within

RATINGS_PER_PIECE = 2**17
USUAL_PENALTY = 0.1
FOLD_IN_EPOCHS = 200


class NMF(FactorModel):
    """p·q by multiplicative updates, of the users and then of the items.

    Each of a user's factors is multiplied by Σ r q / (Σ (p·q) q + n λ p), over their n ratings.
    On a scale that starts below 0, ratings count from its bottom.
    """

    name = "nmf"
    search_space = space(
        factors=[5, 15, 30], epochs=[25, 50, 100, 200, 400], regularization=within(3)
    )
    nests = "epochs"

    class Settings(settings.Settings):
        factors: Factors = 15
        epochs: Epochs = 200
        regularization: Penalty = None

    settings: Settings

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {"regularization": USUAL_PENALTY * self.train.deviation}

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        size, zero = self.settings.factors, min(0, train.scale[0])
        p, q = padded_zeros(train.n_users, size), padded_zeros(train.n_items, size)
        for side in p, q:
            # Updates are slow to undo a start's noise, so there is little.
            side[:, :size] = self._start * rng.uniform(0.7, 1.3, (len(side), size))
        self.biases = Biases(zero, np.zeros(len(p)), np.zeros(len(q)))
        for _ in range(self.settings.epochs):
            self._rescale(p, train, q)
            self._rescale(q, train.by_item, p)
            self.user_factors, self.item_factors = p[:, :size], q[:, :size]
            yield
        self.user_factors, self.item_factors = self.user_factors.copy(), self.item_factors.copy()

    def adopt(self, newcomers: Ratings) -> None:
        size = self.settings.factors
        p, q = padded_zeros(newcomers.n_users, size), padded_zeros(newcomers.n_items, size)
        p[:, :size], q[:, :size] = self._start, self.item_factors
        for _ in range(FOLD_IN_EPOCHS):
            self._rescale(p, newcomers, q)
        self.user_factors = p[:, :size].copy()
        self.biases = Biases(self.biases.mean, np.zeros(len(p)), self.biases.items)

    @property
    def _start(self) -> float:
        """The value that predicts the mean, if all factors have it."""
        return math.sqrt((self.train.mean - min(0, self.train.scale[0])) / self.settings.factors)

    def _rescale(self, factors: Singles, ratings: Ratings, others: Singles) -> None:
        penalty = self._setting("regularization")

        def rescale(users: slice) -> None:
            rows = ratings.rows._replace(starts=ratings.starts[users.start : users.stop + 1])
            scratch = padded_zeros(2, others.shape[1])
            loops.rescale_factors(rows, self.biases.mean, others, penalty, scratch, factors[users])

        parallel_map(rescale, blocks(ratings.starts, RATINGS_PER_PIECE))
