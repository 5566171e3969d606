"""What people do in a notebook: frames in and out, instances, arrays, and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from support import made_up, rmse

import recbench

FRAME = made_up().to_frame().astype({"user": int, "item": int})


def run(dataset, **keys):
    return recbench.run({"dataset": dataset, "models": {"M": "baseline"}} | keys)


def test_a_frame_makes_the_round_trip():
    ratings = recbench.Ratings.from_frame(FRAME)
    pd.testing.assert_frame_equal(ratings.to_frame(), FRAME)
    assert list(ratings.times) == list(made_up().times)
    assert list(recbench.Interactions.from_arrays([1, 1], [2, 2]).to_frame()) == [
        "user",
        "item",
        "weight",
    ]


def test_run_takes_frames_instances_and_arrays():
    sweep = {"model": "als", "factors": np.arange(1, 3), "regularization": np.float64(5)}
    blend = recbench.Ensemble(members=[recbench.ALS(factors=2), "baseline"])
    written = {"model": "ensemble", "members": [{"model": "als", "factors": 2}, "baseline"]}
    found = run(FRAME, models={"A": sweep, "B": blend})
    plain = run(
        made_up(),
        models={"A": {"model": "als", "factors": [1, 2], "regularization": 5}, "B": written},
    )
    assert found.metrics == plain.metrics
    assert (
        run(FRAME[["user", "item"]], models={"E": recbench.EASE()}).manifest.data.feedback
        == "implicit"
    )


def test_run_takes_a_training_and_a_test_set():
    test = FRAME.sample(frac=0.2, random_state=0)
    train = FRAME.drop(test.index)
    model = recbench.Baseline().fit(recbench.Ratings.from_frame(train))
    expected = rmse(model, recbench.Ratings.from_frame(test))
    assert run((train, test)).summary[0]["value"] == approx(expected)
    assert len(run((train, test), split={"repeats": 2}).timings) == 2
    with pytest.raises(recbench.InputError, match="a split already"):
        run((train, test), split="kfold")


def test_several_datasets_may_be_frames_and_pairs():
    pair = FRAME[FRAME.index % 5 > 0], FRAME[FRAME.index % 5 == 0]
    results = run(None, datasets={"pair": pair, "whole": FRAME}, split="kfold")
    assert [row["dataset"] for row in results.timings] == ["pair", *["whole"] * 5]


def test_integer_ids_come_out_as_they_went_in(tmp_path):
    recbench.ALS().fit(recbench.Ratings.from_frame(FRAME)).save(tmp_path / "m.npz")
    model, films = recbench.load_model(tmp_path / "m.npz"), FRAME[["item"]].drop_duplicates()
    tables = [
        model.recommend([1, 2], 3),
        model.similar_items([1, 2], 3),
        model.recommend(n=6, anonymous=True),
    ]
    assert [len(pd.DataFrame(table).merge(films)) for table in tables] == [6, 6, 6]
    rows = pd.DataFrame(run(FRAME, predictions=True).predictions)
    assert len(rows.merge(FRAME, on=["user", "item", "rating"])) == len(FRAME)
    visitor = recbench.Ratings.from_arrays(["007"], [3], [5], scale=(1, 5))
    assert model.fold_in(visitor).recommend(n=1).user[0] == "007"


def test_scikit_learn_clones_a_model():
    model = recbench.Ensemble(members=[recbench.ALS(factors=2)], repeats=2).fit(made_up())
    twin = clone(model)
    assert (twin.description, hasattr(twin, "train")) == (model.description, False)
    assert model.set_params(repeats=1).get_params()["repeats"] == 1
    with pytest.raises(recbench.InputError, match="not been fitted"):
        model.recommend()


def test_results_and_lists_display_as_tables():
    results = run(FRAME, models={"<M>": "baseline"})
    value = f"{results.summary[0]['value']:.4g}"
    assert [line.split()[:2] for line in repr(results).splitlines()] == [
        ["name", "rmse"],
        ["<M>", value],
    ]
    assert f"<td>&lt;M&gt;</td><td>{value}</td>" in results._repr_html_()
    assert recbench.Baseline().fit(made_up()).recommend()._repr_html_().count("<tr>") == 1 + 60


def test_a_test_set_may_have_one_rating_throughout_and_takes_the_shares():
    test = FRAME[FRAME.rating == 5].iloc[::2]
    results = run((FRAME.drop(test.index), test), split={"train_share": [0.5, 1]})
    assert [row["count"] for row in results.metrics if row["metric"] == "rmse"] == [len(test)] * 2


def test_keys_beside_an_instance_replace_its_settings():
    varied = {"model": recbench.ALS(factors=2, epochs=9), "epochs": [1, 2]}
    written = {"model": "als", "factors": 2, "epochs": [1, 2]}
    assert run(FRAME, models={"M": varied}).metrics == run(FRAME, models={"M": written}).metrics


def test_the_examples_have_integer_ids_too(tmp_path):
    config = {"dataset": FRAME, "models": {"E": "ease"}, "figures": {}}
    results = recbench.run(config, out=tmp_path)
    assert {type(row[key]) for row in results.examples for key in ("of", "item")} == {int}
    assert recbench.Results.read(tmp_path / "experiment").examples == results.examples
