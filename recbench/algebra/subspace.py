"""Polynomials of R'R and its top eigenvectors, for a sparse R with no singular value above 1."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.algebra.tall import gram, times
from recbench.core.arrays import Floats, Singles, slices
from recbench.core.threads import parallel_map

COLUMNS_AT_ONCE = 64
ROUNDS, HIGHEST_DEGREE = 6, 8
POWER_STEPS = 1
MOST_GROWTH = 1e4
"""One direction may outgrow another so far in a round before single precision loses it."""
NEGLIGIBLE = 1e-6


def chebyshev_terms(matrix: SparseMatrix, block: Singles, reach: float = 1) -> Iterator[Singles]:
    """T_k(I - 2 R'R / reach) x block, for k = 0, 1, 2 and so on."""

    def step(term: Singles, factor: int) -> Singles:
        moved = matrix.transposed @ (matrix @ term)
        moved *= -2 / reach
        moved += term
        moved *= factor
        return moved

    yield block
    before, term = block, step(block, 1)
    while True:
        yield term
        following = step(term, 2)
        following -= before
        before, term = term, following


def top_directions(matrix: SparseMatrix, count: int, rng: np.random.Generator) -> Singles:
    """R's top right singular vectors as columns: `count` of them, or as many as there are.

    Each round multiplies a slightly larger basis by a Chebyshev polynomial that is small below
    the basis's own lowest eigenvalue and steep above it (Zhou and Saad 2007).
    """
    size = min(count + count // 4 + 16, matrix.height, matrix.width)
    start = matrix.transposed @ rng.standard_normal((matrix.height, size), dtype=np.float32)
    eigenvalues, basis = _best_within(matrix, start)
    for _ in range(ROUNDS if len(eigenvalues) else 0):
        reach = min(float(eigenvalues[-1]), 0.99)
        degree = int(
            np.clip(np.arccosh(MOST_GROWTH) / np.arccosh(2 / reach - 1), 1, HIGHEST_DEGREE)
        )
        # With no more directions than the basis holds, there is nothing to suppress.
        if len(eigenvalues) < size or size == min(matrix.height, matrix.width):
            break
        amplify = partial(_amplify, matrix, basis, reach, degree)
        parallel_map(amplify, slices(basis.shape[1], COLUMNS_AT_ONCE))
        eigenvalues, basis = _best_within(matrix, basis)
    return basis[:, :count].copy()


def rough_directions(matrix: SparseMatrix, count: int, rng: np.random.Generator) -> Singles:
    """At most `count` orthonormal columns that hold most of what any matrix's top ones do."""
    size = min(count, matrix.height, matrix.width)
    basis = matrix.transposed @ rng.standard_normal((matrix.height, size), dtype=np.float32)
    for _ in range(POWER_STEPS):
        basis = matrix.transposed @ (matrix @ _best_within(matrix, basis)[1])
    return _best_within(matrix, basis)[1]


def _amplify(matrix: SparseMatrix, basis: Singles, reach: float, degree: int, part: slice) -> None:
    terms = chebyshev_terms(matrix, basis[:, part].copy(), reach)
    basis[:, part] = next(islice(terms, degree, None))


def _best_within(matrix: SparseMatrix, basis: Singles) -> tuple[Floats, Singles]:
    """The falling eigenvalues and the eigenvectors of R'R within the span of some columns."""
    sizes, axes = np.linalg.eigh(gram(basis, np.float64))
    real = sizes > NEGLIGIBLE**2 * sizes.max(initial=0)
    whiten = axes[:, real] / np.sqrt(sizes[real])
    eigenvalues, turns = np.linalg.eigh(whiten.T @ gram(matrix @ basis, np.float64) @ whiten)
    falling = np.flatnonzero(eigenvalues > NEGLIGIBLE)[::-1]
    return eigenvalues[falling], times(basis, whiten @ turns[:, falling])
