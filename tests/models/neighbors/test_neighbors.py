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


def test_slope_one_on_the_example_of_its_paper():
    """Lemire and Maclachlan's figure 1: 2 + (1.5 - 1)."""
    model = recbench.SlopeOne().fit(from_matrix([[1, 1.5], [2, GAP]]))
    assert_allclose(model.predict(1, 1), 2.5)


def test_co_clustering_follows_its_formula_and_no_user_would_move():
    model = recbench.CoClustering(user_clusters=4, epochs=50).fit(DATA)
    matrix, items = to_matrix(DATA), model.item_clusters
    users = model.user_factors.argmax(axis=1)

    def row(user, cluster):
        members = matrix[users == cluster]
        shifts = [
            np.nanmean(members[:, items == c]) - np.nanmean(matrix[:, items == c]) for c in items
        ]
        return np.nanmean(matrix[user]) - np.nanmean(members) + np.nanmean(matrix, axis=0) + shifts

    assert_allclose(all_scores(model), [row(*each) for each in enumerate(users)], atol=1e-5)
    errors = [[np.nansum((matrix[u] - row(u, c)) ** 2) for c in set(users)] for u in range(60)]
    assert np.mean(np.argmin(errors, axis=1) == users) > 0.9


def test_co_clustering_does_not_pass_off_a_cluster_as_similar_items():
    with pytest.raises(InputError, match="has no similar items"):
        recbench.CoClustering().fit(DATA).similar_items(1)
