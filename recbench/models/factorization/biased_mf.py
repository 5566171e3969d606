"""Matrix factorization with biases, by stochastic gradient descent (Koren et al. 2009)."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Singles, bands, offsets, padded_zeros
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factorization.ridge import solve_with_bias
from recbench.models.factors import FactorModel
from recbench.models.settings import BiasPenalty, Epochs, Factors, Penalty, Rate, Start, given_or

RATING = np.dtype([("user", np.int32), ("item", np.int32), ("value", np.float32)])
RATINGS_PER_TILE = 12_000
MAX_SIDE = 32


class BiasedMF(FactorModel):
    """Mean + user bias + item bias + p·q, all learned together by SGD: Surprise's SVD.

    With e the error, each rating makes p += a (e q - λ p), q likewise, and b += a (e - λ b).
    """

    name = "biased-mf"
    nests = "epochs"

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

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        s = self.settings
        # Factors grow with the root of the ratings' spread, and biases with the spread itself.
        rate = given_or(s.learning_rate, 0.012 / train.deviation)
        bias_rate = given_or(s.learning_rate, 0.01)
        reach = given_or(s.init, 0.01 * math.sqrt(train.deviation))
        penalty, bias_penalty = self._penalties
        sides = zip((train.n_users, train.n_items), rng.spawn(2), strict=True)
        p, q = parallel_map(lambda side: self._start(*side, reach), sides)
        user_biases, item_biases = np.zeros(len(p), np.float32), np.zeros(len(q), np.float32)
        tiles = Tiles(train, rng)

        def descend(pace: float, tile: NDArray[np.void]) -> None:
            step, bias_step = pace * rate, pace * bias_rate
            loops.sgd_tile(
                tile, p, q, user_biases, item_biases, step, penalty, bias_step, bias_penalty
            )

        self.user_factors, self.item_factors = p[:, : s.factors], q[:, : s.factors]
        for epoch in range(s.epochs):
            for apart in tiles.rounds(rng):
                parallel_map(partial(descend, s.decay**epoch), apart)
            if not np.isfinite(item_biases).all():
                break
            self.biases = Biases(train.mean, user_biases.astype(float), item_biases.astype(float))
            yield
        if not all(np.isfinite(learned).all() for learned in (p, q, user_biases, item_biases)):
            raise self.diverged(f"Try a learning_rate below {rate:g}.")
        # Without the rows' padding.
        self.user_factors, self.item_factors = self.user_factors.copy(), self.item_factors.copy()

    def _start(self, count: int, rng: np.random.Generator, deviation: float) -> Singles:
        factors = padded_zeros(count, self.settings.factors)
        drawn = rng.standard_normal((count, self.settings.factors), dtype=np.float32)
        np.multiply(drawn, np.float32(deviation), out=factors[:, : self.settings.factors])
        return factors

    def adopt(self, newcomers: Ratings) -> None:
        mean, items = self.biases.mean, self.biases.items
        options: dict[str, Any] = {"item_offsets": mean + items, "weights": newcomers.user_counts}
        factors, users = solve_with_bias(newcomers, self.item_factors, *self._penalties, **options)
        self.user_factors, self.biases = factors, Biases(mean, users, items)

    @property
    def _penalties(self) -> tuple[float, float]:
        """λ for the factors, and for the biases."""
        s = self.settings
        for_factors = given_or(s.regularization, 0.04 * self.train.deviation)
        return for_factors, given_or(s.bias_regularization, given_or(s.regularization, 0.05))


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
            users, items, values = train.users[span], train.items[span], train.values[span]
            starts = offsets(np.bincount(column_of.take(items), minlength=side))
            tiled = np.empty(starts[-1], dtype=RATING)
            loops.shuffle_into_tiles(
                users, items, values, train.mean, column_of, starts, dice[span], tiled
            )
            return np.split(tiled, starts[1:-1])

        self._grid = parallel_map(deal, range(side))

    def rounds(self, rng: np.random.Generator) -> Iterator[list[NDArray[np.void]]]:
        """One epoch: every diagonal, in random order."""
        for shift in rng.permutation(self.side).tolist():
            yield [row[(place + shift) % self.side] for place, row in enumerate(self._grid)]
