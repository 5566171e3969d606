"""Bayesian personalized ranking."""

from collections.abc import Iterator
from functools import partial
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recbench.algebra.sparse import SparseMatrix
from recbench.contract import settings
from recbench.contract.recommender import Side, fit_property
from recbench.contract.scorers import Scorer, Steps
from recbench.core.arrays import Floats, Indices, Reals, Singles, padded_zeros, slices
from recbench.core.errors import FitError
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.ids import UNKNOWN
from recbench.data.interactions import Interactions
from recbench.kernels import loops
from recbench.models.embeddings.base import EmbeddingModel
from recbench.models.factor_scorer import ProductScorer
from recbench.models.settings import Epochs, Factors, space, within
from recbench.models.vectors import factor_parts

TRIPLE = np.dtype([("user", "i4"), ("seen", "i4"), ("unseen", "i4"), ("weight", "f4")])
TRIPLES_AT_ONCE = 2**19
START = 0.01


class BPR(EmbeddingModel):
    """Learns to put a user's seen item above a random unseen one (Rendle et al. 2009).

    Each step raises c log sigmoid(w·(h_i - h_j) + b_i - b_j) less the penalty λ, for a seen i
    with the preference c and an unseen j. An epoch has as many steps as there are seen pairs.
    """

    name = "bpr"
    search_space = space(
        factors=[32, 64, 128],
        epochs=[25, 50, 100, 200, 400],
        learning_rate=within(3),
        regularization=within(5),
    )

    class Settings(settings.Settings):
        factors: Factors = 64
        epochs: Epochs = 100
        learning_rate: float = Field(default=0.05, gt=0, description="Step size")
        regularization: float = Field(default=0.01, ge=0, description="The penalty λ")

    settings: Settings

    @property
    def nests(self) -> str | None:
        return "epochs"

    def iterate(self, train: Interactions, rng: np.random.Generator) -> Iterator[None]:
        liked, size = self.preferences, self.settings.factors
        self.user_factors = padded_zeros(train.n_users, size)
        self.item_factors = padded_zeros(train.n_items, size)
        self.item_biases = np.zeros(train.n_items, dtype=np.float32)
        self.item_factors[:, :size] = rng.normal(0, START, (train.n_items, size))
        self.fold_in_seed = int(rng.integers(2**63))
        draw = partial(_triples, liked, liked.rows, min(len(liked.values), TRIPLES_AT_ONCE))
        triples = draw(int(rng.integers(2**63)))
        for epoch in range(self.settings.epochs):
            for batch in slices(len(liked.values), TRIPLES_AT_ONCE):
                # Steps follow one another, so a second thread can only draw the next ones.
                learn = partial(self._step, triples[: batch.stop - batch.start], self.user_factors)
                jobs: list[partial[Any]] = [learn, partial(draw, int(rng.integers(2**63)))]
                _, triples = parallel_map(call, jobs)
            if not np.isfinite(self.item_factors.sum()):
                advice = f"Try a learning_rate below {self.settings.learning_rate:g}."
                raise FitError(f"{self.name} diverged: its values grew without bound. {advice}")
            self.epochs_done = epoch + 1
            self.forget_earlier_epochs()
            yield

    def adopt(self, newcomers: Interactions) -> None:
        """Each newcomer takes a fit's steps alone, while the items stand still."""
        liked, epochs = self.preferences, self.epochs_done
        self.user_factors = padded_zeros(newcomers.n_users, self.settings.factors)

        def train(user: slice) -> None:
            own = liked[user]
            for batch in slices(epochs * len(own.values), TRIPLES_AT_ONCE):
                seed = self.fold_in_seed + batch.start
                triples = _triples(own, own.rows, batch.stop - batch.start, seed)
                self._step(triples, self.user_factors[user], learn_items=False)

        parallel_map(train, slices(newcomers.n_users, 1))

    def user_vectors(self, users: Indices) -> Singles:
        return self.user_factors[users]

    def make_scorer(self, steps: Steps) -> Scorer:
        def with_one(users: Indices) -> Singles:
            return np.insert(self.user_vectors(users), 0, 1, axis=1)

        return ProductScorer(with_one, self.item_vectors, self.panels)

    @fit_property
    def item_vectors(self) -> Singles:
        return np.column_stack([self.item_biases, self.item_factors])

    def score_vectors(self, side: Side) -> Reals:
        return np.insert(
            super().score_vectors(side), 0, 1 if side == "user" else self.item_biases, 1
        )

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return np.where(items == UNKNOWN, np.nan, self.item_biases[items].astype(np.float64))

    def parts(self, user: int, item: int) -> list[Row]:
        size, bias = self.settings.factors, float(self.item_biases[item])
        factors = factor_parts(self.user_factors[user, :size], self.item_factors[item, :size])
        return [{"part": "item bias", "contribution": bias}, *factors]

    def _step(self, triples: NDArray[Any], users: Singles, *, learn_items: bool = True) -> None:
        rule = self.settings.learning_rate, self.settings.regularization, learn_items
        loops.rank_triples(triples, users, self.item_factors, self.item_biases, *rule)


def _triples(liked: SparseMatrix, owners: Indices, count: int, seed: int) -> NDArray[Any]:
    loops.draw_triples(liked, owners, seed, triples := np.empty(count, TRIPLE))
    return triples
