"""A table must not mislead: models are judged on the same ratings, by their own scores."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import cli, ids_of, made_up

import recbench
from recbench import InputError, Ratings

DATA = made_up(users=120, items=60, density=0.25)
SHY = {"model": "item-knn", "min_overlap": 12}
SPLITS = ["kfold", "random", "block", "time", "per-user", {"kind": "per-user", "by": "time"}]
MODELS = [
    *("baseline", "user-knn", "item-knn", "factor-knn", "funk-svd", "truncated-svd", "biased-mf"),
    *("als", "bayesian-mf", "gradient-mf", "uv-decomposition", "regression", "clusters"),
    *("bayesian-svdpp", "svdpp", "nmf", "slope-one", "co-clustering", "ensemble", "popularity"),
]


def run(models, out=None, **keys):
    config = {"dataset": DATA, "split": "random", "models": models, "figures": {}}
    return recbench.run(config | keys, out=out)


def means(results, metric):
    return {row["label"]: row["value"] for row in results.summary if row["metric"] == metric}


def table(out):
    """The rows of ranking.md, by label, and its caption."""
    lines = (Path(out) / "experiment/ranking.md").read_text(encoding="utf-8").splitlines()
    header, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in lines[:-2])
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}, lines[-1]


def test_an_experiment_fills_abstentions_and_shows_the_unaided_share(tmp_path):
    models = {
        "Unset": SHY,
        "Set": SHY | {"fallback": "baseline"},
        "Off": SHY | {"fallback": "none"},
    }
    results = run(models, tmp_path, metrics=["rmse", "coverage"])
    error, covered, coverage = (means(results, m) for m in ("rmse", "test_coverage", "coverage"))
    assert (error["Unset"], covered["Unset"]) == (error["Set"], 1)
    assert means(results, "unaided_coverage")["Unset"] == covered["Off"] < 0.8
    assert coverage["Unset"] == coverage["Off"] < coverage["Set"] == 1
    assert float(table(tmp_path)[0]["Unset"]["Unaided %"]) == approx(100 * covered["Off"], abs=0.1)


def test_nobody_wins_by_skipping(tmp_path):
    truth = np.full((120, 60), np.nan)
    truth[DATA.users, DATA.items] = DATA.values

    class Picky(recbench.Model):
        """Right wherever it answers, which is for a fifth of the items."""

        name = "picky"

        def learn(self, train, rng):
            pass

        def estimate(self, users, items):
            return np.where(items % 5 == 0, truth[users, items], np.nan)

    run({"Picky": {"model": "picky", "fallback": "none"}, "ALS": "als"}, tmp_path, split="kfold")
    rows, caption = table(tmp_path)
    assert list(rows) == ["ALS", "Picky"]
    assert not any("**" in row["RMSE"] for row in rows.values())
    assert "never the best" in caption


def test_a_model_that_is_behind_on_the_same_ratings_is_not_first(real, data_dir, tmp_path):
    real("ml-100k")
    models = {"KNN": {"model": "item-knn", "fallback": "none"}, "MF": "biased-mf"}
    config = {"dataset": "ml-100k", "split": "time", "models": models, "figures": {}}
    results = recbench.run(config, out=tmp_path, data_dir=data_dir)
    rows, _ = table(tmp_path)
    assert means(results, "rmse")["KNN"] < means(results, "rmse")["MF"]
    assert (list(rows), "**" in rows["KNN"]["RMSE"]) == (["MF", "KNN"], False)
    assert any("test users are unseen" in note for note in notes(tmp_path))


def notes(out):
    return json.loads((Path(out) / "experiment/run.json").read_text())["notes"]


@pytest.mark.parametrize("split", SPLITS, ids=str)
@settings(max_examples=2)
@given(seed=st.integers(0, 99), overlap=st.integers(2, 12))
def test_marks_agree_with_the_paired_tests(tmp_path_factory, split, seed, overlap):
    out, off = tmp_path_factory.mktemp("out"), {"fallback": "none"}
    models = {name: {"model": name} | off for name in MODELS}
    models["shy"] = {"model": "item-knn", "min_overlap": overlap} | off
    metrics = {
        "rmse": "RMSE",
        "rated_ndcg": "NDCG on rated items @10",
        "catalog_recall": "Catalog recall @10",
    }
    results = run(models, out, split=split, seed=seed, metrics=list(metrics))
    rows, _ = table(out)
    for metric, title in metrics.items():
        bold = [label for label, row in rows.items() if "**" in row[title]]
        for test in (test for test in results.comparisons if test["metric"] == metric):
            pair = [test["first"], test["second"]]
            if test["p_holm"] is None or len(set(pair) & set(bold)) != 1:
                continue
            other = pair[pair[0] in bold]
            ahead = pair[(test["difference"] > 0) == (metric == "rmse")]
            assert ("†" in rows[other][title]) == (test["p_holm"] >= 0.05)
            assert ahead != other or test["p_holm"] >= 0.05
        assert bold or metric != "catalog_recall"


def test_an_experiment_measures_a_models_own_lists_unless_damping_is_set(tmp_path):
    models = {"Unset": {"model": "user-knn"}}
    models |= {f"At {value}": {"model": "user-knn", "support_damping": value} for value in (0, 20)}
    ndcg = means(run(models, tmp_path, metrics="catalog_ndcg"), "catalog_ndcg")
    assert ndcg["Unset"] == ndcg["At 0"] != ndcg["At 20"]
    shown = {label: row["Damping"] for label, row in table(tmp_path)[0].items()}
    assert shown == {"Unset": "", "At 0": "", "At 20": "20"}
    served = [
        recbench.UserKNN(**s).fit(DATA).recommend().rows() for s in ({}, {"support_damping": 20})
    ]
    assert served[0] == served[1]


def test_each_model_is_tuned_for_the_first_metric_that_can_judge_it():
    votes = {"model": "user-knn", "aggregation": "votes", "tune": {"k": [2, 9]}}
    models = {"ALS": {"model": "als", "tune": {"factors": [2, 3]}}, "Votes": votes}

    def goals(*metrics):
        return {row["label"]: row["metric"] for row in run(models, metrics=metrics).tuning}

    assert goals("novelty", "mae", "rated_f1") == {"ALS": "mae", "Votes": "rated_f1"}
    assert goals("catalog_ndcg", "rmse") == {"ALS": "catalog_ndcg", "Votes": "catalog_ndcg"}


def test_compare_sets_damping_and_writes_what_ran(workdir):
    (workdir / "test.csv").write_text(f"user,item,rating\n0,new,4\n1,new,2\n{_free_pair()}\n")
    cli(
        "compare",
        "ratings.csv",
        "--set",
        "split={kind: file, path: test.csv}",
        "--set",
        "figures={}",
    )
    [path] = (workdir / "results").glob("*.yaml")
    config = yaml.safe_load(path.read_text())
    assert config["split"] == {"kind": "file", "path": "../test.csv"}
    assert config["models"]["ALS"]["support_damping"] == 20
    stored = (path.with_suffix("") / "metrics.csv").read_bytes()
    cli("run", path, "--out", "again")
    assert (workdir / "again" / path.stem / "metrics.csv").read_bytes() == stored


def _free_pair():
    whole = made_up()
    return f"1,{min(set(range(40)) - set(whole.items[whole.users == 1]))},5"


@pytest.mark.parametrize("split", SPLITS, ids=str)
@settings(max_examples=8)
@given(factor=st.sampled_from([0.1, 0.00225, 0.3, 7]), shift=st.sampled_from([-0.1, 0, 0.7, -33]))
def test_a_linear_rescaling_changes_no_list_metric(split, factor, shift):
    metrics = [f"{kind}_{name}" for kind in ("rated", "catalog") for name in ("recall", "ndcg")]
    votes = {"model": "user-knn", "aggregation": "votes", "similarity": "jaccard"}
    rescaled = Ratings.from_arrays(*ids_of(DATA), factor * DATA.values + shift, DATA.times)
    found = [
        run({"P": "popularity", "V": votes}, dataset=data, split=split, metrics=metrics).metrics
        for data in (DATA, rescaled)
    ]
    assert found[0] == found[1]


def test_a_small_scale_has_digits_that_tell_models_apart(tmp_path):
    small = Ratings.from_arrays(*ids_of(DATA), 0.001 + 0.00225 * (DATA.values - 1))
    results = run({"A": "als", "B": "bayesian-mf"}, tmp_path, dataset=small)
    for label, row in table(tmp_path)[0].items():
        shown = float(re.search(r"[0-9.]+", row["RMSE"])[0])
        assert shown == approx(means(results, "rmse")[label], rel=0.005)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"threshold": 6, "metrics": "catalog_ndcg"}, "no test rating reaches the threshold, 6"),
        (
            {"models": {"M": SHY | {"min_overlap": 999, "fallback": "none"}}},
            "nothing was predicted",
        ),
    ],
)
def test_a_blank_metric_has_its_cause(tmp_path, keys, cause):
    wide = Ratings.from_arrays(*ids_of(DATA), DATA.values, scale=(1, 6))
    run(out=tmp_path, dataset=wide, **{"models": {"M": "baseline"}} | keys)
    assert any("is blank for 'M'" in note and cause in note for note in notes(tmp_path))


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ({"model": "user-knn", "tune": {"k": [500, 1000]}}, []),
        ({"model": "user-knn", "tune": {"k": [1, 2]}}, ["larger"]),
        ({"model": "user-knn", "tune": {"min_overlap": [1, 30]}}, []),
        ({"model": "biased-mf", "tune": {"decay": [0.1, 1]}}, []),
        ({"model": "als", "tune": {"regularization": [20, 900]}}, ["smaller"]),
    ],
    ids=["tie", "gain", "at its least", "at its most", "one way"],
)
def test_advice_on_a_grid_only_where_it_would_help(tmp_path, model, advice):
    run({"M": model}, tmp_path, split="kfold")
    assert re.findall(r"Try a (\w+) value", " ".join(notes(tmp_path))) == advice


def cut_short(text):
    return "".join(text.splitlines(keepends=True)[:-3])


def edited(text):
    header, first, *rest = text.splitlines(keepends=True)
    return "".join([header, re.sub(r",0\.\d", ",9.0", first, count=1), *rest])


@pytest.mark.parametrize("damage", [cut_short, edited, lambda text: text[: len(text) // 2]])
@pytest.mark.parametrize("name", ["summary.csv", "metrics.csv"])
@pytest.mark.parametrize("stored", [False, True], ids=["new", "format 1"])
def test_a_damaged_folder_is_named(tmp_path, damage, name, stored):
    folder = tmp_path / "experiment"
    if stored:
        shutil.copytree(Path(__file__).parents[1] / "stored/format-1/results", folder)
    else:
        run({"A": "baseline", "B": "als"}, tmp_path)
    whole = (folder / name).read_text()
    (folder / name).write_text(whole, encoding="utf-8-sig", newline="\r\n")
    recbench.plot(folder)
    (folder / name).write_text(damage(whole))
    with pytest.raises(InputError, match=r"experiment.*Restore"):
        recbench.plot(folder)


@pytest.mark.parametrize(("model", "setting"), [("truncated-svd", "factors"), ("item-knn", "k")])
def test_a_step_has_its_own_time_or_none(model, setting):
    def times(**keys):
        results = run({"M": {"model": model, setting: [1, 2, 9]}}, **keys)
        return [row["fit_seconds"] and row["predict_seconds"] for row in results.timings]

    assert [seconds is None for seconds in times()] == [True, True, False]
    assert len(set(times(timing=True)) - {None}) == 3


def test_equal_times_are_named_as_the_cause():
    same = Ratings.from_arrays(*ids_of(DATA), DATA.values, np.full(len(DATA), 1e9))
    for split in ("time", {"kind": "per-user", "by": "time"}):
        with pytest.raises(InputError, match="has the same time"):
            run({"M": "baseline"}, dataset=same, split=split)


@pytest.mark.parametrize(("rival", "bold"), [("regression", set()), ("als", {"Rival"})])
def test_a_value_picked_on_the_test_set_is_never_bold(tmp_path, rival, bold):
    swept = {"model": "user-knn", "k": {"from": 1, "to": 30}}
    run({"Swept": swept, "Rival": rival}, out=tmp_path, metrics="rmse")
    rows, _ = table(tmp_path)
    assert next(iter(rows)).startswith("Rival" if bold else "Swept")
    assert {label for label, row in rows.items() if "**" in row["RMSE"]} == bold
