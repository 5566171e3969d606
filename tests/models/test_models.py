"""What is particular to single models, and to model files."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import twins
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse
from scipy.spatial.distance import cdist
from support import all_scores, from_matrix, from_rows, made_up, to_matrix

import recbench
from recbench import InputError
from recbench.core.threads import budget
from recbench.models import clusters, funk_schedule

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
    singular = np.array([row["singular_value"] for row in whole.history()])
    kept = np.argmax(singular < 0.01 * singular[0])
    stopped = recbench.FunkSVD(stop_singular=0.01, **settings).fit(DATA)
    assert [row["kept"] for row in stopped.history()] == [True] * kept + [False]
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


def test_an_ensemble_averages_those_who_answer():
    members = [recbench.Baseline(), recbench.UserKNN(k=1, neighborhood="fixed")]
    each = [all_scores(member.fit(DATA)) for member in members]
    assert np.isnan(each[1]).any()
    assert_allclose(
        all_scores(recbench.Ensemble(members=members).fit(DATA)), np.nanmean(each, axis=0)
    )
    first, second = recbench.Ensemble(members=["biased-mf"], repeats=2).fit(DATA).members
    assert (first.user_factors != second.user_factors).all()


def test_regression_predicts_an_unrated_item_from_its_features():
    ratings = from_matrix([[1, 2, 3, GAP]]).with_item_info(
        range(4), None, 20_200_000 + np.arange(4.0)[:, None]
    )
    assert recbench.Regression(regularization=0).fit(ratings).predict(0, 3) == approx([4], abs=1e-4)


def test_similar_items_prefers_those_with_twenty_ratings():
    model = recbench.ALS().fit(DATA)
    assert (DATA.item_counts < 20).any()
    nearest = model.similar_items(3, n=25)
    assert (DATA.item_counts[nearest.item.astype(int)] >= 20).all()
    gaps = model.item_factors[nearest.item.astype(int)] - model.item_factors[3]
    assert_allclose(nearest.distance, np.sort(np.linalg.norm(gaps, axis=1)), rtol=1e-5)
    assert len(model.similar_items(3, n=99).item) == 39


def test_ids_are_text_in_and_out():
    model = recbench.Baseline().fit(from_rows("007,a,1 7,a,5 7,b,4 NA,c,3"))
    assert list(model.recommend(["007"], n=1).user) == ["007"]
    assert model.predict(7, "b") == model.predict("7", "b") != model.predict("007", "b")


@pytest.fixture
def saved(tmp_path):
    recbench.ALS().fit(DATA).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:5000], lambda b: b[:9000] + b"??" + b[9002:], lambda b: b"a,b"],
)
def test_a_damaged_model_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match="damaged, or not a model file"):
        recbench.load_model(saved)


def test_a_newer_model_file_is_refused(saved):
    np.savez(saved, outline=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        recbench.load_model(saved)


def test_a_model_file_holds_no_pickle_and_a_failed_save_keeps_it(saved):
    before = saved.read_bytes()
    with zipfile.ZipFile(saved) as archive:
        assert all(
            np.load(archive.open(name), allow_pickle=False) is not None
            for name in archive.namelist()
        )
    model = recbench.load_model(saved)
    model.extra = {1, 2}
    with pytest.raises(InputError, match="a set cannot be saved"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_shape_that_lost_a_bit_is_caught(tmp_path):
    path = tmp_path / "model.npz"
    recbench.BiasedMF().fit(DATA).save(path)
    path.write_bytes(path.read_bytes().replace(b"(60, 96)", b"(20, 96)"))
    with pytest.raises(InputError, match="damaged"):
        recbench.load_model(path)


def test_a_refit_that_fails_leaves_no_model():
    model = recbench.BiasedMF(learning_rate=0.01).fit(DATA)
    with pytest.raises(recbench.FitError):
        model.fit(made_up(users=200, scale=(1, 5000)))
    with pytest.raises(InputError, match="has not been fitted"):
        model.predict(199, 1)


def test_an_interrupted_funk_fit_sends_its_helpers_home(monkeypatch):
    epochs = iter([None] * 5)

    def interrupt():
        if next(epochs, True):
            raise KeyboardInterrupt

    monkeypatch.setattr(funk_schedule, "RATINGS_PER_STAGE", 50)
    monkeypatch.setattr(funk_schedule, "PATIENCE", 10**6)
    monkeypatch.setattr("recbench.models.funk_svd.checkpoint", interrupt)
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


def test_a_known_user_who_is_folded_in_keeps_their_ratings():
    rated, unrated = (np.flatnonzero(np.isnan(to_matrix(DATA)[7]) == gap) for gap in (False, True))
    folded = recbench.ALS().fit(DATA).fold_in(from_rows(f"7,{rated[0]},1.5 7,{unrated[0]},5"))
    assert sorted(folded.recommend(n=99).item.astype(int)) == unrated[1:].tolist()
    assert to_matrix(folded.profiles)[0, rated[0]] == 1.5


def test_predict_names_unknown_ids():
    with pytest.warns(UserWarning, match="1 of 2 pairs have an unknown item: 'x'"):
        recbench.Baseline().fit(DATA).predict(1, [1, "x"])


def test_sparse_matrices_are_saved(saved):
    model = recbench.load_model(saved)
    model.extra = sparse.csc_matrix(np.triu(np.ones((2, 3))))
    model.save(saved)
    loaded = recbench.load_model(saved).extra
    assert (type(loaded), loaded.toarray().tolist()) == (sparse.csc_matrix, [[1, 1, 1], [0, 1, 1]])
