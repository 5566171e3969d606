"""The generated datasets."""

import numpy as np
import pytest
from implicit_support import together

import recbench
from recbench.core.threads import threads
from recbench.data.catalog import DATASETS
from recbench.data.loading import load
from recbench.data.pairs import pair_keys
from recbench.data.summary import digest


@pytest.mark.parametrize("name", ["synthetic-100k", "synthetic-1m"])
def test_the_shape_of_movielens(name):
    ratings, dataset = load(name), DATASETS[name]
    assert ratings.origin.synthetic
    assert len(ratings) == dataset.ratings
    assert np.count_nonzero(ratings.user_counts >= 20) == dataset.users
    assert np.count_nonzero(ratings.item_counts) == dataset.items
    assert (np.diff(pair_keys(ratings.users, ratings.items)) > 0).all()
    assert np.unique(ratings.values).tolist() == [1, 2, 3, 4, 5]
    assert 3.3 < ratings.mean < 3.7
    for counts in (ratings.user_counts, ratings.item_counts):
        assert counts.max() > 8 * np.median(counts)


@pytest.mark.parametrize("name", ["synthetic-1m", "synthetic-clicks-1m"])
def test_threads_change_nothing(name):
    with threads(1):
        alone = digest(load(name))
    with threads(3):
        assert digest(load(name)) == alone


def test_features_carry_signal():
    ratings = load("synthetic-1m")
    for side in (ratings, ratings.transposed):
        features = np.column_stack([side.user_info.features, np.ones(side.n_users)])
        fitted = features @ np.linalg.lstsq(features, side.user_means)[0]
        assert np.corrcoef(fitted, side.user_means)[0, 1] > 0.3


@pytest.mark.parametrize("name", ["synthetic-clicks-100k", "synthetic-clicks-1m"])
def test_clicks_have_long_tails(name):
    clicks, dataset = load(name), DATASETS[name]
    assert (len(clicks), clicks.feedback, clicks.values) == (dataset.ratings, "implicit", None)
    assert np.count_nonzero(clicks.item_counts) == dataset.items
    for counts in (clicks.user_counts, clicks.item_counts):
        assert counts.max() > 5 * np.median(counts)


def test_clicks_follow_tastes():
    models = {"Popular": "popularity", "Personal": together().name}
    config = {"dataset": "synthetic-clicks-100k", "split": "random", "models": models}
    summary = recbench.run(config | {"metrics": "catalog_ndcg"}).summary
    assert summary[1]["value"] > 2 * summary[0]["value"]
