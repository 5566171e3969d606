"""The one scoring path of the factor models: mean + user bias + item bias + p·q."""

from functools import cached_property

import numpy as np

from recbench.core.arrays import Floats, Indices, Mask, Reals, slices
from recbench.core.errors import FitError
from recbench.core.table import Row
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.kernels import loops
from recbench.models.base import Model
from recbench.models.biases import Biases
from recbench.models.ranking import AS_FITTED, Scorer, Steps

PAIRS_PER_PIECE = 2**16
FACTORS_EXPLAINED = 10
WIDEST_TILE = 4096
"""A tile must be tall too, for BLAS to reuse the items' factors."""


def add_products(scores: Floats, users: Indices, items: Indices, p: Reals, q: Reals) -> Floats:
    """Add p·q to each pair's score, in place."""
    p, q = np.ascontiguousarray(p), np.ascontiguousarray(q)
    spread(
        lambda part: loops.add_dot_products(users[part], items[part], p, q, scores[part]),
        slices(len(scores), PAIRS_PER_PIECE),
    )
    return scores


class FactorModel(Model):
    """`learn` sets these three attributes. A step is a number of leading factors."""

    biases: Biases
    user_factors: Reals
    item_factors: Reals

    def memory(self, data: Ratings) -> int:
        factors: int = getattr(self.settings, "factors", 1)
        return super().memory(data) + 32 * (data.n_users + data.n_items) * factors

    def estimate(self, users: Indices, items: Indices) -> Reals:
        scores: Reals = self.estimate_steps(users, items, AS_FITTED)[0]
        return scores

    def estimate_steps(self, users: Indices, items: Indices, steps: Steps) -> Reals:
        sizes = len(self.user_factors), len(self.item_factors), self.user_factors.shape[1]
        if sizes != (self.profiles.n_users, self.train.n_items, self.item_factors.shape[1]):
            raise FitError(f"{self.name} should have a row of factors per user and per item.")
        scores = np.tile(self.biases.at(users, items), (len(steps), 1))
        for row, step in zip(scores, steps, strict=True):
            add_products(
                row, users, items, self.user_factors[:, :step], self.item_factors[:, :step]
            )
        cold = self.cold_users[users] | self.cold_items[items]
        scores[:, cold] = self.estimate_unknown(users[cold], items[cold])
        return scores

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return self._cold_biases.at(users, items)

    def scorer(self, users: Indices, steps: Steps) -> Scorer:
        # Two more factors carry the biases, and two more the answers for cold pairs, so that a
        # tile is one matrix product.
        warm, cold = self.biases, self._cold_biases
        cold_user, cold_item = self.cold_users[users], self.cold_items
        cold_scores = cold.mean + cold.users[users]
        precision = self.item_factors.dtype
        left = np.empty((len(users), 4 + self.user_factors.shape[1]), dtype=precision)
        right = np.empty((len(cold_item), left.shape[1]), dtype=precision)
        left[:, 0], right[:, 0] = np.where(cold_user, cold_scores, warm.mean + warm.users[users]), 1
        left[:, 1], right[:, 1] = cold_scores, 0
        left[:, 2], right[:, 2] = ~cold_user, warm.items
        left[:, 3], right[:, 3] = cold_user, cold.items
        left[:, 4:], right[:, 4:] = self.user_factors[users], self.item_factors
        left[cold_user, 4:] = right[cold_item, 4:] = 0
        right[cold_item, :2] = 0, 1
        right[cold_item, 2] = cold.items[cold_item]

        def score(rows: slice, columns: slice) -> Reals:
            tile = np.empty((len(steps), len(left[rows]), len(right[columns])), dtype=precision)
            for scores, step in zip(tile, steps, strict=True):
                used = slice(step and 4 + step)
                np.matmul(left[rows, used], right[columns, used].T, out=scores)
            return tile

        return score

    def tile_shape(self, n_users: int, cells: int) -> tuple[int, int]:
        width = min(self.train.n_items, WIDEST_TILE)
        return max(1, cells // width), width

    def vectors(self, side: str) -> Reals:
        return self.user_factors if side == "user" else self.item_factors

    def closeness(self, side: str, index: int) -> tuple[str, Floats]:
        vectors = self.vectors(side).astype(np.float64)
        if not vectors.shape[1]:
            return super().closeness(side, index)
        return "distance", np.linalg.norm(vectors - vectors[index], axis=1)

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
        p, q = self.user_factors[user].astype(float), self.item_factors[item].astype(float)
        shown, rest = np.split(np.argsort(-np.abs(p * q), kind="stable"), [FACTORS_EXPLAINED])
        for f in shown:
            values = {"user_value": p[f], "item_value": q[f]}
            rows.append({"part": self.factor_name(f), "contribution": p[f] * q[f], **values})
        others = {"part": f"{len(rest)} smaller ones", "contribution": p[rest] @ q[rest]}
        return [*rows, others] if len(rest) else rows

    def factor_name(self, factor: int) -> str:
        return f"factor {factor + 1}"

    @property
    def cold_users(self) -> Mask:
        """The users whose factors mean nothing, for want of ratings."""
        return np.equal(self.profiles.user_counts, 0)

    @property
    def cold_items(self) -> Mask:
        return np.equal(self.train.item_counts, 0)

    @cached_property
    def _cold_biases(self) -> Biases:
        """The learned biases if both sides have them. Otherwise the known side's mean rating."""
        if self.biases.users.any() and self.biases.items.any():
            return self.biases
        mean = self.train.mean
        users = np.where(self.profiles.user_counts, self.profiles.user_means - mean, 0)
        return Biases(mean, users, self.train.item_means - mean)
