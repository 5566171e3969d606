"""Implicit feedback from a config to its report, and from a model's file to its lists."""

import json
import re

import numpy as np
import pytest
from implicit_support import dense, purchases, together
from pytest import approx
from support import cli, csv_rows, made_up, write_config

import recbench
from recbench import InputError, Interactions
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import NewUsers

DATA = Interactions.from_arrays(*purchases())


def run(data=DATA, models="popularity", out=None, **keys):
    models = models if isinstance(models, dict) else {"A": models}
    return recbench.run({"dataset": data, "models": models, **keys}, out=out)


@pytest.mark.parametrize("data", [DATA, made_up()])
def test_list_models_get_the_metrics_of_lists(data):
    assert [row["metric"] for row in run(data).summary] == ["catalog_ndcg", "catalog_recall"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": "rmse"}, "metrics: rmse needs ratings.*catalog_ndcg"),
        ({"metrics": ["catalog_ndcg", "rated_ndcg"]}, "rated_ndcg needs ratings"),
        ({"tuning": {"metric": "mae"}}, "tuning.metric: mae needs ratings"),
        ({"threshold": 4}, "threshold: .*every test pair is relevant"),
        ({"models": {"A": "popularity", "B": "als"}}, "models.B: .*ease, ials or rp3beta"),
        ({"models": {"B": {"model": "user-knn", "aggregation": "votes"}}}, "ease, ials"),
    ],
)
def test_what_needs_ratings_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_a_model_that_only_ranks_needs_a_metric_of_its_own(workdir):
    config = write_config(workdir, models={"A": "als", "B": "popularity"})
    with pytest.raises(InputError, match=r"line \d+: models.B: .*only ranks"):
        recbench.run(config)


def test_new_users_are_scored_from_what_they_reveal():
    split = NewUsers(users=0.4)
    fold = Folds(DATA, split, 0).divide(FoldKey(0))
    seen, wanted = dense(fold.revealed), dense(fold.test) > 0
    scores = np.where(seen > 0, -1, seen @ (model := together()()).fit(fold.train).links)
    hits = np.take_along_axis(wanted, np.argsort(-scores)[:, :3], axis=1).sum(axis=1)
    tested = wanted.any(axis=1)
    [row] = run(models=model.name, split=split, metrics="catalog_recall", top_n=3).metrics
    assert row["value"] == approx(np.mean(hits[tested] / wanted[tested].sum(axis=1)))
    assert row["value"] > 0


def test_new_users_need_a_model_that_folds_in():
    class Fixed(recbench.ListModel):
        name = "fixed"

    with pytest.raises(InputError, match=r"models\.A: fixed cannot fold in"):
        run(models="fixed", split="new-users")


def test_the_report_and_the_tables(tmp_path):
    models = {"A": "popularity", "B": {"model": together().name, "tune": {"power": [0, 1]}}}
    results = run(
        models=models, out=tmp_path, split={"kind": "time", "test": 0.3}, predictions=True
    )
    recbench.plot(folder := tmp_path / "experiment")
    stored = recbench.Results.read(folder).manifest
    assert (stored.data.feedback, stored.data.mean, stored.protocol.threshold) == (
        "implicit",
        None,
        None,
    )
    assert [row["rating"] for row in results.predictions] == [
        None
    ] * 2 * stored.protocol.test_ratings[0]
    page = (folder / "report.html").read_text()
    prose = re.sub(r"(?s)<pre.*?</pre>|<[^>]*>", "", page)
    assert re.search(r"Left out \d+ repeats of training pairs", prose)
    assert not re.findall(r"rating|rated|threshold", prose)


def test_a_model_file_keeps_the_weights_and_no_times(tmp_path):
    model = together()().fit(DATA)
    model.save(tmp_path / "model.npz")
    loaded = recbench.load_model(tmp_path / "model.npz")
    assert (loaded.train.times, loaded.train.repeats) == (None, None)
    lists = loaded.fold_in(Interactions.from_arrays(["new"], [3])).recommend(n=1)
    assert lists.score[0] == approx(np.median(DATA.values) * np.delete(model.links[3], 3).max())


def test_the_commands(workdir):
    facts = json.loads(cli("data", "info", "ratings.csv", "--json").stdout)
    likes = ["ratings.csv", "--feedback", "implicit", "--min-rating", 4]
    liked = json.loads(cli("data", "info", *likes, "--json").stdout)
    assert (facts["feedback"], liked["feedback"]) == ("explicit", "implicit")
    assert liked["ratings"] == (made_up().values >= 4).sum()
    assert "rp3beta" in cli("train", *likes, "--model", "als", "--out", "m.npz", status=2).stderr
    cli("train", *likes, "--model", "popularity", "--out", "m.npz")
    (workdir / "me.csv").write_text("item,rating\n3,5\n4,1\n")
    listed = cli("recommend", "m.npz", "--ratings", "me.csv", "-n", 99).stdout
    assert {"3", "4"} & {row["item"] for row in csv_rows(listed)} == {"4"}


def test_a_list_model_of_ratings_still_takes_bare_ratings(workdir):
    cli("train", "ratings.csv", "--model", "popularity", "--out", "m.npz")
    (workdir / "me.csv").write_text("3,5\n4,1\n")
    listed = cli("recommend", "m.npz", "--ratings", "me.csv", "-n", 99).stdout
    assert len(csv_rows(listed)) == 38
