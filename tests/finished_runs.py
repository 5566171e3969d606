"""Fixtures for the tests that start from stored results."""

import copy
import csv
import io
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import recbench
from recbench.cli import main

AWKWARD = ["<b>x</b>", "$5 & 10%", "=1+1", "../x", "_a|b $\\oops$ [1] λé中"]


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs a config on a few ratings, and gives its results and their folder."""
    home = tmp_path_factory.mktemp("report")
    rng = np.random.default_rng(0)
    taste = rng.normal(3, 0.7, (60, 1)) + rng.normal(0, 0.9, 40) + rng.normal(0, 0.4, (60, 40))
    rated = np.argwhere(rng.random(taste.shape) < np.linspace(0.1, 0.9, 40))
    lines = [f"{u},{i},{taste[u, i].round().clip(1, 5)}" for u, i in rated]
    (home / "ratings.csv").write_text("\n".join(["user,item,rating", *lines]))

    def run(**config):
        out = tmp_path_factory.mktemp("out")
        basics = {"dataset": str(home / "ratings.csv"), "split": {"kind": "kfold", "folds": 2}}
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RECBENCH_CACHE", str(home / "cache"))
            results = recbench.run(basics | {"figures": {}} | config, out=out)
        return SimpleNamespace(results=results, folder=out / "experiment")

    return run


@pytest.fixture(scope="session")
def _mixed(run):
    return run(
        models={
            "Mean": {"model": "baseline", "effects": "none"},
            "Biases": "baseline",
            "Twin": "baseline",
            "Near": {"model": "user-knn", "k": [10, 2, 5], "similarity": ["msd", "pearson"]},
            "Filled": {"model": "item-knn", "fallback": "baseline", "tune": {"k": [1, 2]}},
            "Popular": "popularity",
            "Wild": {"model": "funk-svd", "factors": 1, "learning_rate": [0.01, 1000]},
        },
        metrics=["rmse", "catalog_ndcg"],
        top_n=[3, 9, 20],
    )


@pytest.fixture
def mixed(_mixed):
    """Sweeps, tuning, a fallback, a model that only ranks and a failed fit. Free to edit."""
    return copy.deepcopy(_mixed)


@pytest.fixture(scope="session")
def awkward(run):
    """A run whose labels and titles would mean something in HTML, Markdown, LaTeX or a path."""
    title = "<i>$a_b$</i> & 5%"
    made = run(
        title=title,
        models={label: {"model": "user-knn", "k": 3 + k} for k, label in enumerate(AWKWARD)},
        figures={"errors": {"x": "mae", "y": "rmse", "title": title}},
    )
    return SimpleNamespace(**vars(made), labels=AWKWARD, title=title)


@pytest.fixture
def store():
    def store(results, folder):
        folder.mkdir(parents=True, exist_ok=True)
        results.write_tables(folder)
        results.manifest.write(folder)
        return folder

    return store


@pytest.fixture
def command(monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["recbench", *map(str, words)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        rows = list(csv.DictReader(io.StringIO(out)))
        return SimpleNamespace(status=end.value.code, rows=rows, err=err)

    return command
