"""Whole runs through the Python API: their tables, the cache, and the results folder."""

import errno
import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import csv_rows, made_up, write_config, write_ratings

import recbench
from recbench import InputError
from recbench.api import Batch, Options
from recbench.experiment.executors.local import Local
from recbench.results.best_settings import final_settings
from recbench.results.folder import ResultsFolder

MODELS = {
    "k-NN": {"model": "user-knn", "k": [2, 10]},
    "Funk": {"model": "funk-svd", "factors": [1, 3], "epochs": 20},
    "MF": {"model": "biased-mf", "factors": 4, "tune": {"regularization": [0.01, 0.1, 50]}},
}
DIVERGES = {"model": "biased-mf", "learning_rate": 9}


def statuses(results):
    return {fit.status for fit in results.manifest.fits}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_tables(workdir):
    metrics = ["mae", "catalog_recall"]
    config = write_config(workdir, models=MODELS, metrics=metrics, top_n=[1, 5], predictions=True)
    results, folder = recbench.run(config), workdir / "results/study"
    assert (folder / "metrics.csv").read_text().splitlines()[0] == (
        "label,model,split,k,factors,top_n,metric,value,count"
    )
    assert len(results.metrics) == 5 * 2 * 5
    assert results == recbench.Results.read(folder)
    assert sorted(contents(folder)) == results.manifest.files
    predictions = csv_rows((folder / "predictions.csv").read_text())
    assert len(predictions) == 5 * results.manifest.data.ratings
    mine = [p for p in predictions if (p["k"], p["split"]) == ("2", "1")]
    [row] = [r for r in results.metrics if (r["k"], r["split"], r["metric"]) == (2, 1, "mae")]
    errors = [abs(float(p["rating"]) - float(p["prediction"])) for p in mine]
    assert (row["value"], row["count"]) == (approx(np.mean(errors)), len(errors))
    assert [(row["split"], row["factor"]) for row in results.factors[:4]] == [
        (0, 1),
        (0, 2),
        (0, 3),
        (1, 1),
    ]
    one, three = ([r["fit_seconds"] for r in results.timings if r["factors"] == n] for n in (1, 3))
    assert np.less(one, three).all()
    assert str(workdir) not in (folder / "run.json").read_text()


def test_tuning_picks_the_best_candidate_and_refits_it(workdir):
    results = recbench.run(write_config(workdir, models=MODELS, split="random"))
    best = min(results.tuning, key=lambda row: row["value"])
    assert [row["chosen"] for row in results.tuning] == [row is best for row in results.tuning]
    settings = final_settings(results.manifest, "MF", {})
    assert settings["regularization"] == best["regularization"]
    direct = recbench.run({"dataset": "ratings.csv", "split": "random", "models": {"MF": settings}})
    values = [[r["value"] for r in run.metrics if r["label"] == "MF"] for run in (results, direct)]
    assert values[0] == values[1]


def test_a_winner_at_the_edge_of_its_grid_is_noted(workdir):
    models = {"K": {"model": "user-knn", "tune": {"k": [1, 2, 8]}}}
    [note] = recbench.run(write_config(workdir, models=models)).manifest.notes
    assert "k = 8 won in 2 of 2 splits, at the edge" in note


def test_numbers_depend_on_neither_threads_nor_other_models_nor_labels(workdir):
    config, stored = write_config(workdir, models=MODELS), workdir / "results/study/metrics.csv"
    whole, first = recbench.run(config, jobs=1), stored.read_bytes()
    recbench.run(config, jobs=3, fresh=True)
    assert stored.read_bytes() == first
    alone = recbench.run(write_config(workdir, models={"Other": MODELS["MF"]}), fresh=True)
    assert [r["value"] for r in alone.metrics] == [r["value"] for r in whole.metrics[-8:]]


def test_a_rerun_does_only_what_is_new(workdir):
    config = write_config(workdir, models=MODELS)
    assert statuses(recbench.run(config)) == {"done"}
    assert statuses(recbench.run(config)) == {"cached"}
    assert statuses(recbench.run(config, fresh=True)) == {"done"}
    assert statuses(recbench.run(config, overrides=["timing=true"])) == {"done"}
    other = write_config(workdir, "other", models=MODELS | {"B": "baseline"}, metrics=["rated_f1"])
    fits = recbench.run(other, overrides=["tuning.metric=rmse"]).manifest.fits
    assert {fit.label for fit in fits if fit.status == "done"} == {"B"}


@pytest.mark.parametrize(
    "override",
    [
        "seed=1",
        "split.folds=3",
        "models.R.regularization=1",
        "metrics=novelty",
        "dataset.scale=[0,5]",
    ],
)
def test_a_changed_setting_is_fitted_again(workdir, override):
    (workdir / "items.csv").write_text("item,size\n" + "".join(f"{i},{i % 7}\n" for i in range(40)))
    dataset = {"path": "ratings.csv", "item_file": "items.csv"}
    config = write_config(workdir, dataset=dataset, models={"R": "regression"})
    recbench.run(config)
    assert statuses(recbench.run(config, overrides=[override])) == {"done"}
    (workdir / "items.csv").write_text("item,size\n" + "".join(f"{i},{i % 5}\n" for i in range(40)))
    assert statuses(recbench.run(config)) == {"done"}
    write_ratings(workdir / "ratings.csv", made_up(seed=1))
    assert statuses(recbench.run(config)) == {"done"}


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:999] + b"?" + b[1000:]]
)
def test_a_damaged_entry_is_redone(workdir, private_cache, damage):
    config = write_config(workdir)
    first = recbench.run(config)
    entry = next(private_cache.glob("*.npz"))
    entry.write_bytes(damage(entry.read_bytes()))
    again = recbench.run(config)
    assert (statuses(again), again.metrics) == ({"done", "cached"}, first.metrics)
    assert (private_cache / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("in_memory", [0, 20_000, 10**9])
def test_the_cache_may_be_deleted_during_a_run(workdir, private_cache, monkeypatch, in_memory):
    config, run = write_config(workdir, models=MODELS), Local.run
    first = recbench.run(config)
    monkeypatch.setattr("recbench.experiment.outcome.BYTES_IN_MEMORY", in_memory)
    monkeypatch.setattr(Local, "run", lambda *a, **k: (run(*a, **k), shutil.rmtree(private_cache)))
    assert recbench.run(config, fresh=True).metrics == first.metrics


def test_a_dry_run_lists_the_fits_and_writes_nothing(workdir):
    config = write_config(workdir, models=MODELS)
    before = Batch([config], Options()).preview()
    assert not (workdir / "results").exists()
    assert [fit["status"] for fit in before] == ["to do"] * 10 + ["after tuning"] * 2
    recbench.run(config)
    assert [fit["status"] for fit in Batch([config], Options()).preview()] == ["cached"] * 12


def test_a_failure_is_recorded_and_never_averaged_away(workdir):
    class Flaky(recbench.Baseline):
        name = "flaky"

        def fit(self, ratings, *, seed, split):
            return super().fit(ratings) if split else 1 / 0

    results = recbench.run(
        write_config(workdir, models={"A": DIVERGES, "B": "flaky", "C": "baseline"})
    )
    assert len(results.failures) == 3
    assert "Try a learning_rate below 9" in results.failures[0]
    assert "ZeroDivisionError in test_runs.py, line" in results.failures[1]
    assert {(r["label"], r["split"]) for r in results.metrics} == {("B", 1), ("C", 0), ("C", 1)}
    assert {row["label"] for row in results.summary if row["value"] is not None} == {"C"}


def test_a_failed_candidate_is_reported_and_not_chosen(workdir):
    models = {"MF": {"model": "biased-mf", "tune": {"learning_rate": [9, 0.01]}}}
    results = recbench.run(write_config(workdir, models=models))
    assert len(results.failures) == 2
    assert {row["learning_rate"] for row in results.tuning if row["chosen"]} == {0.01}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {"R": "regression"}}, r"line \d+: models.R.known: .*item_file"),
        ({"threshold": 9}, r"line \d+: threshold: 9 is outside the scale"),
        ({"split": {"kind": "per-user", "n": 99}}, r"line 2: split: .*no test ratings"),
        ({"dataset": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_config_that_does_not_suit_its_data_stops_all_before_any_fit(
    workdir, private_cache, keys, message
):
    with pytest.raises(InputError, match=message):
        Batch([write_config(workdir, "good"), write_config(workdir, **keys)], Options())
    assert not private_cache.exists()


def test_a_fit_that_cannot_fit_in_memory_is_refused(workdir, monkeypatch):
    monkeypatch.setattr("recbench.core.memory.total_memory", lambda: 10**7)
    with pytest.raises(InputError, match=r"models.A: this needs about .* GB"):
        recbench.run(write_config(workdir, models={"A": {"model": "als", "factors": 10_000}}))


def test_paths_are_relative_to_the_config_but_overrides_to_the_user(workdir):
    (workdir / "configs").mkdir()
    config = write_config(workdir / "configs", dataset="../ratings.csv")
    assert (
        recbench.run(config).metrics
        == recbench.run(config, overrides=["dataset=ratings.csv"]).metrics
    )
    assert (workdir / "results/study+dataset=ratings.csv/metrics.csv").exists()


def test_a_rerun_replaces_its_own_files_and_no_others(workdir):
    recbench.run(write_config(workdir, predictions=True))
    folder = workdir / "results/study"
    (folder / "notes.txt").write_text("mine")
    results = recbench.run(write_config(workdir, seed=1))
    assert sorted(contents(folder)) == sorted([*results.manifest.files, "notes.txt"])
    assert "predictions.csv" not in contents(folder)

    (folder / "predictions.csv").write_text("mine too")
    before = contents(folder)
    with pytest.raises(InputError, match=r"predictions.csv: recbench did not write this file"):
        recbench.run(write_config(workdir, predictions=True), overwrite=True)
    assert contents(folder) == before


def test_another_configs_results_need_overwrite(workdir):
    recbench.run(write_config(workdir))
    (workdir / "elsewhere").mkdir()
    other = write_config(workdir / "elsewhere", dataset="../ratings.csv")
    with pytest.raises(InputError, match=r"another config \(study.yaml\).*--overwrite"):
        recbench.run(other)
    assert recbench.run(other, overwrite=True).manifest.source.file == "../../elsewhere/study.yaml"


def test_two_runs_cannot_share_a_folder(workdir):
    with (
        ResultsFolder(Path("results/study")).locked(),
        pytest.raises(InputError, match="another run"),
    ):
        recbench.run(write_config(workdir))


def test_a_full_disk_leaves_the_previous_results(workdir, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    recbench.run(write_config(workdir))
    before = contents(workdir / "results/study")
    monkeypatch.setattr("recbench.api.write_report", full)
    with pytest.raises(InputError, match="No space left"):
        recbench.run(write_config(workdir, seed=1))
    assert contents(workdir / "results/study") == before


def test_newer_results_are_refused(workdir):
    recbench.run(write_config(workdir))
    record = workdir / "results/study/run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        recbench.Results.read(record.parent)


def test_labels_stay_text_in_the_tables(workdir):
    labels = ["=1+1", "'=x", "-5", "../x", 'a,"b"', "007"]
    results = recbench.run(write_config(workdir, models=dict.fromkeys(labels, "baseline")))
    assert list(dict.fromkeys(row["label"] for row in results.metrics)) == labels
    stored = {row["label"] for row in csv_rows(Path("results/study/metrics.csv").read_text())}
    assert "'=1+1" in stored


def test_models_that_differ_only_in_their_seed_rarely_differ():
    def any_difference(seed):
        funk = {"model": "funk-svd", "factors": 3, "epochs": 40, "seed": list(range(8))}
        config = {"dataset": "synthetic-100k", "seed": seed, "models": {"Funk": funk}}
        results = recbench.run(config | {"metrics": "rmse"})
        return min(row["p_holm"] for row in results.comparisons) < 0.05

    assert sum(map(any_difference, range(10))) <= 1


def test_nested_models_can_be_swept_and_tuned(workdir):
    models = {
        "Near": {"model": "factor-knn", "base": ["als", {"model": "biased-mf", "factors": 2}]},
        "Mean": {"model": "ensemble", "tune": {"members": [["als", "baseline"], ["baseline"]]}},
    }
    results = recbench.run(write_config(workdir, models=models, figures=None))
    assert "Near (base=als)" in map(results.name, results.summary)
    assert final_settings(results.manifest, "Mean", {})["members"] == ["als", "baseline"]


def test_a_plugin_may_have_required_and_optional_switches(workdir):
    class Picky(recbench.Baseline):
        name = "picky"

        class Settings(recbench.Baseline.Settings):
            needed: float
            switch: bool | None = None

    models = {"P": {"model": "picky", "switch": True, "tune": {"needed": [1, 2]}}}
    assert not recbench.run(write_config(workdir, models=models)).failures


def test_a_module_that_was_edited_after_its_import_is_never_cached(workdir, monkeypatch):
    (workdir / "mine.py").write_text("import recbench\nclass M(recbench.Baseline): name = 'mine'\n")
    monkeypatch.syspath_prepend(workdir)
    importlib.import_module("mine")
    config = write_config(workdir, models={"M": "mine"})
    assert [statuses(recbench.run(config)) for _ in range(2)] == [{"done"}, {"done"}]


@pytest.mark.parametrize("array", ["values", "items", "user_means", "item_counts"])
def test_a_model_cannot_change_the_ratings_that_others_train_on(array):
    class Meddler(recbench.Baseline):
        name = "meddler"

        def learn(self, train, rng):
            getattr(train, array)[0] = 1

    results = recbench.run({"dataset": made_up(), "split": "random", "models": {"M": "meddler"}})
    assert "read-only" in results.failures[0]


def test_a_win_for_popularity_is_pointed_out():
    models = {"Popular": "popularity", "Flat": {"model": "baseline", "effects": "none"}}
    config = {"dataset": "synthetic-100k", "split": "random", "metrics": ["rmse", "catalog_ndcg"]}
    [note] = recbench.run(config | {"models": models}).manifest.notes
    assert "most rated items beats every model on catalog_ndcg" in note


def test_results_are_not_replaced_by_those_of_other_ratings(tmp_path):
    config = {"split": "random", "models": {"B": "baseline"}, "figures": {}}
    for _ in range(2):
        recbench.run(config | {"dataset": made_up()}, out=tmp_path)
    with pytest.raises(InputError, match="another config"):
        recbench.run(config | {"dataset": made_up(seed=1)}, out=tmp_path)


def test_another_tuning_metric_scores_the_cached_candidates_anew(workdir):
    config = write_config(workdir, models=MODELS)
    before = recbench.run(config)
    cached = recbench.run(config, overrides=["tuning.metric=rated_f1"])
    assert {fit.status for fit in cached.manifest.fits if fit.stage == "validation"} == {"cached"}
    fresh = recbench.run(config, overrides=["tuning.metric=rated_f1"], fresh=True)
    assert cached.tuning == fresh.tuning != before.tuning
