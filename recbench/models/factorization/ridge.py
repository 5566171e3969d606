"""The one ridge solver: a regression per user, on features of the items that the user rated."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.biases import NORMALIZATIONS
from recbench.core.arrays import Floats, Reals, Singles, blocks, padded_zeros
from recbench.core.threads import parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.kernels.arguments import SparseRows
from recbench.models.factors import FactorModel

PRODUCTS_PER_PIECE = 2**27
BATCH_BYTES = 24_000
"""Feature rows are gathered into a batch that stays in the first-level cache."""


def solve_ridge(
    rows: SparseRows,
    features: Reals,
    penalty: Reals,
    *,
    item_offsets: Reals | float = 0.0,
    item_weights: Reals | float = 1.0,
    weights: ArrayLike = 1,
    prior_mean: Reals | None = None,
    noise: Singles | None = None,
) -> Singles:
    """For each user, the x of least Σ c (r - offset - f·x)² + (x - prior_mean)' penalty (x - ...).

    `features` is items x size, and c is an item's weight. `penalty` is a matrix or its diagonal,
    and is multiplied by each user's weight. `prior_mean` is one vector, or one per user. Any
    `noise`, users x size of deviation s, is changed in place: x + noise is then a draw from the
    posterior, if the error of a rating of weight 1 has the deviation s.
    """
    size, starts, n_users = features.shape[1], rows.starts, len(rows.starts) - 1
    padded = padded_zeros(len(features), size + 1)
    width = padded.shape[1]
    used = slice(width - 1 - size, width - 1)
    padded[:, -1] = np.sqrt(item_weights)
    np.multiply(features, padded[:, -1:], out=padded[:, used])
    prior = padded_zeros(width, width)
    prior[used, used] = np.diag(penalty) if penalty.ndim == 1 else penalty
    offsets = np.full(len(features), item_offsets, dtype=np.float32)
    scales = np.full(n_users, weights, dtype=np.float32)
    solutions = np.zeros((n_users, size), dtype=np.float32)

    def solve(users: slice) -> None:
        if prior_mean is not None:
            solutions[users] = (
                np.broadcast_to(prior_mean, solutions.shape)[users] @ prior[used, used]
            )
        scratch = padded_zeros(width + 1 + max(32, BATCH_BYTES // (4 * width)), width)
        own = rows._replace(starts=starts[users.start : users.stop + 1])
        answers = solutions[users], None if noise is None else noise[users]
        loops.solve_ridge(own, padded, offsets, prior, scales[users], scratch, *answers)

    work = starts + size * np.arange(len(starts))  # a solve costs as much as `size` ratings
    parallel_map(solve, blocks(work, max(size, PRODUCTS_PER_PIECE // width**2)))
    return solutions


def solve_with_bias(
    ratings: Ratings, features: Reals, penalty: float, bias_penalty: float | None, **options: Any
) -> tuple[Singles, Floats]:
    """`solve_ridge` for each user's coefficients and bias, which stays 0 with no `bias_penalty`."""
    size = features.shape[1]
    penalties = np.full(size, penalty)
    if bias_penalty is not None:
        features, penalties = with_intercept(features), np.append(penalties, bias_penalty)
    solved = solve_ridge(ratings.rows, features, penalties, **options)
    biases = np.zeros(len(solved)) if bias_penalty is None else solved[:, size].astype(float)
    return solved[:, :size].copy(), biases


def fold_in_normalized(
    model: FactorModel, normalize: str, newcomers: Ratings, penalty: float, weights: ArrayLike = 1
) -> None:
    """Give the model's new users their biases, then factors that fit what those leave."""
    model.biases = NORMALIZATIONS[normalize].fold_in(model.biases, newcomers)
    residuals = model.biases.residuals(newcomers)
    factors, _ = solve_with_bias(residuals, model.item_factors, penalty, None, weights=weights)
    model.user_factors = factors.astype(np.float64)


def with_intercept(features: Reals) -> Singles:
    """`features` with a last column of ones, whose coefficient is a bias."""
    return np.concatenate([features, np.ones((len(features), 1))], axis=1, dtype=np.float32)
