"""Files that a released recbench wrote must open, whole, in every later one.

Never rewrite them. A new format gets a new folder, made by running this file as a script.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import all_pairs, from_rows, made_up

import recbench
from recbench.contract.training import learned
from recbench.models import registry
from recbench.models.built_in import BUILT_IN
from recbench.results.best_settings import final_settings

STORED = Path(__file__).with_name("stored")


def given_by(model):
    folded = model.fold_in(from_rows("new,1,5 new,2,1 new,4,4"))
    scores = [model.predict(*all_pairs(model.train)), folded.predict("new", range(6))]
    return np.concatenate(scores)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda path: path.stem)
def test_a_stored_model_predicts_as_it_did(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    predictions = given_by(recbench.load_model(path))
    # Format 1's answers go on with list scores, which were damped by another rule.
    assert_allclose(predictions, expected[: 8 * 6 + 6], atol=1e-3)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda path: path.stem)
def test_a_stored_model_lists_as_a_new_one_would(path):
    model = recbench.load_model(path)
    assert (model.settings.fallback, model.settings.support_damping) == (None, None)
    fresh = registry.build(model.description).fit(model.train)
    if model.name == "bayesian-mf":  # a new fit takes other draws
        vars(fresh).update(learned(model))
    assert_allclose(model.recommend().score, fresh.recommend().score, atol=1e-3)


@pytest.mark.parametrize("stored", sorted(STORED.glob("*/results")), ids=lambda p: p.parent.name)
def test_stored_results_open_whole_and_redraw(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "results")
    recbench.plot(folder)
    results = recbench.Results.read(folder)
    rows = {table.stem: len(table.read_text().splitlines()) - 1 for table in stored.glob("*.csv")}
    assert {table: len(getattr(results, table)) for table in rows} == rows
    assert len(rows) >= 7
    assert "Funk" in (folder / "report.html").read_text(encoding="utf-8")


def test_format_1_gains_its_best_settings_and_loses_nothing(tmp_path):
    stored = STORED / "format-1/results"
    folder = shutil.copytree(stored, tmp_path / "results")
    for _ in ("as released", "as redrawn"):
        assert final_settings(recbench.Results.read(folder).manifest, "k-NN", {})["k"] == 9
        recbench.plot(folder)
    before, after = (json.loads((each / "run.json").read_text()) for each in (stored, folder))
    best = [{"label": "k-NN", "swept": {}, "tuned": {"k": 9}}]
    assert set(after.pop("checksums")) == {table.name for table in folder.glob("*.csv")}
    assert after == before | {
        "format": 2,
        "best_settings": best,
        "rankers": [],
        "train_command": None,
        "datasets": {},
        "integer_ids": [],
        "own_metrics": {},
    }


def store(folder):
    ratings, found = made_up(users=8, items=6, density=0.7), {}
    for name in BUILT_IN:
        few = (
            {"factors": 2} if "factors" in registry.model_class(name).Settings.model_fields else {}
        )
        model = registry.build({"model": name, **few}).fit(ratings)
        model.save(folder / f"{name}.npz")
        found[name] = given_by(model).round(4).tolist()
    (folder / "answers.json").write_text(json.dumps(found) + "\n")
    models = {
        "Funk": {"model": "funk-svd", "factors": [1, 2]},
        "k-NN": {"model": "item-knn", "tune": {"k": [2, 9]}},
    }
    with TemporaryDirectory() as out:
        config = {"dataset": made_up(), "split": "random", "models": models, "figures": {}}
        recbench.run(config, out=out)
        unneeded = shutil.ignore_patterns("*.html", "ranking.*")
        shutil.copytree(Path(out, "experiment"), folder / "results", ignore=unneeded)


if __name__ == "__main__":
    store(Path(sys.argv[1]))
