import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from support import made_up, write_ratings

import recbench
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.splits import KINDS
from recbench.models import registry

pytest_plugins = ["finished_runs"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("RECBENCH_DATA", "data")).resolve()
    if not any(folder.glob("ml-*")):
        pytest.skip("needs real ratings: set RECBENCH_DATA or run `recbench data fetch`")
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache") / "fits"
    monkeypatch.setenv("RECBENCH_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def private_registry(monkeypatch):
    for names in (registry.MODELS, METRICS, KINDS):
        monkeypatch.setattr(names, "from_program", {})


@pytest.fixture(scope="session")
def real(data_dir):
    """Loads a named dataset, or a file in the data directory, but never downloads."""

    @cache
    def load(name):
        if not (data_dir / name).exists() and not (data_dir / f"{name}.zip").exists():
            pytest.skip(f"needs {name} in the data directory")
        return recbench.load(data_dir / name if "/" in name else name, data_dir=data_dir)

    return load


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty current folder, but for `ratings.csv`, a small made-up dataset."""
    monkeypatch.chdir(tmp_path)
    write_ratings(tmp_path / "ratings.csv", made_up())
    return tmp_path
