"""What the factor models share: they score mean + user bias + item bias + p·q."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from recbench.contract.biases import Biases
from recbench.contract.recommender import By, Nearness, Side
from recbench.contract.scorers import Scorer, Steps
from recbench.core.arrays import Floats, Indices, Mask, Reals
from recbench.core.errors import FitError
from recbench.core.table import Row
from recbench.data.ratings import Ratings
from recbench.models.base import Model
from recbench.models.factor_scorer import FactorScorer
from recbench.models.vectors import cosines, distances, factor_name, factor_parts

HALF_TRUSTED = 50
"""A vector that was learned from so many ratings is half trusted as a neighbor."""


class FactorModel(Model):
    """`learn` sets these three attributes. A step is a number of leading factors."""

    biases: Biases
    user_factors: Reals
    item_factors: Reals

    def memory(self, data: Ratings) -> int:
        factors: int = getattr(self.settings, "factors", 1)
        return super().memory(data) + 32 * (data.n_users + data.n_items) * factors

    def make_scorer(self, steps: Steps) -> Scorer:
        p, q = self.user_factors, self.item_factors
        n_users, n_items = self.served_history.n_users, self.train.n_items
        if p.shape != (n_users, q.shape[1]) or len(q) != n_items:
            raise FitError(f"{self.name} should have a row of factors per user and per item.")
        cold_users, cold_items = self.cold_users, self.cold_items
        return FactorScorer(self.biases, p, q, steps, cold_users, cold_items, self._cold_rule())

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return self._cold_biases.at(users, items)

    def vectors(self, side: Side) -> Reals:
        return self.user_factors if side == "user" else self.item_factors

    def score_vectors(self, side: Side) -> Reals:
        of_users = side == "user"
        factors, cold = (
            (self.user_factors, self.cold_users)
            if of_users
            else (self.item_factors, self.cold_items)
        )
        ones, biases = np.ones(len(factors)), self.biases
        front = [biases.mean + biases.users, ones] if of_users else [ones, biases.items]
        return np.column_stack([*front, factors * ~cold[:, None]]).astype(factors.dtype)

    def forget_users(self) -> None:
        """`adopt` replaces their factors and biases."""

    def nearness(self, side: Side, by: By) -> Nearness:
        if not (vectors := self.vectors(side)).shape[1]:
            return super().nearness(side, by)
        if by == "distance":
            return distances(vectors)
        counts = self.served_history.user_counts if side == "user" else self.train.item_counts
        if not self.biases.items.any():  # then the factors hold the level that all vectors share
            vectors = vectors - vectors[counts > 0].mean(axis=0, dtype=np.float64)
        return cosines(vectors, counts, HALF_TRUSTED)

    def parts(self, user: int, item: int) -> list[Row]:
        cold = self.cold_users[user] or self.cold_items[item]
        biases = self._cold_biases if cold else self.biases
        named = {
            "mean": biases.mean,
            "user bias": biases.users[user],
            "item bias": biases.items[item],
        }
        rows: list[Row] = [{"part": k, "contribution": float(v)} for k, v in named.items()]
        if cold:
            return rows
        return rows + factor_parts(
            self.user_factors[user], self.item_factors[item], self.factor_name
        )

    def factor_name(self, factor: int) -> str:
        return factor_name(factor)

    def diverged(self, advice: str) -> FitError:
        return FitError(f"{self.name} diverged: its values grew without bound. {advice}")

    @property
    def cold_users(self) -> Mask:
        """The users whose factors mean nothing, for want of ratings."""
        return np.equal(self.served_history.user_counts, 0)

    @property
    def cold_items(self) -> Mask:
        return np.equal(self.train.item_counts, 0)

    def _cold_rule(self) -> Callable[[Indices, Indices], Floats] | None:
        """`estimate_unknown` for arrays that broadcast. None if it is just the learned biases."""
        if type(self).estimate_unknown is FactorModel.estimate_unknown:
            return None if self._cold_biases is self.biases else self._cold_biases.at

        def own_rule(users: Indices, items: Indices) -> Floats:
            users, items = np.broadcast_arrays(users, items)
            return np.reshape(self.estimate_unknown(users.ravel(), items.ravel()), users.shape)

        return own_rule

    @cached_property
    def _cold_biases(self) -> Biases:
        """The learned biases if both sides have them. Otherwise the known side's mean rating."""
        if self.biases.users.any() and self.biases.items.any():
            return self.biases
        mean = self.train.mean
        users = np.where(self.served_history.user_counts, self.served_history.user_means - mean, 0)
        return Biases(mean, users, self.train.item_means - mean)
