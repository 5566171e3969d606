"""What is particular to single neighbor models."""

import numpy as np
import pytest
import twins
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from support import all_scores, from_matrix, made_up, to_matrix

import recbench
from recbench import InputError
from recbench.models.neighbors import clusters

DATA = made_up()
GAP = np.nan


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_factor_knn_weights_by_distance(distance):
    model = recbench.FactorKNN(base="als", distance=distance, k=5).fit(DATA)
    nearness = 1 / (1 + cdist(model.base.user_factors, model.base.user_factors, distance))
    np.fill_diagonal(nearness, GAP)
    expected = twins.knn(to_matrix(DATA), nearness, 5, "raters", "deviation", 4)
    assert_allclose(all_scores(model), expected, atol=1e-7)


def test_clusters_pairs_up_twins_and_fills_an_empty_cell():
    cells = np.array([[5, 4, 1, 2], [1, 2, 5, 4], [5, GAP, 1, 3], [2, 1, 4, 5]])
    model = recbench.Clusters(k=1).fit(from_matrix(np.kron(cells, np.ones((2, 2)))))
    cells[2, 1] = 5  # from the first item cluster, its nearest
    assert_allclose(all_scores(model), np.kron(cells, np.ones((2, 2))))


def test_clusters_states_its_limit(monkeypatch):
    monkeypatch.setattr(clusters, "MAX_SIDE", 50)
    with pytest.raises(InputError, match="at most 50 users and items"):
        recbench.Clusters().fit(DATA)
