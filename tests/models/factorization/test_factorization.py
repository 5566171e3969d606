"""What is particular to single factor models."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import twins
from numpy.testing import assert_allclose
from pytest import approx
from support import all_scores, from_matrix, from_rows, made_up, to_matrix

import recbench
from recbench.core.threads import budget
from recbench.models.factorization import funk_schedule

DATA = made_up()
GAP = np.nan


@pytest.mark.parametrize("shape", [(60, 40), (40, 60), (90, 70)])
@pytest.mark.parametrize("fill", ["zero", "item-mean", "user-mean"])
def test_truncated_svd_equals_the_svd_of_the_filled_matrix(fill, shape):
    data = made_up(users=shape[0], items=shape[1])
    matrix = to_matrix(data)
    fills = {"zero": 0, "item-mean": data.item_means, "user-mean": data.user_means[:, None]}
    u, s, vt = np.linalg.svd(np.where(np.isnan(matrix), fills[fill], matrix))
    model = recbench.TruncatedSVD(factors=4, fill=fill).fit(data)
    assert_allclose(all_scores(model), u[:, :4] * s[:4] @ vt[:4], atol=1e-9)


@pytest.mark.parametrize(("penalty", "power"), [(None, 0), ("per-root", 0.5), ("per-rating", 1)])
def test_als_ends_on_a_ridge_regression_of_each_item(penalty, power):
    model = recbench.ALS(factors=3, regularization=0.5, penalty=penalty).fit(DATA)
    features = np.column_stack([model.user_factors, np.ones(60)])
    column = to_matrix(DATA)[:, 7] - DATA.mean - model.biases.users
    penalties = 0.5 * DATA.item_counts[7] ** power * np.eye(4)
    expected, _ = twins.ridge(column, features, penalties, np.zeros(4))
    assert_allclose([*model.item_factors[7], model.biases.items[7]], expected, atol=1e-4)


def test_gradient_mf_reaches_a_point_where_its_cost_is_flat():
    model = recbench.GradientMF(factors=2, regularization=1, epochs=2000).fit(DATA)
    errors, p, q = (
        np.nan_to_num(all_scores(model) - to_matrix(DATA)),
        model.user_factors,
        model.item_factors,
    )
    assert np.abs(p).max() > 0.5
    assert_allclose(np.vstack([errors @ q + p, errors.T @ p + q]), 0, atol=1e-4)


def test_bayesian_mf_recovers_planted_scores_better_than_the_ratings_show_them():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 100)) + rng.normal(size=100)
    noisy = np.where(rng.random(truth.shape) < 0.4, truth + rng.normal(0, 0.5, truth.shape), GAP)
    model = recbench.BayesianMF(factors=6).fit(from_matrix(noisy, (-20, 20)))
    assert np.sqrt(np.mean((all_scores(model) - truth) ** 2)) < 0.25


def test_the_singular_stop_drops_the_weak_factor():
    settings = {"factors": 8, "epochs": 300, "normalize": "none", "regularization": 0.2}
    whole = recbench.FunkSVD(**settings).fit(DATA)
    singular = np.array([row["singular_value"] for row in whole._factor_log])
    kept = np.argmax(singular < 0.01 * singular[0])
    stopped = recbench.FunkSVD(stop_singular=0.01, **settings).fit(DATA)
    assert [row["kept"] for row in stopped._factor_log] == [True] * kept + [False]
    assert_allclose(stopped.user_factors, whole.user_factors[:, :kept])


def test_dying_factors_never_become_denormal():
    settings = {"factors": 2, "epochs": 2000, "learning_rate": 0.02, "regularization": 5}
    for model in (recbench.FunkSVD(**settings), recbench.BiasedMF(**settings)):
        values = np.abs(model.fit(DATA).user_factors)
        assert values.max() < 1e-12
        assert values.min() ** 2 > np.finfo(values.dtype).tiny


def test_funks_numbers_survive_helpers_who_come_and_go(monkeypatch):
    monkeypatch.setattr(funk_schedule, "RATINGS_PER_STAGE", 50)
    monkeypatch.setattr(funk_schedule, "PATIENCE", 0)
    with recbench.threads(1):
        alone = all_scores(recbench.FunkSVD().fit(DATA))
    with recbench.threads(4):
        assert (all_scores(recbench.FunkSVD().fit(DATA)) == alone).all()


@pytest.mark.parametrize("stop", [{"stop_rmse": 9}, {"stop_gain": 9}])
def test_uv_stops(stop):
    once = all_scores(recbench.UVDecomposition(epochs=1).fit(DATA))
    assert (all_scores(recbench.UVDecomposition(**stop).fit(DATA)) == once).all()


def test_regression_predicts_an_unrated_item_from_its_features():
    ratings = from_matrix([[1, 2, 3, GAP]]).with_item_info(
        range(4), None, 20_200_000 + np.arange(4.0)[:, None]
    )
    assert recbench.Regression(regularization=0).fit(ratings).predict(0, 3) == approx([4], abs=1e-4)


def test_an_interrupted_funk_fit_sends_its_helpers_home(monkeypatch):
    epochs = iter([None] * 5)

    def interrupt():
        if next(epochs, True):
            raise KeyboardInterrupt

    monkeypatch.setattr(funk_schedule, "RATINGS_PER_STAGE", 50)
    monkeypatch.setattr(funk_schedule, "PATIENCE", 10**6)
    monkeypatch.setattr("recbench.models.factorization.funk_svd.checkpoint", interrupt)
    monkeypatch.setattr(budget, "pool", ThreadPoolExecutor(8))
    with recbench.threads(4), pytest.raises(KeyboardInterrupt):
        recbench.FunkSVD().fit(DATA)
    budget.pool.shutdown()
    with recbench.threads(4):
        assert budget.borrow(9) == 3
        budget.give_back(3)


def test_lsi_lists_are_the_plain_reconstructions_even_with_unrated_items():
    train = DATA.select(DATA.items > 0)
    matrix = to_matrix(train)
    u, s, vt = np.linalg.svd(np.nan_to_num(matrix))
    lists = recbench.TruncatedSVD(factors=3, fill="zero").fit(train).recommend(n=3)
    expected = twins.top_lists(matrix, u[:, :3] * s[:3] @ vt[:3], 3, damping=0)
    assert lists.item.astype(int).reshape(60, 3).tolist() == expected


def test_nmf_folds_a_user_in_alike_whoever_was_folded_in_before():
    model = recbench.NMF().fit(made_up(scale=(0, 10)))
    first, second = (from_rows(rows, (0, 10)) for rows in ("a,1,0 a,2,0", "b,1,9 b,2,7"))
    assert model.fold_in(first).fold_in(second).predict("b", 3) == model.fold_in(second).predict(
        "b", 3
    )
