"""Sparse products and pruning against dense NumPy, with many ties, and empty rows and columns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from list_twins import top_k
from numpy.testing import assert_allclose, assert_array_equal

from recbench.algebra.panels import Panels
from recbench.algebra.pruning import largest, largest_products
from recbench.algebra.sparse import SparseMatrix, transpose
from recbench.algebra.subspace import top_directions

seeds, sizes = st.integers(0, 2**32 - 1), st.integers(1, 400)


def whole_numbers(rng, *shape):
    kept = rng.random(shape) < rng.choice([0, 0.01, 0.05, 0.3, 1])
    return (rng.integers(1, 4, shape) * kept).astype(np.float32)


@given(seeds, sizes)
def test_products(seed, width):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, 9, 20), whole_numbers(rng, 20, width)
    wider = np.hstack([right, right])
    for form in (right, SparseMatrix.of(right), np.asfortranarray(right), wider[:, width:]):
        assert_array_equal(SparseMatrix.of(left) @ form, left @ right)


def test_a_product_of_unfit_shapes_is_refused():
    with pytest.raises(ValueError, match="3 columns by 2 rows"):
        SparseMatrix.of(np.eye(3, dtype=np.float32)) @ np.eye(2, dtype=np.float32)


@given(seeds, sizes)
def test_rows_sums_and_transposes(seed, width):
    rng = np.random.default_rng(seed)
    dense, rows = whole_numbers(rng, 12, width), rng.integers(12, size=20, dtype=np.int32)
    matrix = SparseMatrix.of(dense)
    assert_array_equal(matrix[rows].dense(), dense[rows])
    assert_array_equal(matrix.row_sums(2), (dense**2).sum(axis=1))
    assert_array_equal(matrix.select(matrix.values > 1).dense(), dense * (dense > 1))
    for turned in (matrix.transposed, transpose([matrix[0:5], matrix[5:6], matrix[6:12]])):
        assert_array_equal(turned.dense(), dense.T)
        assert_array_equal(turned.columns, dense.T.nonzero()[1])


@given(seeds, sizes, st.integers(1, 50))
def test_the_largest_entries(seed, width, k):
    rng = np.random.default_rng(seed)
    dense = whole_numbers(rng, 9, 30), whole_numbers(rng, 30, width), whole_numbers(rng, 9, width)
    left, right, excluded = map(SparseMatrix.of, dense)
    ranks = rng.permutation(width).astype(np.int32)
    assert_array_equal(largest(right, k, ranks).dense(), top_k(dense[1], k, ranks))
    found = largest_products(left, right, k, ranks, excluded)
    assert_array_equal(found.dense(), top_k(dense[0] @ dense[1] * (dense[2] == 0), k, ranks))


@pytest.mark.parametrize("lowest", [0.02, 0.8])
def test_top_directions_of_a_steep_and_a_flat_spectrum(lowest):
    rng = np.random.default_rng(0)
    u, v = (np.linalg.qr(rng.normal(size=(count, 200)))[0] for count in (300, 250))
    matrix = SparseMatrix.of((u * np.geomspace(1, lowest, 200) @ v.T).astype(np.float32))
    found = top_directions(matrix, 20, rng)
    assert_allclose(found @ found.T, v[:, :20] @ v[:, :20].T, atol=1e-3)


@given(seeds, sizes, st.integers(1, 20))
def test_panels(seed, width, height):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, height, 21), whole_numbers(rng, 21, width)
    start = rng.integers(width)
    for columns in (slice(None), slice(start, rng.integers(start, width) + 1, rng.integers(1, 4))):
        assert_array_equal(Panels(right).multiply(left, columns), left @ right[:, columns])
