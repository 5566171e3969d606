"""Nearest neighbors in the space of another model's factors (Moya 2013, 4.1.2)."""

from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from recbench.contract.recommender import Column, Side
from recbench.contract.training import folded_in
from recbench.core.arrays import Indices, Mask, Reals, ratio
from recbench.data.ratings import Ratings
from recbench.kernels.arguments import SparseRows
from recbench.models import registry
from recbench.models.factors import FactorModel
from recbench.models.neighbors.aggregation import NeighborSettings
from recbench.models.neighbors.base import NeighborModel
from recbench.models.neighbors.neighborhoods import SimilaritySource
from recbench.models.settings import NestedModel, space


class FactorKNN(NeighborModel):
    """Neighbors by the distance between factor vectors, weighted by 1 / (1 + distance)."""

    name = "factor-knn"
    search_space = space(k=[10, 20, 40, 80, 160, 320], distance=["cosine", "euclidean"])

    class Settings(NeighborSettings):
        base: NestedModel = Field(
            default={"model": "biased-mf"},
            validate_default=True,
            description="The factor model whose vectors are compared",
        )
        between: Literal["users", "items"] = Field(
            default="users", description="Whose neighbors to find"
        )
        distance: Literal["euclidean", "cosine"] = Field(
            default="cosine", description="The cosine distance is 1 - cosine"
        )

        @field_validator("base")
        @classmethod
        def _has_factors(cls, base: NestedModel) -> NestedModel:
            if not isinstance(registry.build(base), FactorModel) or base["model"] == "baseline":
                raise ValueError(f"{base['model']} has no factors. Try biased-mf.")
            return base

    settings: Settings
    base: FactorModel

    @property
    def side(self) -> Side:
        return "user" if self.settings.between == "users" else "item"

    @property
    def needs(self) -> frozenset[Column]:
        return super().needs | self.base.needs

    def check(self, data: Ratings) -> None:
        registry.build(self.settings.base).check(data)

    def memory(self, data: Ratings) -> int:
        return super().memory(data) + registry.build(self.settings.base).memory(data)

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        base = registry.build(self.settings.base).fit(train, seed=int(rng.integers(2**32)))
        assert isinstance(base, FactorModel)
        self.base = self.served = base

    def adopt(self, newcomers: Ratings) -> None:
        self.served = folded_in(self.base, newcomers)

    def source(self, side: Side, among: Mask | None = None) -> SimilaritySource:
        query = self.served if side == "user" else self.base
        return VectorSimilarities(self.settings.distance, query, self.base, side)


class VectorSimilarities:
    """1 / (1 + distance) between the vectors of two models' users, or items."""

    def __init__(self, distance: str, query: FactorModel, pool: FactorModel, side: Side) -> None:
        self._cosine = distance == "cosine"
        self._query, self._pool = self._vectors(query, side), self._vectors(pool, side)
        self._squares = np.einsum("ij,ij->i", self._pool, self._pool)
        if side == "user":
            self.selves = pool.train.user_ids.find(query.served_history.user_ids.labels)
        else:
            self.selves = np.arange(len(self._pool), dtype=np.int32)
        self.pool_size = len(self._pool)
        self.most_neighbors = np.full(len(self._query), self.pool_size, dtype=np.int64)

    def of(self, users: Indices) -> SparseRows:
        mine = self._query[users]
        products = mine @ self._pool.T
        if self._cosine:
            distances = 1 - products
        else:
            squares = (mine**2).sum(axis=1)[:, None] + self._squares - 2 * products
            distances = np.sqrt(squares.clip(0))
        ends = self.pool_size * np.arange(len(users) + 1)
        everyone = np.tile(np.arange(self.pool_size, dtype=np.int32), len(users))
        return SparseRows(ends, everyone, (1 / (1 + distances)).ravel())

    def _vectors(self, model: FactorModel, side: Side) -> Reals:
        """NaN, which leaves every distance undefined, where there is no direction or no rating."""
        vectors = model.vectors(side).astype(np.float64)
        vectors[model.cold_users if side == "user" else model.cold_items] = np.nan
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        return ratio(vectors, norms) if self._cosine else vectors
