"""Verdicts on made-up results: first ones that bear the thesis out, then with one thing changed."""

import shlex
import shutil
from dataclasses import replace
from functools import cache
from importlib.resources import files
from urllib.parse import quote

import msgspec
import pytest
from support import tamper

from recbench.config.entries import combinations
from recbench.config.overrides import folder_name
from recbench.config.source import ConfigSource
from recbench.results.manifest import StoredConfig
from recbench.results.tables import Results
from recbench.thesis.folders import CONFIGS
from recbench.thesis.runs import CLASSIC

ERRORS = {"SVD": 0.71, "SVD SF": 0.70, "JMSD": 0.712, "SING": 0.713}
MINE = ["seed=1", "models.COS.min_overlap=2"]


def as_the_thesis_says(label, metric, swept):
    method = label.partition(",")[0]
    if metric == "coverage":
        return 1 if "SVD" in label else 0.9
    if metric != "user_mae":
        return 0.3 if label in CLASSIC else 0.4
    too_few = max(0, 4 - swept.get("factors", 4)) * (method == "SVD")
    return ERRORS.get(method, 0.8) + 0.01 * too_few + 0.1 * (swept.get("regularization") == 0.02)


def seconds(label):
    return {"SVD": 30, "SVD SF": 30, "Short, cached": 2, "Short, uncached": 3}.get(label, 1)


@cache
def shipped(name):
    return ConfigSource(files("recbench.configs") / f"{name}.yaml").config


def made_up(name, real):
    """`real` is the manifest of a run, which lends what no claim looks at."""
    config = shipped(name)
    changes = {
        "config": msgspec.convert(config.model_dump(mode="json"), StoredConfig),
        "swept": {label: list(entry.sweep) for label, entry in config.models.items()},
        "data": replace(real.data, name="ml-1m"),
        "protocol": msgspec.structs.replace(real.protocol, splits=1),
    }
    results = Results(msgspec.structs.replace(real, **changes))
    for label, entry in config.models.items():
        for swept in combinations(entry.sweep):
            row = {"label": label, "split": 0, "splits": 1, "threads": 1, **swept}
            results.timings.append(row | {"fit_seconds": seconds(label), "predict_seconds": 0.1})
            results.summary.extend(
                row | {"metric": m, "top_n": n, "value": as_the_thesis_says(label, m, swept)}
                for m in config.metrics
                for n in (config.top_n if m.startswith("rated") else [None])
            )
        results.factors.extend(
            row | {"factor": n, "singular_value": 10.0**-n, "kept": n <= 4} for n in range(1, 6)
        )
    pair = {"metric": "user_mae", "first": "SVD", "second": "SVD SF", "p_holm": 0.001}
    results.comparisons.append(pair)
    return results


@pytest.fixture
def runs(awkward):
    return {name: made_up(name, awkward.results.manifest) for name in CONFIGS}


@pytest.fixture
def judge(runs, store, command, tmp_path):
    """Gives the verdicts that are not "holds", and the page."""

    def judge():
        for name, results in runs.items():
            store(results, tmp_path / name)
        done = command("claims", tmp_path)
        assert done.status == 0
        assert [int(row["claim"]) for row in done.rows] == list(range(1, 11))
        verdicts = {int(r["claim"]): r["verdict"] for r in done.rows if r["verdict"] != "holds"}
        return verdicts, (tmp_path / "claims.md").read_text(encoding="utf-8")

    return judge


def test_results_that_bear_the_thesis_out(judge, tmp_path):
    (tmp_path / "mae").mkdir()
    (tmp_path / "mae/figure 7.png").touch()
    verdicts, page = judge()
    assert verdicts == {}
    assert "measured on ml-1m" in page
    assert "the claim holds at λ = 0.05, 0.1, 0.15, 0.2." in page
    assert "(mae/figure%207.png)" in page
    assert "depart" not in page


@pytest.mark.parametrize(
    ("table", "where", "change", "expected"),
    [
        ("mae.summary", {"label": "JMSD", "k": 900}, {"value": 0.705}, {1: "partly"}),
        ("mae.summary", {"label": "JMSD", "k": 900}, {"value": 0.69}, {1: "fails"}),
        ("mae.summary", {"label": "SING"}, {"value": 0.72}, {2: "partly"}),
        ("mae.summary", {"label": "COS", "k": 1500}, {"value": 0.713}, {2: "partly"}),
        ("factors.summary", {"label": "SVD", "factors": 7}, {"value": 0.705}, {3: "partly"}),
        ("factors.summary", {"label": "SVD", "factors": 2}, {"value": 0.71}, {3: "partly"}),
        ("factors.summary", {"factors": 9}, {"value": 0.6}, {3: "fails"}),
        ("coverage.summary", {"label": "SVD SF"}, {"value": 0.9999}, {4: "partly"}),
        ("coverage.summary", {"label": "MSD", "k": 50}, {"value": 1}, {4: "partly"}),
        ("precision_recall.summary", {"label": "JMSD"}, {"value": 0.38}, {5: "partly"}),
        ("precision_recall.summary", {"label": "SVD"}, {"value": 0.2}, {5: "fails"}),
        ("timing.factors", {"label": "SVD, singular stop"}, {"kept": True}, {6: "partly"}),
        ("timing.timings", {"label": "Short, cached"}, {"fit_seconds": 0.3}, {7: "partly"}),
        ("timing.timings", {"label": "Short, cached"}, {"fit_seconds": 4}, {7: "fails"}),
        ("timing.timings", {"label": "SVD, change stop"}, {"fit_seconds": 16}, {8: "partly"}),
        ("timing.summary", {"label": "SVD, change stop"}, {"value": 0.714}, {8: "partly"}),
        ("mae.comparisons", {}, {"p_holm": 0.2}, {9: "fails"}),
        ("mae.summary", {"label": "SVD SF"}, {"value": 0.711}, {9: "fails"}),
        ("mae.timings", {"label": "SING"}, {"predict_seconds": 20}, {10: "fails"}),
        ("coverage.summary", {"label": "MSD", "k": 50}, {"value": None}, {4: "not measured"}),
    ],
)
def test_one_change_turns_one_verdict(runs, judge, table, where, change, expected):
    config, name = table.split(".")
    for row in getattr(runs[config], name):
        if where.items() <= row.items():
            row.update(change)
    assert judge()[0] == expected


def test_what_is_absent_is_not_measured_and_has_a_command(runs, judge):
    del runs["timing"], runs["regularization"]
    runs["coverage"].summary[:] = [r for r in runs["coverage"].summary if r["label"] != "COS"]
    verdicts, page = judge()
    assert verdicts == dict.fromkeys([4, 6, 7, 8], "not measured")
    assert "recbench run configs/timing.yaml --jobs 1 --out" in page
    assert "recbench run configs/regularization.yaml" in page
    assert "coverage has no label COS" in page


def test_departures_are_flagged_as_text(runs, judge):
    tamper(runs["mae"].manifest.data, name="<b>x</b>", synthetic=True, sha256="2")
    runs["mae"].manifest.config.models["SVD"]["regularization"] = 0.05
    runs["timing"].timings[0]["threads"] = 2
    page = judge()[1]
    assert r"\<b\>x\</b\> (synthetic data)" in page
    assert "**Synthetic data.**" in page
    assert "Changed from the shipped config in mae: models.SVD.regularization." in page
    assert "not all use the same data" in page
    assert "several threads" in page


def test_other_results_under_a_thesis_name_are_not_judged(mixed, command, tmp_path):
    for name in CONFIGS:
        shutil.copytree(mixed.folder, tmp_path / name)
    assert {row["verdict"] for row in command("claims", tmp_path).rows} == {"not measured"}


def test_no_results_at_all_is_bad_input(command, tmp_path):
    done = command("claims", tmp_path)
    assert done.status == 2
    assert "recbench run configs/mae.yaml" in done.err
    assert not any(tmp_path.iterdir())


@pytest.fixture
def made_with(runs, store, tmp_path, monkeypatch):
    """Stores runs where `recbench run --set` would, and with the command that it records."""
    monkeypatch.chdir(tmp_path)

    def made_with(overrides, *names, out=None):
        for name in names:
            words = ["recbench", "run", f"configs/{name}.yaml"]
            words += [word for text in overrides for word in ("--set", text)]
            manifest = msgspec.structs.replace(runs[name].manifest, command=shlex.join(words))
            folder = f"{out}/{name}" if out else f"results/{folder_name(name, overrides)}"
            store(replace(runs[name], manifest=manifest), tmp_path / folder)

    return made_with


def measured(done):
    return {int(row["claim"]) for row in done.rows if row["verdict"] != "not measured"}


def test_runs_with_overrides_are_found_and_the_advice_keeps_those_that_apply(
    made_with, command, tmp_path
):
    (folder := tmp_path / "results" / folder_name("mae", MINE)).mkdir(parents=True)
    (folder / "mae.png").touch()
    made_with(MINE, "mae")
    done = command("claims")
    assert measured(done) == {1, 2, 9, 10}
    assert "Run: recbench run configs/factors.yaml --set seed=1\n" in done.err
    assert "coverage.yaml --set seed=1 --set models.COS.min_overlap=2\n" in done.err
    assert f"({quote(folder.name)}/mae.png)" in (tmp_path / "results/claims.md").read_text()
    made_with(["seed=1"], "factors")
    assert measured(command("claims", folder)) == {1, 2, 3, 9, 10}


def test_the_advice_keeps_both_overrides_and_out(made_with, command):
    made_with(["dataset=synthetic-100k"], "mae", out="demo")
    advice = "recbench run configs/factors.yaml --set dataset=synthetic-100k --out demo\n"
    assert advice in command("claims", "demo").err


def test_runs_with_overrides_never_displace_the_plain_ones(made_with, command, tmp_path):
    made_with([], *CONFIGS)
    made_with(["seed=1"], "factors")
    assert len(measured(command("claims"))) == 10
    page = (tmp_path / "results/claims.md").read_bytes()
    assert measured(command("claims", "--set", "seed=1")) == {3}
    assert (tmp_path / "results/claims.md").read_bytes() == page
    assert "mae.yaml --set seed=1\n" in (tmp_path / "results/claims+seed=1.md").read_text()


def test_between_runs_with_different_overrides_the_user_chooses(made_with, command):
    made_with(["seed=1"], "factors")
    made_with(["seed=2"], "factors")
    done = command("claims")
    assert done.status == 2
    assert "claims results/factors+seed=1 or recbench claims results/factors+seed=2" in done.err
    assert measured(command("claims", "results/factors+seed=2")) == {3}
