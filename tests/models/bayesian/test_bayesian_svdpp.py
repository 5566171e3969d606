"""What `bayesian-svdpp` promises: times, features, intervals, and its accuracy on real ratings."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import cli, csv_rows, cut, ids_of, made_up, rmse, write_ratings

import recbench
from recbench import BayesianMF, BayesianSVDpp, InputError

DAY = 86_400


def moody():
    """Each user rates on four days, each with its own mood."""
    ratings, rng = (
        made_up(users=100, items=80, density=0.6, scale=(-20, 20)),
        np.random.default_rng(1),
    )
    days = rng.integers(4, size=len(ratings))
    moods = rng.normal(0, 5, (100, 4))[ratings.users, days]
    times = 1e9 + DAY * (7 * days) + rng.integers(3000, size=len(days))
    return replace(ratings, values=ratings.values + moods, times=times, scale=(-50, 50))


def timed_rmse(model, test):
    return np.sqrt(np.mean((model.predict(*ids_of(test), test.times) - test.values) ** 2))


def coverage(model, test):
    found = model.predict_interval(*ids_of(test), test.times)
    return np.mean((found.low <= test.values) & (test.values <= found.high))


@pytest.fixture(scope="module")
def fitted():
    train, test = cut(moody())
    return BayesianSVDpp(factors=4).fit(train), test


def test_times_tell_the_mood_also_after_saving_and_folding_in(fitted, tmp_path):
    model, test = fitted
    model.save(tmp_path / "model")
    loaded = recbench.load_model(tmp_path / "model")
    assert timed_rmse(model, test) < 0.7 * rmse(model, test)
    assert timed_rmse(loaded, test) == timed_rmse(model, test)
    assert timed_rmse(loaded.fold_in(model.train), test) < 1.05 * timed_rmse(model, test)
    assert 0.85 < coverage(model, test) < 0.95
    assert 0.85 < coverage(model, replace(test, times=None)) < 0.95


def test_a_missing_or_far_time_adds_nothing_and_dates_are_times(fitted):
    model, _ = fitted
    plain = model.predict(3, 5)[0]
    found = model.predict(3, 5, [np.nan, 2e9, 1e9])
    assert_allclose(found[:2], plain)
    assert abs(found[2] - plain) > 0.1
    for date in ("2001-09-09 01:46:40", np.datetime64("2001-09-09T01:46:40"), 1e12):
        assert model.predict(3, 5, date) == model.predict(3, 5, [None, date])[1] == found[2]
    with pytest.raises(InputError, match="2 items and 3 times do not pair up"):
        model.predict(3, [5, 6], [1e9] * 3)


def test_an_unknown_item_gains_nothing_from_a_time(fitted, tmp_path):
    model = fitted[0].fold_in(fitted[0].train.select(fitted[0].train.users == 3))
    model.save(tmp_path / "model")
    timed = recbench.load_model(tmp_path / "model").predict_interval(3, "nothing", 1e9)
    assert timed.rows() == model.predict_interval(3, "nothing").rows()


def test_with_times_off_it_neither_uses_nor_saves_them(tmp_path):
    ratings = moody()
    model = BayesianSVDpp(factors=4, times=False).fit(ratings)
    timeless = BayesianSVDpp(factors=4).fit(replace(ratings, times=None))
    assert_array_equal(model.predict(3, range(9), 1e9), timeless.predict(3, range(9), 1e9))
    model.save(tmp_path / "model")
    assert recbench.load_model(tmp_path / "model").train.times is None


@pytest.mark.parametrize(
    "text",
    [
        "user,item,time\n3,5,1000000000\n3,6,\n",
        "Date;Item;User\n2001-09-09 01:46:40;5;3\n;6;3\n",
        "3::5::4::1000000000\n3::6::4::2000000000\n",
    ],
)
def test_predict_reads_a_time_column_and_gives_intervals(fitted, workdir, text):
    model, _ = fitted
    model.save("model.npz")
    (workdir / "pairs.csv").write_text(text)
    rows = csv_rows(cli("predict", "model.npz", "pairs.csv", "--interval", 0.8).stdout)
    expected = model.predict_interval(3, [5, 6], [1e9, np.nan], level=0.8)
    assert list(rows[0]) == ["user", "item", "prediction", "low", "high"]
    for column, values in expected.items():
        assert_allclose([float(row[column]) for row in rows], values, atol=1e-3)


def test_intervals_are_refused_where_they_mean_nothing(fitted):
    for other in (recbench.ALS(), recbench.EASE()):
        with pytest.raises(InputError, match="Use bayesian-svdpp"):
            other.fit(made_up()).predict_interval(1, 1)
    with pytest.raises(InputError, match="between 0 and 1"):
        fitted[0].predict_interval(1, 1, level=90)


@pytest.fixture
def with_new_items(workdir):
    """Items from 70 on are in the side file alone, and their ratings are returned."""
    whole = made_up(users=150, items=80)
    write_ratings(workdir / "ratings.csv", whole.select(whole.items < 70))
    rows = (f"{n},Film {n},{a + 9},{b}\n" for n, (a, b) in enumerate(whole.item_info.features))
    (workdir / "items.csv").write_text("item,title,pace,gloom\n" + "".join(rows))
    return whole


@pytest.mark.parametrize("source", ["file", "python"])
def test_an_item_with_only_features_is_scored_and_listed(with_new_items, source):
    whole, new = with_new_items, with_new_items.select(with_new_items.items >= 70)
    train = recbench.load("ratings.csv", item_file="items.csv")
    if source == "python":
        info = whole.item_info
        train = recbench.load("ratings.csv").with_item_info(range(80), info.titles, info.features)
    assert train.n_items == 70
    BayesianSVDpp(factors=4).fit(train).save("model.npz")
    model = recbench.load_model("model.npz")
    assert rmse(model, new) < 0.85 * rmse(BayesianSVDpp(factors=4, features=False).fit(train), new)
    for served in (model, model.fold_in(train.select(train.users == 7))):
        listed = served.recommend(7, n=80)
        is_new = listed.item.astype(int) >= 70
        assert sorted(listed.title[is_new]) == [f"Film {n}" for n in range(70, 80)]
        assert (np.diff(listed.prediction[is_new]) < 0).all()


def test_a_wild_feature_counts_as_the_most_extreme_one_that_was_rated(with_new_items):
    features = with_new_items.item_info.features.copy()
    features[70:72] = features[:70].max(axis=0) + np.array([[0], [500]])
    train = recbench.load("ratings.csv").with_item_info(range(80), None, features)
    usual, wild = BayesianSVDpp(factors=2, epochs=10).fit(train).predict(3, [70, 71])
    assert usual == wild


def test_unrated_items_stay_out_of_experiments_ensembles_and_filtered_data(with_new_items):
    train = recbench.load("ratings.csv", item_file="items.csv")
    small = {"model": "bayesian-svdpp", "factors": 2, "epochs": 5}
    ensemble = recbench.Ensemble(members=[small, "als"]).fit(train)
    filtered = recbench.load("ratings.csv", item_file="items.csv", min_item_ratings=2)
    neighbors = recbench.FactorKNN(base=small, between="items").fit(train)
    for model in (ensemble, neighbors, BayesianSVDpp(epochs=5).fit(filtered)):
        assert model.recommend(n=80).item.astype(int).max() == 69
    config = {"dataset": train, "models": {"B": small}, "metrics": "catalog_share", "top_n": 80}
    assert {
        row["value"] for row in recbench.run(config).summary if row["metric"] == "catalog_share"
    } == {1}


@pytest.mark.slow
def test_myfms_split_of_movielens_1m(real, data_dir):
    ratings = real("ml-1m")
    if not (path := data_dir / "ml-1m/ratings.dat").exists():
        pytest.skip("needs ml-1m unpacked")
    rows = np.loadtxt(path, dtype=int, delimiter=":", usecols=(0, 2))
    train, test = divided(ratings, rows[np.random.RandomState(0).permutation(len(rows))[:100_021]])
    model = BayesianSVDpp(features=False).fit(train)
    assert (error := timed_rmse(model, test)) <= 0.812
    assert timed_rmse(model.fold_in(train), test) <= error + 0.01
    assert 0.88 <= coverage(model, test) <= 0.92
    assert rmse(BayesianSVDpp(features=False, times=False).fit(train), test) <= 0.819


def test_the_first_fold_of_movielens_100k(real):
    ratings = real("ml-100k")
    train, test = divided(ratings, np.column_stack(ids_of(real("ml-100k/u1.test"))))
    assert timed_rmse(BayesianSVDpp(features=False).fit(train), test) <= 0.875


def divided(ratings, test_pairs):
    users, items = ratings.user_ids.find(test_pairs[:, 0]), ratings.item_ids.find(test_pairs[:, 1])
    is_test = np.isin(np.arange(len(ratings)), ratings.find(users, items))
    return ratings.select(~is_test), ratings.select(is_test)


@pytest.mark.parametrize(
    "name",
    [
        "ml-100k",
        "filmtrust/ratings.txt",
        "jester/jester_ratings.csv",
        pytest.param("movietweetings/ratings.dat", marks=pytest.mark.slow),
    ],
)
def test_it_is_no_worse_than_bayesian_mf(real, name):
    ratings = real(name)
    train, test = cut(ratings)
    if name == "ml-100k":
        late = ratings.times >= np.quantile(ratings.times, 0.8)
        train, test = ratings.select(~late), ratings.select(late)
    assert timed_rmse(BayesianSVDpp().fit(train), test) <= rmse(BayesianMF().fit(train), test)
