"""The times of pairs reach any model that asks for them, and nothing else of a test rating does."""

from dataclasses import replace

import numpy as np
import pytest
from support import cli, csv_rows, made_up

import recbench
from recbench.data.loading import load_pairs

DATA = made_up()


@pytest.fixture
def clock():
    class Clock(recbench.Model):
        name, seen = "clock", []

        def learn(self, train, rng):
            pass

        def estimate(self, users, items, times):
            self.seen.append(times)
            return np.full(len(users), 2.0) if times is None else 1 + (times - 1e9) / 1000

    return Clock


def run(data, models, **keys):
    return recbench.run({"dataset": data, "split": "random", "models": models, **keys})


def test_a_plugin_gets_the_times_in_predict_ensembles_and_runs(clock):
    assert clock().fit(DATA).predict(1, 1, 1e9 + 500) == 1.5
    assert clock().fit(DATA).predict(1, 1) == 2
    assert clock().fit(DATA).explain(1, 1).contribution[-1] == 2
    assert recbench.Ensemble(members=["clock"]).fit(DATA).predict(1, 1, 1e9 + 500) == 1.5
    rows = run(DATA, {"C": "clock"}, predictions=True).predictions
    users, items = ([row[side] for row in rows] for side in ("user", "item"))
    times = DATA.times[DATA.find(DATA.user_ids.find(users), DATA.item_ids.find(items))]
    assert [row["prediction"] for row in rows] == pytest.approx(1 + (times - 1e9) / 1000, abs=1e-5)


def test_a_list_never_sees_a_time(clock):
    clock().fit(DATA).recommend()
    assert clock.seen
    assert all(times is None for times in clock.seen)
    models = {"B": {"model": "bayesian-svdpp", "factors": 2}}
    first = run(DATA, models, metrics=["catalog_ndcg"], predictions=True)
    moved = replace(DATA, times=np.where(held_out(first), 2e9, DATA.times))
    assert run(moved, models, metrics=["catalog_ndcg"]).summary == first.summary


def test_changing_every_test_rating_changes_no_prediction():
    models = {"B": {"model": "bayesian-svdpp", "tune": {"factors": [2, 3]}}}
    first = run(DATA, models, predictions=True)
    changed = replace(DATA, values=np.where(held_out(first), DATA.values % 5 + 1, DATA.values))
    second = run(changed, models, predictions=True)
    for one, other in zip(first.predictions, second.predictions, strict=True):
        assert one["rating"] != other["rating"]
        assert one["prediction"] == other["prediction"]


def held_out(results):
    users, items = ([row[side] for row in results.predictions] for side in ("user", "item"))
    return np.isin(
        np.arange(len(DATA)), DATA.find(DATA.user_ids.find(users), DATA.item_ids.find(items))
    )


def test_a_model_without_a_sense_of_time_ignores_a_doubtful_column(workdir):
    recbench.Baseline().fit(DATA).save("plain.npz")
    recbench.BayesianSVDpp(factors=2).fit(DATA).save("timed.npz")
    (workdir / "pairs.csv").write_text("user,item,date\n1,2,03/04/2001\n")
    assert len(csv_rows(cli("predict", "plain.npz", "pairs.csv").stdout)) == 1
    assert "day or the month first" in cli("predict", "timed.npz", "pairs.csv", status=2).stderr
    assert cli("predict", "timed.npz", "pairs.csv", "--date-format", "%d/%m/%Y").stdout


@pytest.mark.parametrize(("third", "times"), [("4", None), ("1000000000", [1e9])])
def test_the_ratings_in_a_test_file_are_not_its_times(workdir, third, times):
    (workdir / "pairs.csv").write_text(f"1,10,{third}\n")
    assert load_pairs("pairs.csv", with_times=True)[2] == times


def test_a_plugins_annotations_need_not_be_defined():
    class Typed(recbench.Model):
        def learn(self, train, rng):
            pass

        def estimate(self, users: ForCheckersOnly, items, times):  # noqa: F821
            return times - 1e9

    assert Typed().fit(DATA).predict(1, 1, 1e9 + 3) == 3
