"""Matrix factorization with biases, by stochastic gradient descent (Koren et al. 2009)."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recbench.core.arrays import Singles, bands, offsets, padded_zeros
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.kernels import loops
from recbench.models import settings
from recbench.models.biases import Biases
from recbench.models.factors import FactorModel
from recbench.models.ridge import solve_ridge, with_intercept
from recbench.models.settings import BiasPenalty, Epochs, Factors, Penalty, Rate, Start, given_or

RATING = np.dtype([("user", np.int32), ("item", np.int32), ("value", np.float32)])
RATINGS_PER_TILE = 12_000
MAX_SIDE = 32


class BiasedMF(FactorModel):
    """Mean + user bias + item bias + p·q, all learned together by SGD: Surprise's SVD.

    With e the error, each rating makes p += a (e q - λ p), q likewise, and b += a (e - λ b).
    """

    name = "biased-mf"

    class Settings(settings.Settings):
        factors: Factors = 96
        epochs: Epochs = 30
        learning_rate: Rate = None
        regularization: Penalty = None
        bias_regularization: BiasPenalty = None
        decay: float = Field(
            default=1, gt=0, le=1, description="What the rate is multiplied by after each epoch"
        )
        init: Start = None

    settings: Settings

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        s = self.settings
        # Factors grow with the root of the ratings' spread, and biases with the spread itself.
        rate = given_or(s.learning_rate, 0.012 / train.deviation)
        bias_rate = given_or(s.learning_rate, 0.01)
        reach = given_or(s.init, 0.01 * math.sqrt(train.deviation))
        penalty, bias_penalty = self._penalties
        sides = zip((train.n_users, train.n_items), rng.spawn(2), strict=True)
        p, q = spread(lambda side: self._start(*side, reach), sides)
        biases = np.zeros(train.n_users, np.float32), np.zeros(train.n_items, np.float32)
        tiles = Tiles(train, rng)

        def descend(pace: float, tile: NDArray[np.void]) -> None:
            steps = pace * rate, penalty, pace * bias_rate, bias_penalty
            loops.sgd_tile(tile, p, q, *biases, *steps)

        for epoch in range(s.epochs):
            for apart in tiles.rounds(rng):
                spread(partial(descend, s.decay**epoch), apart)
            if not np.isfinite(biases[1]).all():
                break
        if not all(np.isfinite(learned).all() for learned in (p, q, *biases)):
            raise self.diverged(f"Try a learning_rate below {rate:g}.")
        self.biases = Biases(train.mean, biases[0].astype(float), biases[1].astype(float))
        self.user_factors, self.item_factors = p[:, : s.factors].copy(), q[:, : s.factors].copy()

    def _start(self, count: int, rng: np.random.Generator, deviation: float) -> Singles:
        factors = padded_zeros(count, self.settings.factors)
        drawn = rng.standard_normal((count, self.settings.factors), dtype=np.float32)
        np.multiply(drawn, np.float32(deviation), out=factors[:, : self.settings.factors])
        return factors

    def adopt(self, newcomers: Ratings) -> None:
        penalty, bias_penalty = self._penalties
        solved = solve_ridge(
            newcomers,
            with_intercept(self.item_factors),
            np.append(np.full(self.settings.factors, penalty), bias_penalty),
            item_offsets=self.biases.mean + self.biases.items,
            weights=newcomers.user_counts,
        )
        self.biases = Biases(self.biases.mean, solved[:, -1].astype(float), self.biases.items)
        self.user_factors = solved[:, :-1].copy()

    @property
    def _penalties(self) -> tuple[float, float]:
        given = self.settings.regularization
        return given_or(given, 0.04 * self.train.deviation), given_or(
            self.settings.bias_regularization, given_or(given, 0.05)
        )


class Tiles:
    """The shuffled ratings in a square grid, whose side depends on their number alone.

    The tiles of a diagonal share no user and no item, so threads can run them in any order.
    """

    def __init__(self, train: Ratings, rng: np.random.Generator) -> None:
        self.side = side = max(
            1, min(MAX_SIDE, math.isqrt(len(train) // RATINGS_PER_TILE) // 2 * 2)
        )
        column_of = bands(train.item_counts, side)
        row_starts = train.starts[np.searchsorted(bands(train.user_counts, side), range(side + 1))]
        dice = rng.integers(2**32, size=len(train), dtype=np.uint32)

        def deal(row: int) -> list[NDArray[np.void]]:
            span = slice(row_starts[row], row_starts[row + 1])
            ratings = train.users[span], train.items[span], train.values[span]
            starts = offsets(np.bincount(column_of.take(ratings[1]), minlength=side))
            tiled = np.empty(starts[-1], dtype=RATING)
            loops.shuffle_into_tiles(*ratings, train.mean, column_of, starts, dice[span], tiled)
            return np.split(tiled, starts[1:-1])

        self._grid = spread(deal, range(side))

    def rounds(self, rng: np.random.Generator) -> Iterator[list[NDArray[np.void]]]:
        """One epoch: every diagonal, in random order."""
        for shift in rng.permutation(self.side).tolist():
            yield [row[(place + shift) % self.side] for place, row in enumerate(self._grid)]
