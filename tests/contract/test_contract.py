"""What every model promises. A model in the registry is tested here with no further work."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import all_pairs, all_scores, cut, from_rows, ids_of, made_up, rmse, to_matrix

import recbench
from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.scoring import score_pairs
from recbench.contract.training import fit_by_epoch
from recbench.core.threads import budget
from recbench.data.pairs import Pairs
from recbench.models import registry
from recbench.models.built_in import BUILT_IN
from recbench.models.factors import FactorModel

VARIANTS = [
    {"model": "funk-svd", "normalize": "none", "factors": 3},
    {"model": "als", "biases": False, "penalty": "per-rating"},
    {"model": "item-knn", "neighborhood": "fixed", "k": 3, "fallback": "baseline"},
    {"model": "user-knn", "similarity": "singularities", "binarize": 2},
    {"model": "user-knn", "similarity": "pearson-baseline", "aggregation": "baseline"},
    {"model": "item-knn", "similarity": "pearson-baseline", "aggregation": "z-score"},
    {"model": "bayesian-svdpp", "features": False, "times": False, "factors": 4},
    {"model": "factor-knn", "between": "items", "distance": "euclidean"},
    {"model": "truncated-svd", "fill": "user-mean", "factors": 2},
    {"model": "uv-decomposition", "order": "random", "normalize": "item-user"},
    {"model": "clusters", "rounds": 2},
    {"model": "ensemble", "members": ["als"], "repeats": 2},
    {"model": "ensemble", "members": ["ease", "ials", "user-knn"], "weights": [1, 2, 0.5]},
    {"model": "graph-filter", "factors": 3},
    {"model": "list-knn", "weighting": "bm25", "k": 3},
]
PIECE_SIZES = {
    "algebra.inverse.BLOCK": 8,
    "algebra.pruning.SMALLEST_BAND": 1,
    "algebra.sparse.ENTRIES_PER_BAND": 50,
    "algebra.subspace.COLUMNS_AT_ONCE": 4,
    "algebra.tall.WORK_PER_PIECE": 1,
    "models.embeddings.bpr.TRIPLES_AT_ONCE": 100,
    "models.embeddings.ials.PRODUCTS_PER_PIECE": 1000,
    "contract.top_n.TILE_CELLS": 100,
    "contract.top_n.WIDEST_TILE": 16,
    "models.factor_scorer.PAIRS_PER_PIECE": 300,
    "models.factorization.biased_mf.RATINGS_PER_TILE": 50,
    "models.factorization.funk_schedule.RATINGS_PER_STAGE": 200,
    "models.bayesian.unequal_errors.RATINGS_PER_PIECE": 100,
    "models.factorization.nmf.RATINGS_PER_PIECE": 100,
    "models.factorization.ridge.PRODUCTS_PER_PIECE": 1,
    "models.neighbors.neighborhoods.SIMILARITIES_PER_BLOCK": 1,
}
DESCRIPTIONS = [{"model": name} for name in BUILT_IN] + VARIANTS


@pytest.fixture(params=DESCRIPTIONS, ids=lambda d: "-".join(map(str, d.values())))
def new(request):
    return lambda **settings: registry.build(request.param | settings)


@pytest.fixture(scope="module")
def ratings():
    """User 0 and item 0 are known by id, but have no ratings."""
    whole = made_up()
    return whole.select((whole.users > 0) & (whole.items > 0))


def test_same_seed_same_numbers_with_any_threads(new, ratings, monkeypatch):
    # Pieces this small cut even these few ratings into many, so that a race could show.
    for name, size in PIECE_SIZES.items():
        monkeypatch.setattr(f"recbench.{name}", size)
    borrowed, borrow = [], budget.borrow
    monkeypatch.setattr(budget, "borrow", lambda *n: borrowed.append(got := borrow(*n)) or got)

    def given_by(model):
        return all_scores(model), model.recommend().rows()

    with recbench.threads(1):
        scores, lists = given_by(new().fit(ratings, seed=3))
    with recbench.threads(4):
        threaded = given_by(new(seed=3).fit(ratings))
    assert any(borrowed)
    assert_array_equal(threaded[0], scores)
    assert threaded[1] == lists


def test_a_refit_forgets_the_first_fit(new, ratings):
    model = new().fit(made_up(seed=5, users=20))
    model.recommend()
    assert_array_equal(all_scores(model.fit(ratings)), all_scores(new().fit(ratings)))


def test_row_order_is_irrelevant(new):
    whole = made_up()
    order = np.random.default_rng(0).permutation(len(whole))
    columns = (column[order] for column in (*ids_of(whole), whole.values, whole.times))
    shuffled = recbench.Ratings.from_arrays(*columns, scale=whole.scale)
    shuffled = replace(shuffled, item_info=whole.item_info, user_info=whole.user_info)
    assert_array_equal(all_scores(new().fit(shuffled)), all_scores(new().fit(whole)))


@pytest.mark.parametrize("scale", [(0, 10), (-10, 10), (0, 100)])
def test_learns_on_scales_with_zeros_and_negatives(new, scale):
    train, test = cut(made_up(users=120, items=60, scale=scale))
    model = new().fit(train)
    if not predicts_ratings(model):
        assert len(model.recommend(n=3).item) == 3 * 120
    else:
        assert rmse(model, test) < np.sqrt(np.mean((test.values - train.mean) ** 2))


def test_unknown_ids_are_like_ids_without_ratings(new, ratings):
    model = new().fit(ratings)
    unknown = model.predict(["nobody", "5", "nobody"], ["5", "nothing", "nothing"])
    if isinstance(model, FactorModel):
        assert ((unknown > 1) & (unknown < 5)).all()
    if model.name == "bpr" or getattr(model, "ranks_only", False):
        # These have an opinion of an item that nobody chose, and none of one they never met.
        assert_allclose(unknown, [model.predict(0, 5)[0], np.nan, np.nan], atol=1e-6)
    elif model.name != "clusters" and not {"user_features", "item_features"} & model.needs:
        # Features and clusters need no ratings.
        assert_allclose(unknown, model.predict([0, 5, 0], [5, 0, 0]), atol=1e-6)
    if predicts_ratings(model):
        assert not np.isnan(new(fallback="baseline").fit(ratings).predict("nobody", "5")).any()
    with pytest.raises(recbench.InputError, match="unknown user 'nobody'"):
        model.recommend("nobody")


def test_saved_and_loaded_it_answers_alike(new, ratings, tmp_path):
    model = new().fit(ratings)
    model.save(tmp_path / "model")
    loaded = recbench.load_model(tmp_path / "model")
    assert loaded.description == model.description
    assert_array_equal(loaded.predict(*all_pairs(ratings)), model.predict(*all_pairs(ratings)))
    assert loaded.recommend().rows() == model.recommend().rows()
    newcomer = from_rows("new,3,5 new,4,1 new,9,4")
    assert loaded.fold_in(newcomer).recommend().rows() == model.fold_in(newcomer).recommend().rows()


def test_lists_hold_the_best_unseen_predictions(new, ratings):
    model = new(support_damping=0, fallback=new().settings.fallback or "none").fit(ratings)
    scores = score_pairs(model, Pairs(*all_pairs(ratings))).scores.reshape(60, 40)
    scores[~np.isnan(to_matrix(ratings))] = np.nan
    lists = model.recommend(n=40)
    listed = np.full(scores.shape, np.nan)
    listed[lists.user.astype(int), lists.item.astype(int)] = lists.score
    assert_allclose(listed, scores, atol=1e-4)
    assert (np.diff(lists.score)[lists.rank[1:] > 1] <= 0).all()
    assert list(lists.title) == [f"Film {item}" for item in lists.item]
    assert_allclose(model.recommend("7", n=3).score, lists.score[lists.user == "7"][:3], atol=1e-5)


def test_the_parts_of_an_explanation_add_up(new, ratings):
    model = new().fit(ratings)
    for user, item in [(1, 2), (7, 30), (0, 3), (3, 0)]:
        *parts, prediction = model.explain(user, item).contribution
        assert_allclose(prediction, model.predict(user, item)[0])
        assert_allclose(sum(parts), prediction, atol=1e-4)
        clipped = "clipping to the scale" in model.explain(user, item).part
        assert not clipped or prediction in (1, 5)
        assert not any(part.startswith("the rest") for part in model.explain(user, item).part)


def test_folding_in_leaves_the_model_alone_and_hides_seen_items(new, ratings):
    model = new().fit(ratings)
    before = all_scores(model)
    lists = model.fold_in(from_rows("a,3,5 a,4,1 a,9,4 b,3,1 b,7,5 b,8,2")).recommend(n=40)
    assert set(lists.user) == {"a", "b"}
    assert not set(lists.item[lists.user == "a"]) & {"3", "4", "9"}
    assert_array_equal(all_scores(model), before)


def test_a_step_equals_a_fit_at_that_value(new, ratings):
    pairs, setting = Pairs(*all_pairs(ratings)), new().nests
    if setting is None:
        assert score_pairs(new().fit(ratings), pairs).scores.shape == (1, 2400)
        return
    model = new(**{setting: 5})
    if setting == "epochs":
        steps = [all_scores(each).ravel() for each in fit_by_epoch(model, ratings, 0, 0)][1:]
    else:
        steps = model.fit(ratings).make_scorer([2, 5]).pairs(pairs)
    assert_allclose(steps[0], all_scores(new(**{setting: 2}).fit(ratings)).ravel(), atol=1e-8)


def test_read_only_arrays(new):
    ratings = made_up()
    for array in (ratings.users, ratings.items, ratings.values, ratings.item_info.features):
        array.flags.writeable = False
    assert len(new().fit(ratings).recommend(n=2).item)


@pytest.mark.parametrize(
    "rows", ["u,a,3", "u,a,2 u,b,2 v,a,2", "u1,a,1 u1,b,5000 u2,a,5000 u2,b,1"]
)
def test_tiny_data_gives_finite_scores_or_abstains(new, rows):
    ratings = from_rows(rows, scale=(1, 5000)).with_item_info(["a"], None, [[1.0]])
    assert not np.isinf(all_scores(model := new().fit(ratings))).any()
    assert np.isfinite(model.recommend().score).all()


@pytest.mark.parametrize("name", ["funk-svd", "biased-mf", "gradient-mf", "bpr"])
@pytest.mark.parametrize("epochs", [3, 50])
def test_divergence_fails_with_advice(name, epochs):
    model = registry.build({"model": name, "learning_rate": 5, "epochs": epochs})
    with pytest.raises(recbench.FitError, match="Try a learning_rate below 5"):
        model.fit(made_up())
