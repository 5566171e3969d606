"""Published numbers, and the accuracy that the defaults promise, on real ratings."""

import numpy as np
import pytest
from pytest import approx
from support import cut, rmse

import recbench
from recbench.models import registry
from recbench.models.built_in import BUILT_IN

JESTER = "jester/jester_ratings.csv"
RATING_MODELS = [
    name for name in BUILT_IN if issubclass(registry.model_class(name), recbench.Model)
]


@pytest.fixture
def scores(real, data_dir):
    def run(dataset, split, models, metric):
        if isinstance(dataset, str):
            real(dataset)
        config = {"dataset": dataset, "split": split, "models": models, "metrics": metric}
        summary = recbench.run(config, data_dir=data_dir).summary
        return [row["value"] for row in summary if row["metric"] in metric]

    return run


def test_moyas_course_notes(scores, real, data_dir):
    real("ml-100k-block/train.txt")
    folder = data_dir / "ml-100k-block"
    knn = {"model": "user-knn", "similarity": "msd", "neighborhood": "fixed", "k": [25, 100, 500]}
    knn |= {"aggregation": "mean-deviation", "fallback": "user-mean"}
    split = {"kind": "file", "path": str(folder / "test.txt")}
    found = scores({"path": str(folder / "train.txt")}, split, {"MSD": knn}, ["user_mae"])
    assert found == approx([0.919948, 0.860541, 0.800166], abs=1e-6)


def test_cf4j(scores):
    knn = {"model": "user-knn", "neighborhood": "fixed", "k": [50, 100, 200, 400]}
    knn["fallback"] = "none"
    models = {name: knn | {"similarity": name} for name in ("pearson", "jmsd")}
    found = scores("ml-1m", "block", models, ["user_mae"])
    assert found[:4] == approx([0.913, 0.889, 0.859, 0.815], abs=0.04)
    assert found[4:] == approx([0.755, 0.737, 0.727, 0.725], abs=0.02)


def test_surprise(scores):
    svd = {"model": "biased-mf", "factors": 100, "epochs": 20, "init": 0.1}
    svd |= {"learning_rate": 0.005, "regularization": 0.02}
    found = scores("ml-1m", "kfold", {"SVD": svd, "Baseline": "baseline"}, ["rmse", "mae"])
    assert found[:2] == approx([0.873, 0.686], abs=0.004)
    assert found[2:] == approx([0.909, 0.719], abs=0.001)


def test_the_rest_of_surprise(scores):
    """Its README's 5-fold RMSE on MovieLens 100K. The benchmark runs both on the same ratings."""
    rule = {"learning_rate": 0.007, "regularization": 0.02, "init": 0.1}
    published = [
        ({"model": "svdpp", "factors": 20, "epochs": 20, **rule}, 0.919),
        ({"model": "nmf", "epochs": 50, "regularization": 0.06}, 0.963),
        ({"model": "slope-one"}, 0.946),
        ({"model": "co-clustering"}, 0.963),
        ({"model": "user-knn", "k": 40, "similarity": "msd", "aggregation": "baseline"}, 0.931),
    ]
    found = scores("ml-100k", "kfold", {m["model"]: m for m, _ in published}, ["rmse"])
    assert np.less_equal(found, [mark + 0.005 for _, mark in published]).all(), found


@pytest.mark.slow
def test_the_defaults_reach_their_marks(scores):
    marks = {"biased-mf": 0.845, "als": 0.850, "item-knn": 0.852, "bayesian-mf": 0.835}
    models = {name: {"model": name, "fallback": "baseline"} for name in marks}
    found = scores("ml-1m", {"kind": "random", "test": 0.1, "repeats": 3}, models, ["rmse"])
    assert np.less_equal(found, list(marks.values())).all(), found


@pytest.mark.parametrize(
    "dataset", [pytest.param("ml-1m", marks=pytest.mark.slow), "ml-100k", JESTER]
)
@pytest.mark.parametrize("name", RATING_MODELS)
def test_the_defaults_beat_the_mean_and_fold_in_well(real, dataset, name):
    if (dataset, name) == (JESTER, "regression"):
        with pytest.raises(recbench.InputError, match="needs features"):
            recbench.Regression().fit(real(dataset))
        return
    train, test = cut(real(dataset))
    model = registry.build({"model": name}).fit(train)
    strong = name in ("funk-svd", "als", "biased-mf", "bayesian-mf", "bayesian-svdpp", "svdpp")
    rival = recbench.Baseline(effects="both" if strong else "none").fit(train)
    assert (error := rmse(model, test)) < rmse(rival, test)
    if dataset == "ml-1m":
        assert rmse(model.fold_in(train), test) <= error + 0.01


def test_the_change_stop_spares_a_factor_that_is_about_to_grow(real):
    train, _ = cut(real("ml-100k"))
    thesis = {"normalize": "none", "regularization": 0.2, "learning_rate": 0.005, "init": 0.01}
    fits = [
        recbench.FunkSVD(factors=2, epochs=5000, stop_change=change, **thesis)
        .fit(train)
        ._factor_log[1]
        for change in (0, 0.001)
    ]
    assert 100 < fits[1]["epochs_run"] < 5000
    assert fits[1]["singular_value"] == approx(fits[0]["singular_value"], rel=0.1)


@pytest.mark.parametrize("dataset", ["ml-100k", "ml-latest-small"])
@pytest.mark.parametrize(
    "description",
    [*({"model": name} for name in RATING_MODELS), {"model": "truncated-svd", "fill": "zero"}],
    ids=lambda description: "-".join(description.values()),
)
def test_films_with_one_or_two_ratings_stay_out_of_the_lists(real, dataset, description):
    data = real(dataset)
    lists = registry.build(description).fit(data).recommend(data.user_ids.labels[::5])
    assert np.mean(data.item_counts[data.item_ids.find(lists.item)] <= 2) <= 0.03
