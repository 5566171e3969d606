"""Matrix factorization with biases, by stochastic gradient descent (Koren et al. 2009)."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recbench.contract.biases import Biases
from recbench.core.arrays import bands, offsets
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factorization.sgd import RATING, SGDModel, SGDSettings

RATINGS_PER_TILE = 12_000
MAX_SIDE = 32


class BiasedMF(SGDModel):
    """Mean + user bias + item bias + p·q, all learned together by SGD: Surprise's SVD.

    With e the error, each rating makes p += a (e q - λ p), q likewise, and b += a (e - λ b).
    """

    name = "biased-mf"
    nests = "epochs"
    Settings = SGDSettings

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        s = self.settings
        p, q = self.random_factors([train.n_users, train.n_items], rng)
        user_biases, item_biases = np.zeros(len(p), np.float32), np.zeros(len(q), np.float32)
        tiles = Tiles(train, rng)

        def descend(rule: tuple[float, float, float, float], tile: NDArray[np.void]) -> None:
            loops.sgd_tile(tile, p, q, user_biases, item_biases, *rule)

        self.user_factors, self.item_factors = p[:, : s.factors], q[:, : s.factors]
        for epoch in range(s.epochs):
            for apart in tiles.rounds(rng):
                parallel_map(partial(descend, self.rule(epoch)), apart)
            self.require_finite(item_biases)
            self.biases = Biases(train.mean, user_biases.astype(float), item_biases.astype(float))
            yield
        self.require_finite(p, q, user_biases)
        # Without the rows' padding.
        self.user_factors, self.item_factors = self.user_factors.copy(), self.item_factors.copy()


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
