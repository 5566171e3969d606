"""Smoothing a user's history over the graph of users and items."""

from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate
from pydantic import Field

from recbench.algebra.sparse import SparseMatrix
from recbench.algebra.subspace import COLUMNS_AT_ONCE, chebyshev_terms, top_directions
from recbench.contract import settings
from recbench.core.arrays import Floats, Singles
from recbench.data.interactions import Interactions
from recbench.models.item_item.base import ItemToItem
from recbench.models.settings import LARGEST, Factors, between, space

LARGEST_FORMED = 6000


class GraphFilter(ItemToItem):
    """A low-pass filter on the graph (GF-CF, Shen et al. 2021; ChebyCF, Kim et al. 2025).

    With the degrees D, R = D_u^-½ X D_i^-½ and its top right singular vectors V, the weights are
    D_i^-beta [f(I - 2R'R) + alpha VV'] D_i^beta. f is the polynomial of the given `degree` that
    interpolates ½ - ½ sign(t) abs(t)^flatness. Only for a small catalog are they all formed.
    """

    name = "graph-filter"
    search_space = space(
        factors=[32, 64, 128, 256, 512],
        flatness=between(0.8, 3),
        alpha=between(0, 1),
        beta=between(0, 0.6),
    )

    class Settings(settings.Settings):
        degree: int = Field(default=8, ge=1, le=64, description="Degree of the polynomial")
        flatness: float = Field(
            default=1.5, gt=0, le=100, description="Higher treats more of the spectrum alike"
        )
        factors: Factors = 256
        alpha: float = Field(
            default=0.3, ge=0, le=LARGEST, description="Weight of the top singular vectors"
        )
        beta: float = Field(default=0.25, ge=0, le=4, description="Higher favors popular items")

    settings: Settings
    stand_ins = ("graph", "scales", "directions")
    unformed_at_once = COLUMNS_AT_ONCE

    def memory(self, data: Interactions) -> int:
        size = 2 * min(self.settings.factors, data.n_users, data.n_items) + 8 * COLUMNS_AT_ONCE
        weights = 4 * data.n_items**2 * _forms_weights(data)
        return weights + 48 * len(data) + 8 * (data.n_users + data.n_items + 8 * size) * size

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        liked = self.preferences
        by_user, by_item = _degrees(liked), _degrees(liked.transposed)
        self.graph = liked.scale_rows(by_user**-0.5).scale_columns(by_item**-0.5)
        self.scales = (by_item**self.settings.beta).astype(np.float32)
        self.directions = top_directions(self.graph, self.settings.factors, rng)
        self.weights = None
        if _forms_weights(train):
            self.form_weights()

    def spread_unformed(self, rows: SparseMatrix) -> Singles:
        rows = rows.with_values(rows.values / self.scales[rows.columns])
        smooth = self.directions @ (self.settings.alpha * (rows @ self.directions).T)
        terms = chebyshev_terms(self.graph, rows.transposed.dense())
        for coefficient, term in zip(self._series(), terms, strict=False):
            if coefficient:
                smooth += coefficient * term
        scores: Singles = np.multiply(smooth.T, self.scales, order="C")
        return scores

    def _series(self) -> list[float]:
        """The coefficients, up to the last that is not 0. As f - ½ is odd, the even ones are."""

        def response(t: Any) -> Any:
            return 0.5 - 0.5 * np.sign(t) * np.abs(t) ** self.settings.flatness

        series = chebinterpolate(response, self.settings.degree)
        return list(map(float, np.trim_zeros(series.round(10), "b")))


def _forms_weights(data: Interactions) -> bool:
    """Filtering each item once is less work than filtering each user."""
    return data.n_items <= min(data.n_users, LARGEST_FORMED)


def _degrees(matrix: SparseMatrix) -> Floats:
    """Each row's sum, or 1 for an empty row, which nothing is multiplied by."""
    sums = matrix.row_sums()
    return np.where(sums > 0, sums, 1)
