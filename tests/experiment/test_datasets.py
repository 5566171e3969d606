"""Several datasets in one run, a reference, and the table that they make."""

import gc
import json
import shutil
import subprocess
import weakref

import numpy as np
import pytest
from pytest import approx
from scipy.stats import friedmanchisquare
from support import cli, csv_rows, made_up, write_config, write_ratings

import recbench
from recbench.data import loading
from recbench.evaluation.statistics import friedman, holm
from recbench.report.across_datasets import across_datasets
from recbench.results.diff import Diff

MODELS = {
    "Mine": {"model": "als", "tune": {"factors": [2, 4]}},
    "Biases": "baseline",
    "Mean": {"model": "baseline", "effects": "none"},
}
SWEEP = {"model": "item-knn", "k": {"from": 1, "to": 30}}
OWN_SPLIT = {"kind": "random", "test": 0.3, "repeats": 3}
DATASETS = {"A & B": "a.csv", "007": {"path": "b.csv", "split": OWN_SPLIT}, "C": "c.csv"}


@pytest.fixture
def config(workdir):
    for seed, name in enumerate("abc"):
        write_ratings(workdir / f"{name}.csv", made_up(seed, users=60 + seed))
    keys = {"dataset": None, "datasets": DATASETS, "models": MODELS, "reference": "Mine"}
    return write_config(workdir, predictions=True, **keys)


def test_each_dataset_has_the_rows_of_a_run_on_it_alone_and_shares_its_cache(config, workdir):
    together = recbench.run(config)
    assert together == recbench.Results.read("results/study")
    keys = {"dataset": "b.csv", "split": OWN_SPLIT, "reference": "Mine", "predictions": True}
    alone = recbench.run(write_config(workdir, "alone", models=MODELS, **keys))
    assert {fit.status for fit in alone.manifest.fits} == {"cached"}
    for table in ("metrics", "summary", "tuning", "comparisons", "breakdown", "predictions"):
        rows = [row for row in getattr(together, table) if row["dataset"] == "007"]
        assert rows == [{"dataset": "007"} | row for row in getattr(alone, table)]
    assert together.on("007").manifest.best_settings == alone.manifest.best_settings


def test_one_dataset_is_in_memory_at_a_time(config, monkeypatch):
    loaded, load = [], loading.load

    def watched(*given, **keys):
        assert not any(ids() for ids in loaded)
        loaded.append(weakref.ref((data := load(*given, **keys)).user_ids))
        return data

    monkeypatch.setattr(loading, "load", watched)
    gc.disable()
    try:
        recbench.run(config)
    finally:
        gc.enable()
    assert len(loaded) == 2 * 3


def test_a_mistake_in_the_last_dataset_is_found_before_any_fit(config, private_cache):
    with pytest.raises(recbench.InputError, match=r"datasets\.C\.threshold: 9 is outside"):
        recbench.run(config, overrides="datasets.C.threshold=9")
    assert not private_cache.exists()


def test_only_the_reference_is_tested_and_corrected_for(config):
    results = recbench.run(config)
    tests = [row for row in results.comparisons if (row["dataset"], row["metric"]) == ("C", "rmse")]
    assert [(row["first"], row["second"]) for row in tests] == [
        ("Mine", "Biases"),
        ("Mine", "Mean"),
    ]
    assert [row["p_holm"] for row in tests] == approx(holm([row["p_value"] for row in tests]))
    table = across_datasets(results)
    assert table.full_titles[1::2] == ["A & B: RMSE", "007: RMSE", "C: RMSE", "Mean rank"]
    assert [row[5].versus for row in table.cells] == [
        "",
        *("•" * (t["p_holm"] < 0.05) for t in tests),
    ]
    assert [(row[0].text, row[-1].text) for row in table.cells] == [
        ("Mine", "1.00"),
        ("Biases", "2.00"),
        ("Mean", "3.00"),
    ]
    assert results.ranks[0]["friedman_p"] == approx(1 / 36, abs=0.004)  # 3! of 3!³ orders


def test_friedman_agrees_with_the_chi_square_on_many_datasets():
    losses = np.random.default_rng(0).normal([0, 0.1, 0.3, 0.4], 1, (60, 4))
    ranks, p = friedman(losses)
    assert ranks == approx((losses.argsort().argsort() + 1).mean(axis=0))
    assert p == approx(friedmanchisquare(*losses.T).pvalue, abs=0.01)


def test_the_other_commands_take_such_a_folder(config, workdir):
    rows = csv_rows(cli("run", config).stdout)
    assert {row["config"] for row in rows} == {"study/A & B", "study/007", "study/C"}
    train = "train", "b.csv", "--from", "results/study", "--label", "Mine", "--out", "m.npz"
    assert "--dataset" in cli(*train, status=2).stderr
    cli(*train, "--dataset", "007")
    cli("check", "results/study", "--dataset", "007", "--label", "Mine", "--beats", "Mean")
    before = (workdir / "results/study/report.html").read_bytes()
    recbench.plot("results/study")
    assert (workdir / "results/study/report.html").read_bytes() == before
    recbench.run(
        config,
        out="other",
        overrides=f"datasets={json.dumps({'C': 'b.csv', '007': DATASETS['007']})}",
    )
    (diff := Diff()).compare(workdir / "results", workdir / "other")
    assert {row["config"] for row in diff.problems} == {"study/A & B", "study/C"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_compiles(config, workdir):
    recbench.run(config)
    body = r"\input{results/study/ranking} Table~\ref{tab:study}"
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (workdir / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
    assert "tab:study" in (workdir / "paper.aux").read_text()


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"dataset": "a.csv"}, "give this or `datasets`"),
        ({"datasets": ["a.csv", "x/a.csv"]}, "Give each a `label`"),
        ({"reference": "Mien"}, "Did you mean 'Mine'"),
        ({"models": {"Mine": {"model": "als", "factors": [1, 2]}}}, "has a sweep"),
    ],
)
def test_mistakes(keys, complaint):
    with pytest.raises(recbench.InputError, match=complaint):
        recbench.run({"datasets": DATASETS, "models": MODELS, "reference": "Mine"} | keys)


def several(models, **keys):
    datasets = {name: made_up(seed) for seed, name in enumerate("abc")}
    return recbench.run({"datasets": datasets, "split": "random", "models": models} | keys)


def test_a_sweep_outside_the_table_leaves_its_tests_alone():
    models = {"Mine": "als", "Biases": "baseline"}
    keys = {"reference": "Mine", "table": {"models": list(models)}}
    plain, more = several(models, **keys), several(models | {"K": SWEEP | {"k": [1, 2]}}, **keys)
    assert [row for row in more.comparisons if row["second"] == "Biases"] == plain.comparisons


def test_a_long_sweep_in_the_table_is_marked_untested_and_never_bold():
    models = {"Mean": MODELS["Mean"], "K": SWEEP}
    table = across_datasets(several(models, reference="Mean", table={"models": list(models)}))
    assert {cell.marks for row in table.cells[1:] for cell in row[1:]} == {"‡"}
    assert "‡: not tested." in table.explained()


def test_a_model_that_skips_ratings_ranks_last():
    class Choosy(recbench.ALS):
        name = "choosy"

        def estimate(self, users, items):
            truth = made_up().to_frame().set_index(["user", "item"]).rating
            right = truth.reindex(zip(map(str, users), map(str, items), strict=True)).to_numpy()
            return np.where(users % 5 == 0, right, np.nan)

    models = {"Choosy": {"model": "choosy", "fallback": "none"}, "Biases": "baseline"}
    results = several(models, datasets={"a": made_up(), "b": made_up()}, metrics="rmse")
    assert results.summary[0]["value"] == 0
    assert {row["label"]: row["mean_rank"] for row in results.ranks} == {"Choosy": 2, "Biases": 1}


def test_the_table_says_which_dataset_trained_on_a_share():
    half = {"path": made_up(), "split": {"kind": "random", "train_share": 0.5}}
    results = several({"M": "baseline"}, datasets={"a": made_up(), "b": half})
    remarks = [remark for remark in across_datasets(results).remarks if "Trained" in remark]
    assert remarks == ["b: Trained on 50% of each training set."]
