"""Alternating least squares for implicit feedback."""

from collections.abc import Iterator, Mapping

import numpy as np
from pydantic import Field

from recbench.algebra.sparse import SparseMatrix
from recbench.algebra.tall import gram, times
from recbench.contract import settings
from recbench.core.arrays import Floats, Indices, Singles, blocks, padded_zeros
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.kernels import loops
from recbench.models.embeddings.base import EmbeddingModel
from recbench.models.settings import Epochs, Factors, Weight, space, within

KEPT_ABOVE = 0.42
"""The default penalty, as a share of the singular values that chance would give."""
ROUGH, EXACT = 0.25, 1e-4
"""The share of its residual that a solve may leave: within an epoch, and to serve a user."""
MOST_STEPS = 200
PRODUCTS_PER_PIECE = 2**22


class IALS(EmbeddingModel):
    """Factors that give seen pairs 1 and all pairs 0 (Hu et al. 2008; Rendle et al. 2021).

    It minimizes Σ_seen c (w·h - 1)² + a Σ_all (w·h)² + λ Σ (d + a n) ‖v‖², where c is a pair's
    preference and a the `unseen_weight`. The last sum is over the vectors v of users and items,
    each with its d seen pairs of n.
    """

    name = "ials"
    search_space = space(
        factors=[32, 64, 128, 256],
        epochs=[3, 6, 12],
        unseen_weight=within(3),
        regularization=within(1.6),
    )

    class Settings(settings.Settings):
        factors: Factors = 128
        epochs: Epochs = 12
        unseen_weight: Weight = Field(
            default=None, description="The weight of every pair; unset, it suits the data"
        )
        regularization: Weight = Field(
            default=None, description="The penalty λ; unset, it suits the data"
        )

    settings: Settings
    unseen_weight: float
    regularization: float
    squares: Floats
    """The item factors are turned so that H'H is diagonal, and this is its diagonal."""

    @property
    def nests(self) -> str | None:
        return "epochs"

    @property
    def suited_settings(self) -> Mapping[str, float]:
        """A direction in the data is kept if its singular value passes the typical penalty."""
        liked = self.preferences
        cells = liked.height * liked.width
        density = max(1.0, float(liked.row_sums().sum())) / cells
        weight = self.settings.unseen_weight or density**0.5
        typical = (len(liked.values) / cells + weight) * cells**0.5
        return {"unseen_weight": weight, "regularization": KEPT_ABOVE * self.noise / typical}

    def iterate(self, train: Interactions, rng: np.random.Generator) -> Iterator[None]:
        by_user, size = self.preferences, self.settings.factors
        self.unseen_weight = self._setting("unseen_weight")
        self.regularization = self._setting("regularization")
        users, items = padded_zeros(train.n_users, size), padded_zeros(train.n_items, size)
        items[:, :size] = rng.standard_normal((train.n_items, size), np.float32) * 0.1 / size**0.5
        squares, items, users = _turned(items, users, size)
        for _ in range(self.settings.epochs):
            self._improve(users, by_user, items, squares, ROUGH)
            squares, users, items = _turned(users, items, size)
            self._improve(items, by_user.transposed, users, squares, ROUGH)
            squares, items, users = _turned(items, users, size)
            self.item_factors, self.squares = items, squares
            self.forget_earlier_epochs()
            yield

    def user_vectors(self, users: Indices) -> Singles:
        """Solved when they are asked for, so a newcomer is served exactly as a known user is."""
        vectors = padded_zeros(len(users), self.settings.factors)
        self._improve(vectors, self.preferences[users], self.item_factors, self.squares, EXACT)
        return vectors

    def parts(self, user: int, item: int) -> list[Row]:
        """The user's vector is A⁻¹ Σ c h over their items, so each of them has its share."""
        liked = self.preferences[user : user + 1]
        seen = self.item_factors[liked.columns].astype(np.float64)
        diagonal = self.unseen_weight * self.squares + self._penalties(liked)
        system = (seen.T * liked.values) @ seen + np.diag(diagonal)
        weights = seen @ np.linalg.solve(system, self.item_factors[item])
        return self.history_parts(liked, weights)

    def _improve(
        self,
        vectors: Singles,
        rows: SparseMatrix,
        others: Singles,
        squares: Floats,
        tolerance: float,
    ) -> None:
        """Move each row's vector toward the best that it can be, given the other side's."""
        shared, spread = (
            (squares * factor).astype(np.float32)
            for factor in (self.unseen_weight, 1 / len(others))
        )
        penalties, width = self._penalties(rows).astype(np.float32), others.shape[1]

        def solve(part: slice) -> None:
            system = rows[part], others, shared, penalties[part], spread
            scratch = padded_zeros(5, width)
            loops.solve_conjugate(*system, MOST_STEPS, tolerance, scratch, vectors[part])

        work = rows.starts + 4 * np.arange(len(rows.starts))
        parallel_map(solve, blocks(work, max(1, PRODUCTS_PER_PIECE // width)))

    def _penalties(self, rows: SparseMatrix) -> Floats:
        return self.regularization * (rows.counts + self.unseen_weight * rows.width)


def _turned(fixed: Singles, moving: Singles, size: int) -> tuple[Floats, Singles, Singles]:
    """Turn both sides alike, so that the Gram matrix of the fixed one is a diagonal, given first.

    No score changes, and the sum over all pairs then costs a row next to nothing.
    """
    squares, turn = np.zeros(fixed.shape[1]), np.eye(fixed.shape[1])
    squares[:size], turn[:size, :size] = np.linalg.eigh(gram(fixed)[:size, :size])
    return squares.clip(min=0), times(fixed, turn), times(moving, turn)
