"""SVD++: matrix factorization that also learns from which items a user rated (Koren 2008)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.biases import Biases
from recbench.core.arrays import Singles, blocks, offsets, padded_zeros
from recbench.core.threads import checkpoint
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.sgd import RATING, SGDModel, SGDSettings
from recbench.models.settings import Factors

RATINGS_AT_ONCE = 2**21


class SVDpp(SGDModel):
    """`biased-mf`, in which a user's factors are p + Σ y / √n over the n items that they rated.

    Each of a user's ratings also makes y += a (e q / √n - λ y), for all those items.
    """

    name = "svdpp"
    nests = "epochs"
    usual_rate, usual_penalty = 0.008, 0.03

    class Settings(SGDSettings):
        factors: Factors = 32

    def iterate(self, train: Ratings, rng: np.random.Generator) -> Iterator[None]:
        size, sets = self.settings.factors, _sets(train)
        p, q, y = self.random_factors([train.n_users, train.n_items, train.n_items], rng)
        biases = np.zeros(len(p), np.float32), np.zeros(len(q), np.float32)
        ratings, scratch = shuffled_within_users(train, rng), padded_zeros(2, size)
        for epoch in range(self.settings.epochs):
            order = rng.permutation(np.flatnonzero(train.user_counts)).astype(np.int32)
            for part in blocks(offsets(train.user_counts[order]), RATINGS_AT_ONCE):
                checkpoint()
                visits = train.starts, ratings, order[part]
                loops.descend_with_sets(*visits, p, q, y, *biases, *self.rule(epoch), scratch)
            self.require_finite(p, q, y, *biases)
            self.biases = Biases(train.mean, *(side.astype(float) for side in biases))
            self.user_factors, self.item_factors = (p + sets @ y)[:, :size], q[:, :size].copy()
            self.set_factors: Singles = y[:, :size].copy()
            yield

    def adopt(self, newcomers: Ratings) -> None:
        """p is fitted to what the newcomer's set leaves."""
        from_sets = _sets(newcomers) @ self.set_factors
        pairs = newcomers.users, newcomers.items
        left = add_products(newcomers.values.copy(), *pairs, -from_sets, self.item_factors)
        super().adopt(newcomers.with_values(left))
        self.user_factors += from_sets


def _sets(ratings: Ratings) -> SparseMatrix:
    shares = ratings.user_counts.clip(min=1).astype(np.float32) ** -0.5
    return SparseMatrix(ratings.starts, ratings.items, shares[ratings.users], ratings.n_items)


def shuffled_within_users(train: Ratings, rng: np.random.Generator) -> NDArray[np.void]:
    ratings = np.empty(len(train), dtype=RATING)
    dice = rng.integers(2**32, size=len(train), dtype=np.uint32)
    # With users for items and one tile each, the kernel shuffles each user's ratings.
    own = np.arange(train.n_users, dtype=np.int32)
    loops.shuffle_into_tiles(
        train.items, train.users, train.values, train.mean, own, train.starts, dice, ratings
    )
    ratings["item"], ratings["user"] = ratings["user"].copy(), train.users
    return ratings
