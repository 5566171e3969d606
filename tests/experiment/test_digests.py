"""A change to any code that a fit runs must empty the cache."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, write_config

from recbench.experiment import digests
from recbench.models.built_in import BUILT_IN

# Prints every file of recbench that fits import, from the ratings to the cache.
FITS = """
import sys, recbench
from recbench.config.source import ConfigSource
from recbench.experiment.cache import Cache
from recbench.experiment.executors.local import Local
from recbench.experiment.experiment import Datasets, Experiment
from recbench.experiment.runner import Runner

experiment = Experiment(ConfigSource("study.yaml"), Datasets(None))
cache = Cache(experiment.folds, [], fresh=True)
assert not Runner(experiment, cache, Local(experiment.folds)).run().errors
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("recbench")), sep="\\n")
"""


@pytest.fixture
def package(tmp_path):
    """A copy that is free to edit."""
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(digests.PACKAGE, tmp_path / "copy/recbench", ignore=ignored)


def test_every_file_that_fits_import_is_in_the_digest(workdir, package, monkeypatch):
    (workdir / "items.csv").write_text("item,size\n" + "".join(f"{i},{i % 7}\n" for i in range(40)))
    dataset = {"path": "ratings.csv", "item_file": "items.csv"}
    models = {name: name for name in BUILT_IN}
    write_config(workdir, dataset=dataset, models=models, metrics=["rmse", "catalog_ndcg"])
    imported = subprocess.check_output([sys.executable, "-c", FITS], text=True).splitlines()
    names = [Path(file).relative_to(digests.PACKAGE) for file in imported if file.endswith(".py")]
    assert Path("models/bayesian/gibbs.py") in names

    monkeypatch.setattr(digests, "PACKAGE", package)
    uncached, seen = digests.source_digest.__wrapped__, set()
    for name in names:
        seen.add(uncached())
        with (package / name).open("a") as file:
            file.write("# edited\n")
        assert uncached() not in seen, name


def test_edited_source_or_kernels_are_fitted_again(workdir, package):
    def statuses():
        env = os.environ | {"PYTHONPATH": str(package.parent), "RECBENCH_KERNELS": "portable"}
        subprocess.run([*COMMAND, "run", "study.yaml"], env=env, check=True, capture_output=True)
        fits = json.loads((workdir / "results/study/run.json").read_text())["fits"]
        return {fit["status"] for fit in fits}

    write_config(workdir)
    assert (statuses(), statuses()) == ({"done"}, {"cached"})
    [kernels] = package.glob("kernels/_portable*")
    for path, expected in [
        (package / "models/baselines/baseline.py", "done"),
        (kernels, "done"),
        (package / "report/wording.py", "cached"),
    ]:
        with path.open("ab") as file:
            file.write(b"# edited\n")
        assert statuses() == {expected}, path
