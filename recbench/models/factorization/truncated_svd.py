"""The SVD of linear algebra, on a matrix whose gaps are filled (Moya 2013, 3 and 4.2)."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse.linalg import LinearOperator, svds

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Floats, Mask
from recbench.core.threads import checkpoint
from recbench.data.ratings import Ratings
from recbench.models.factorization.sparse import as_sparse
from recbench.models.factors import FactorModel
from recbench.models.settings import Factors, space

SMALL = 64


class TruncatedSVD(FactorModel):
    """The best rank-`factors` fit U S V' to the filled matrix. The factors are U√S and V√S."""

    name = "truncated-svd"
    search_space = space(factors=[2, 5, 10, 15, 20, 30, 50, 80])
    nests = "factors"

    class Settings(settings.Settings):
        factors: Factors = 10
        fill: Literal["zero", "item-mean", "user-mean"] = Field(
            default="item-mean", description="What stands in for a missing rating"
        )

    settings: Settings

    @property
    def usual_damping(self) -> float:
        """Zeros already sink the items with few ratings."""
        return 0 if self.settings.fill == "zero" else super().usual_damping

    @property
    def cold_items(self) -> Mask:
        """Among zeros, an unrated item scores 0. A mean rating would put it first in every list."""
        return super().cold_items & (self.settings.fill != "zero")

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        filled, rank = self._filled(train), self.settings.factors
        if max(rank, SMALL) < min(filled.shape) and np.ptp(train.values):
            _, singular, rows = svds(filled, rank, rng=rng)
        else:  # a matrix this thin is cheap to build
            tall, identity = train.n_users > train.n_items, np.eye(min(filled.shape))
            whole = filled @ identity if tall else (filled.T @ identity).T
            _, singular, rows = np.linalg.svd(whole, full_matrices=False)
        strongest = np.argsort(-singular, kind="stable")[:rank]
        strongest = strongest[singular[strongest] > 1e-7 * singular.max()]
        self.singular_values = singular[strongest]
        self.item_factors = np.ascontiguousarray(rows[strongest].T * np.sqrt(self.singular_values))
        self.adopt(train)

    def adopt(self, newcomers: Ratings) -> None:
        """The thesis's eq. 117: filled row x item factors x S⁻¹."""
        self.user_factors = self._filled(newcomers) @ self.item_factors / self.singular_values
        self.biases = Biases(0.0, np.zeros(newcomers.n_users), np.zeros(newcomers.n_items))

    def _filled(self, ratings: Ratings) -> LinearOperator:
        """The filled matrix without building it: the fill has rank one, and the rest is sparse."""
        down, across = np.ones(ratings.n_users), np.zeros(ratings.n_items)
        if self.settings.fill == "item-mean":
            across = self.train.item_means
        elif self.settings.fill == "user-mean":
            down, across = ratings.user_means, across + 1
        rest = as_sparse(ratings, ratings.values - down[ratings.users] * across[ratings.items])

        def times(x: Floats) -> Floats:
            checkpoint()
            return np.asarray(rest @ x + np.multiply.outer(down, across @ x))

        def transposed_times(x: Floats) -> Floats:
            return np.asarray(rest.T @ x + np.multiply.outer(across, down @ x))

        return LinearOperator(
            rest.shape, times, transposed_times, times, np.float64, transposed_times
        )
