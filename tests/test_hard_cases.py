"""Small inputs on which tools of this kind go wrong.

Those about files are in data/, about configs in config/, and about text in report/.
"""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from support import answers, from_rows, made_up, measure, write_ratings

import recbench
from recbench.contract.scoring import top_lists


class Listed(recbench.Model):
    """Gives everyone the scores in `by_item`."""

    def learn(self, train, rng):
        pass

    def estimate(self, users, items):
        return np.array([self.by_item[item] for item in self.train.item_ids.labels[items]], float)


def listed(train, **scores):
    model = Listed(support_damping=0).fit(train)
    model.by_item = scores
    return model


def run_on_files(folder, train, test, model, **keys):
    for name, rows in (("train.csv", train), ("test.csv", test)):
        (folder / name).write_text("\n".join(rows.split()))
    config = {
        "dataset": {"path": str(folder / "train.csv"), "scale": [1, 5]},
        "split": {"kind": "file", "path": str(folder / "test.csv")},
        "models": {"M": model},
    }
    return {row["metric"]: row["value"] for row in recbench.run(config | keys).metrics}


def test_a_test_file_that_shares_no_user_is_an_error(tmp_path):
    with pytest.raises(recbench.InputError, match="no user"):
        run_on_files(tmp_path, "1,a,4 2,a,2 2,b,3", "1.0,b,3 2.0,c,1", "baseline")


def test_zeros_are_ratings_and_leave_the_cosine_undefined():
    ratings = from_rows("u1,a,0 u1,b,0 u2,a,4 u2,b,0", scale=(0, 4))
    model = recbench.UserKNN(similarity="cosine").fit(ratings)
    assert (len(ratings), ratings.mean) == (4, 1)
    assert not len(model.similar_users("u1").user)
    assert np.isnan(model.predict("u2", "a")).all()


@pytest.mark.parametrize("model", [recbench.FunkSVD, recbench.BiasedMF])
def test_huge_ratings_give_a_finite_fit_or_advice(model):
    ratings = from_rows("u1,a,1 u1,b,5000 u2,a,5000 u2,b,1", scale=(1, 5000))
    with pytest.raises(recbench.FitError, match="learning_rate below"):
        model(learning_rate=0.005).fit(ratings)
    assert np.isfinite(model().fit(ratings).estimate(ratings.users, ratings.items)).all()


def test_lists_rank_unclipped_scores():
    model = listed(from_rows("u,c,3 v,a,3 v,b,4"), a=5.2, b=5.9, c=1)
    assert list(model.recommend("u").item) == ["b", "a"]
    assert list(model.predict("u", ["a", "b"])) == [5, 5]
    found = answers(from_rows("u,a,1 u,b,5"), [5.2, 5.9])
    assert measure("rated_precision", found, 1) == 1


def test_a_list_is_not_padded_with_seen_items():
    model = recbench.Baseline().fit(from_rows("u,a,5 u,b,4 v,c,1"))
    assert list(model.recommend("u", n=5).item) == ["c"]


def test_mae_and_user_mae_differ():
    found = answers(from_rows("A,x,5 A,y,5 A,z,5 B,x,1"), [5, 5, 5, 3])
    assert (measure("mae", found), measure("user_mae", found)) == (0.5, 1.0)


def test_rated_and_catalog_precision_differ():
    data = from_rows("u,a,5 u,b,2 u,c,4 u,f,5 v,x,3 v,y,3 v,z,3")
    is_test = data.users == 0
    model = listed(data.select(~is_test), x=4.9, a=4.8, b=4.2, y=3.9, z=3.5, c=3.0, f=2.5)
    lists = top_lists(model, np.array([0], dtype=np.int32), 5).items[0]
    found = answers(data, [4.8, 4.2, 3.0, 2.5], is_test, lists=lists)
    names = ["rated_precision", "rated_recall", "catalog_precision", "catalog_recall"]
    assert [measure(name, found, 5) for name in names] == approx([0.75, 1, 0.2, 1 / 3])


def test_coverage_stands_beside_the_error(tmp_path):
    train, test = "u1,a,4 u1,b,2 u2,a,4 u2,b,2 u2,c,5", "u1,c,5 u3,a,1"
    model = {"model": "user-knn", "aggregation": "mean", "fallback": "none"}
    found = run_on_files(tmp_path, train, test, model, metrics=["mae"])
    assert found == {"mae": 0, "test_coverage": 0.5}


@pytest.mark.parametrize(("neighborhood", "expected"), [("raters", 3), ("fixed", np.nan)])
def test_the_two_neighborhoods(neighborhood, expected):
    ratings = from_rows("u,a,5 u,b,1 v,a,5 v,b,1 w,a,4 w,b,2 w,c,3")
    model = recbench.UserKNN(
        similarity="cosine", aggregation="mean", k=1, neighborhood=neighborhood
    )
    assert model.fit(ratings).predict("u", "c") == approx([expected], nan_ok=True)


def test_test_ratings_change_neither_the_fit_nor_the_tuning(tmp_path):
    data, seen = made_up(), []
    config = {
        "dataset": {"path": str(tmp_path / "ratings.csv"), "scale": [1, 5]},
        "split": {"kind": "time", "test": 0.2},
        "models": {
            "MF": {"model": "biased-mf", "tune": {"regularization": [0.01, 0.1, 1]}},
            "k-NN": {"model": "item-knn", "fallback": "baseline", "tune": {"k": [2, 5, 20]}},
        },
        "predictions": True,
        "figures": {},
    }
    latest = data.times > np.quantile(data.times, 0.85)
    for values in (data.values, np.where(latest, 6 - data.values, data.values)):
        write_ratings(tmp_path / "ratings.csv", replace(data, values=values))
        results = recbench.run(config, out=tmp_path)
        lines = (tmp_path / "experiment/predictions.csv").read_text().splitlines()
        seen.append((results.tuning, [line.split(",")[-1] for line in lines], results.metrics))
    assert seen[0][:2] == seen[1][:2]
    assert seen[0][2] != seen[1][2]


def test_a_candidate_cannot_win_by_abstaining(workdir):
    knn = {"model": "user-knn", "neighborhood": "fixed", "fallback": "none", "tune": {"k": [1, 30]}}
    models = {"Abstains": knn, "Falls back": knn | {"fallback": "baseline"}}
    results = recbench.run({"dataset": "ratings.csv", "split": "random", "models": models})
    scores = [[row["value"] for row in results.tuning if row["label"] == label] for label in models]
    assert scores[0] == scores[1]


def test_lists_for_150000_users_need_no_square_matrix():
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(150_000), 2)
    items = rng.integers(0, 500, 150_000).repeat(2) + np.tile([0, 500], 150_000)
    ratings = recbench.Ratings.from_arrays(users, items, rng.integers(1, 6, len(users)))
    tracemalloc.start()
    with recbench.threads(2):
        model = recbench.UserKNN(similarity="msd", k=5, fallback="item-mean").fit(ratings)
        rows = sum(len(batch.item) for batch in model.recommend_in_batches(n=3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 3 * 150_000
    assert peak < 250e6


def test_memory_mapped_ratings(tmp_path):
    ratings = made_up()
    np.save(tmp_path / "values.npy", ratings.values)
    mapped = replace(ratings, values=np.load(tmp_path / "values.npy", mmap_mode="r"))
    for model in (recbench.FunkSVD, recbench.ItemKNN, recbench.ALS):
        assert model().fit(mapped).predict(1, 2) == model().fit(ratings).predict(1, 2)


def test_one_rating_of_five_does_not_head_the_lists():
    ratings = made_up(users=200)
    users, items = np.append(ratings.users, [0]), np.append(ratings.items, [40])
    ratings = recbench.Ratings.from_arrays(users, items, np.append(ratings.values, 5))
    for damping, headed in ((0, range(100, 200)), (20, range(10))):
        model = recbench.TruncatedSVD(factors=3, support_damping=damping).fit(ratings)
        assert list(model.recommend(n=1).item).count(40) in headed
