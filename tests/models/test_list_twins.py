"""Each list model against its plain twin. `test_builds` runs this file on the other builds too."""

import list_twins as twins
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import all_scores, from_matrix

import recbench
from recbench.algebra import inverse
from recbench.algebra.sparse import SparseMatrix
from recbench.core.arrays import padded_zeros
from recbench.kernels import loops
from recbench.models.embeddings import ials
from recbench.models.embeddings.bpr import TRIPLE


class Case:
    """Ratings from 0 to 4 with no ties, whose preferences are `x`. User 0 and item 0 have none."""

    def __init__(self, users, items, density):
        rng = np.random.default_rng(users)
        ratings = rng.uniform(0, 4, (users, items))
        ratings[rng.random(ratings.shape) > density * rng.uniform(0.3, 1.7, items)] = np.nan
        ratings[0] = ratings[:, 0] = np.nan
        self.data = from_matrix(ratings, scale=(0, 4))
        self.x = np.nan_to_num((ratings - 1) / 3).clip(min=0)
        self.ranks = np.argsort(np.argsort(np.isnan(ratings).sum(axis=0), kind="stable"))


@pytest.fixture(params=[(90, 37, 0.4), (30, 150, 0.2), (200, 190, 0.02)], ids=str, scope="module")
def case(request):
    return Case(*request.param)


def assert_weights(model, case, weights, atol=1e-5):
    assert_allclose(all_scores(model.fit(case.data)), case.x @ weights, atol=atol, rtol=1e-4)
    assert np.abs(case.x @ weights).max() > 100 * atol


@pytest.mark.parametrize("block", [7, 192])
def test_ease(case, block, monkeypatch):
    monkeypatch.setattr(inverse, "BLOCK", block)
    monkeypatch.setattr(inverse, "WIDEST", 2 * block)
    model = recbench.EASE(regularization=3)
    assert_weights(model, case, twins.ease(case.x, 3))
    assert (model.user_inverse is not None) == (len(case.x) == 30)


def test_ease_with_few_users_and_a_tiny_penalty():
    case = Case(60, 300, 0.5)
    assert_weights(recbench.EASE(regularization=0.05), case, twins.ease(case.x, 0.05), atol=5e-4)


@pytest.mark.parametrize("k", [4, 1000])
def test_rp3beta(case, k):
    chosen = {"k": k, "alpha": 0.8, "beta": 0.3}
    assert_weights(recbench.RP3Beta(**chosen), case, twins.rp3beta(case.x, case.ranks, **chosen))


@pytest.mark.parametrize("weighting", ["none", "tf-idf", "bm25"])
@pytest.mark.parametrize(("k", "shrinkage", "asymmetry"), [(4, 2, 0.8), (1000, 0, 0.5)])
def test_list_knn(case, k, shrinkage, asymmetry, weighting):
    chosen = {"k": k, "shrinkage": shrinkage, "asymmetry": asymmetry, "weighting": weighting}
    assert_weights(recbench.ListKNN(**chosen), case, twins.list_knn(case.x, case.ranks, **chosen))


@pytest.mark.parametrize("k", [3, 1000])
def test_slim(case, k):
    chosen = {"k": k, "regularization": 0.03, "l1_share": 0.01}
    model = recbench.SLIM(**chosen, tolerance=1e-6)
    assert_weights(model, case, twins.slim(case.x, case.ranks, **chosen))


@pytest.mark.parametrize(("degree", "flatness", "factors"), [(8, 1.5, 12), (3, 1, 1000)])
def test_graph_filter(case, degree, flatness, factors):
    chosen = {"degree": degree, "flatness": flatness, "factors": factors, "alpha": 0.2, "beta": 0.4}
    weights = twins.graph_filter(case.x, **chosen)
    assert_weights(recbench.GraphFilter(**chosen), case, weights, atol=1e-3)


@pytest.mark.parametrize("factors", [3, 16, 64, 70, 128, 256])
def test_an_epoch_of_ials(case, factors, monkeypatch):
    monkeypatch.setattr(ials, "ROUGH", 1e-5)
    chosen = {"unseen_weight": 0.1, "regularization": 0.02}
    before, after = (recbench.IALS(factors=factors, epochs=n, **chosen) for n in (2, 3))
    start = before.fit(case.data).item_factors[:, :factors].astype(float)
    expected = twins.ials(case.x, start, 1, **chosen)
    assert_allclose(all_scores(after.fit(case.data)), expected, atol=1e-3)
    assert np.abs(all_scores(before) - expected).max() > 0.005


def test_rough_solves_lead_ials_to_the_same_scores(case):
    chosen = {"unseen_weight": 0.1, "regularization": 0.04}
    start = np.random.default_rng(0).normal(size=(case.x.shape[1], 40))
    model = recbench.IALS(factors=40, epochs=100, **chosen).fit(case.data)
    assert_allclose(all_scores(model), twins.ials(case.x, start, 40, **chosen), atol=0.02)


def drawn(x, count):
    matrix, triples = SparseMatrix.of(x.astype(np.float32)), np.empty(count, TRIPLE)
    loops.draw_triples(matrix, matrix.rows, 7, triples)
    return triples


def test_bpr_draws_each_seen_item_with_each_unseen_one_alike():
    x = np.array([[1, 0, 0.5, 0, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 1, 1, 1, 1]])
    triples, counts = drawn(x, 200_000), np.zeros((4, 5, 5))
    np.add.at(counts, (triples["user"], triples["seen"], triples["unseen"]), triples["weight"])
    unseen = (x == 0) * twins.inverse((x == 0).sum(axis=1))[:, None]
    assert_allclose(counts / 200_000, x[:, :, None] * unseen[:, None] / 8, rtol=0.05)


@pytest.mark.parametrize("factors", [5, 40])
def test_bpr_steps(case, factors):
    rng, triples = np.random.default_rng(0), drawn(case.x, 2000)
    users, items = (padded_zeros(count, factors) for count in case.x.shape)
    for side in (users, items):
        side[:, :factors] = rng.normal(0, 0.3, (len(side), factors))
    ours = users, items, np.zeros(len(items), dtype=np.float32)
    expected = [array.astype(float) for array in ours]
    loops.rank_triples(triples, *ours, 0.05, 0.01, True)
    twins.bpr_steps(triples.tolist(), *expected, 0.05, 0.01)
    for found, wanted in zip(ours, expected, strict=True):
        assert_allclose(found, wanted, atol=1e-4)
