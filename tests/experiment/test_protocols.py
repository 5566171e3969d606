"""Shares of the training set, fixed splits, users' own metrics and splits, and exports."""

import shutil
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest
from pytest import approx
from support import cli, csv_rows, cut, ids_of, made_up, write_config

import recbench
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import PerUser, Random, Time
from recbench.report.ranking_table import ranking
from recbench.results.best_settings import final_settings

DATA = made_up()
PLUGIN = """
import numpy as np
import recbench

@recbench.metric("Bias", "error")
def bias(predictions, n):
    "How far too low the predictions are."
    holdout = predictions.holdout
    return holdout.per_user(holdout.test.values - predictions.scores - 9), predictions.n_predicted

@recbench.metric("Misses", "catalog", higher_is_better=False)
def misses(lists, n):
    return np.where(lists.holdout.n_relevant > 0, 1 - lists.hits[:, :n].mean(axis=1), np.nan)

class Odd(recbench.Split):
    "Every so many pairs are tested."
    kind: str = "odd"
    step: int = 2

    def test_mask(self, data, rng):
        return np.arange(len(data)) % self.step == 1
"""


def run(**keys):
    return recbench.run({"dataset": DATA, "split": "random", "models": {"M": "als"}} | keys)


def pairs(data):
    return set(zip(data.users, data.items, strict=True))


def values(rows, metric="rmse"):
    return [row["value"] for row in rows if row["metric"] == metric]


def test_shares_are_nested_and_keep_the_test_set_out():
    folds = Folds(DATA, Random(test=0.2), seed=0)
    small, half, whole = (folds.divide(FoldKey(0, train_share=share)) for share in (0.25, 0.5, 1))
    assert pairs(small.train) < pairs(half.train) < pairs(whole.train)
    assert len(half.train) == round(len(whole.train) / 2)
    assert pairs(small.test) == pairs(whole.test)
    inner = folds.divide(FoldKey(0, 0.1, 0.5))
    assert pairs(inner.train) | pairs(inner.test) == pairs(half.train)


def test_a_sparsity_study_is_a_sweep_whose_largest_share_is_the_plain_run():
    models = {"M": {"model": "als", "tune": {"factors": [1, 2, 9]}}, "B": "baseline"}
    study, plain = (
        run(models=models, split={"kind": "random", "train_share": [1, 0.2]}),
        run(models=models),
    )
    small, whole, *_ = values(study.summary)
    assert small > whole == values(plain.summary)[0]
    assert {row["train_share"] for row in study.comparisons} == {0.2, 1}
    assert [row[:3] for row in ranking(study.at_full_share()).rows] == [
        row[:3] for row in ranking(plain).rows
    ]
    assert final_settings(study.manifest, "M", {}) == final_settings(plain.manifest, "M", {})


@pytest.mark.parametrize("split", [Time(repeats=2), PerUser(by="time", repeats=2)])
def test_repeats_of_a_fixed_split_change_only_the_models_seeds(split):
    folds = Folds(DATA, split, seed=0)
    first, second = (folds.divide(FoldKey(n, 0.1, 0.5)) for n in (0, 1))
    assert (pairs(first.train), pairs(first.test)) == (pairs(second.train), pairs(second.test))
    a, b, same, again = values(
        run(split=split.model_dump(), models={"M": "als", "B": "baseline"}).metrics
    )
    assert a != b
    assert same == again


def test_given_splits(workdir):
    tests = [cut(DATA, seed, 0.2)[1] for seed in (1, 2)]
    for name, test in zip("ab", tests, strict=True):
        Path(f"{name}.csv").write_text(
            "".join(f"{u},{i}\n" for u, i in zip(*ids_of(test), strict=True))
        )
    split = {"kind": "given", "tests": ["a.csv", "b.csv"], "repeats": 2}
    rows = run(dataset="ratings.csv", split=split, predictions=True).predictions
    for number in range(4):
        found = [(row["user"], row["item"]) for row in rows if row["split"] == number]
        assert found == list(zip(*ids_of(tests[number % 2]), strict=True))
    Path("b.csv").write_text("1,nothing\n")
    with pytest.raises(recbench.InputError, match="lacks: user '1' and item 'nothing'"):
        run(dataset="ratings.csv", split=split)


def test_the_official_folds_of_movielens_100k(data_dir, tmp_path):
    if not (data_dir / "ml-100k/u1.base").exists():
        pytest.skip("needs ml-100k, unpacked")
    (folder := tmp_path / "ml-100k").mkdir()
    lines = (
        Path(shutil.copy(data_dir / "ml-100k/u.data", folder)).read_text().splitlines(keepends=True)
    )
    names = [f"u{fold}.test" for fold in range(1, 6)]
    for fold, name in enumerate(names):
        (folder / name).write_text("".join(lines[20_000 * fold : 20_000 * (fold + 1)]))
    config = {"models": {"B": "baseline"}, "dataset": "ml-100k"}
    five = recbench.run(config | {"split": {"kind": "given", "tests": names}}, data_dir=tmp_path)
    base, test = (str(data_dir / f"ml-100k/u1.{part}") for part in ("base", "test"))
    first = recbench.run(config | {"dataset": base, "split": {"kind": "file", "path": test}})
    assert five.manifest.protocol.test_ratings == [20_000] * 5
    assert values(five.metrics)[0] == approx(values(first.metrics)[0])


def test_the_deviation_over_splits():
    results = run(split="kfold", spread="deviation")
    deviation = stdev(values(results.metrics))
    assert results.summary[0]["deviation"] == approx(deviation)
    assert float(ranking(results).rows[0][1].partition("±")[2]) == approx(deviation, rel=0.05)
    assert "±" not in ranking(run(spread="none")).rows[0][1]


def test_each_users_values_and_lists_add_up_to_the_metrics():
    results = run(metrics=["rmse", "catalog_precision"], top_n=3, per_user=True, lists=True)
    rows = [row for row in results.per_user if row["metric"] == "rmse"]
    squares = np.average(
        [row["value"] ** 2 for row in rows], weights=[row["count"] for row in rows]
    )
    assert values(results.summary) == approx([squares**0.5])
    precisions = {
        r["user"]: r["value"] for r in results.per_user if r["metric"] == "catalog_precision"
    }
    assert values(results.summary, "catalog_precision") == approx([fmean(precisions.values())])
    for user, precision in precisions.items():
        assert fmean(row["hit"] for row in results.lists if row["user"] == user) == approx(
            precision
        )
    assert {row["rank"] for row in run(lists=True, top_n=2).lists} == {1, 2}
    assert run().lists == run().per_user == []


def test_a_plugins_metrics_and_split_work_and_their_results_open_without_it(workdir):
    Path("own.py").write_text(PLUGIN)
    models = {"E": {"model": "ease", "tune": "auto"}, "B": "baseline", "P": "popularity"}
    keys = {"metrics": ["misses", "bias", "catalog_precision"], "tuning": {"trials": 3}}
    config = write_config(
        workdir, split={"kind": "odd", "step": 3}, models=models, figures=None, **keys
    )
    rows = csv_rows(cli("run", config, "--plugin", "own.py").stdout)
    found = {(row["name"], row["metric"]): row for row in rows}
    assert float(found["E", "misses"]["value"]) == approx(
        1 - float(found["E", "catalog_precision"]["value"])
    )
    assert (
        float(found["B", "bias"]["low"]) < float(found["B", "bias"]["value"]) == approx(-9, abs=0.2)
    )
    cli("plot", "results/study")
    results = recbench.Results.read("results/study")
    assert results.manifest.protocol.test_ratings == [(len(DATA) + 1) // 3]
    assert results.manifest.protocol.split == "Every so many pairs are tested."
    assert [row["value"] for row in results.tuning if row["chosen"]] == [
        min(values(results.tuning, "misses"))
    ]
    best = min("EBP", key=lambda label: float(found[label, "misses"]["value"]))
    assert ranking(results).rows[0][0] == best
    with pytest.raises(recbench.InputError, match="needs --plugin"):
        run(metrics="misses")


def test_mistakes_in_a_metric_or_a_split():
    @recbench.metric("One number", "error")
    def single(predictions, n):
        return predictions.errors.mean()

    class Positions(recbench.Split):
        kind: str = "positions"

        def test_mask(self, data, rng):
            return np.arange(5)

    with pytest.raises(recbench.InputError, match="a value for each of"):
        run(metrics="single")
    with pytest.raises(recbench.InputError, match="True or False for each"):
        run(split="positions")


def test_refits_of_given_splits_are_no_further_evidence(workdir):
    frame = DATA.to_frame()
    for part in range(2):
        frame[frame.index % 7 == part].to_csv(f"{part}.csv", index=False)
    split, models = (
        {"kind": "given", "tests": ["0.csv", "1.csv"]},
        {"A": "baseline", "B": "slope-one"},
    )
    once, again = (run(split=split | {"repeats": n}, models=models) for n in (1, 5))
    assert again.comparisons[0]["p_value"] == approx(once.comparisons[0]["p_value"])
    assert again.summary[0]["deviation"] == approx(once.summary[0]["deviation"])


@pytest.mark.parametrize("rule", ["all", "each user"])
def test_a_users_own_cut_in_time_hides_later_repeats(rule):
    class Last(recbench.Split):
        kind: str = "last"

        def test_mask(self, data, rng):
            return data.items == 1

    late = 50 if rule == "all" else 3
    users, items = [1, 1, 1, 1, 2, 2], [0, 0, 1, 0, 0, 1]
    log = recbench.Interactions.from_arrays(users, items, times=[1, 2, late, 99, 4, 60])
    assert list(Folds(log, Last(), seed=0).divide(FoldKey(0)).train.values) == [2, 1]


def test_a_metric_can_neither_change_the_answers_nor_be_infinite():
    @recbench.metric("Vandal", "catalog")
    def vandal(lists, n):
        lists.hits[:] = False

    @recbench.metric("Endless", "catalog")
    def endless(lists, n):
        return np.full(len(lists.items), np.inf)

    with pytest.raises(ValueError, match="read-only"):
        run(metrics=["vandal"])
    with pytest.raises(recbench.InputError, match="endless gave a value that is not finite"):
        run(metrics=["endless"])
