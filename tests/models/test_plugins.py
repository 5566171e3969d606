"""A plugin's models are known for as long as its run lasts."""

import sys

import pytest
from support import write_config

import recbench
from recbench import InputError

CONSTANT = """
import numpy as np, recbench

class Constant(recbench.Model):
    name = "constant"

    def learn(self, train, rng):
        pass

    def estimate(self, users, items):
        return np.full(len(users), {})
"""


def test_each_run_has_its_own_plugins(workdir):
    config, errors = write_config(workdir, models={"C": "constant"}), []
    for level in (1, 3, 1):
        (workdir / f"at{level}.py").write_text(CONSTANT.format(level))
        results = recbench.run(config, plugins=[f"at{level}.py"])
        errors.append(results.summary[0]["value"])
    assert errors[0] == errors[2] > errors[1]
    with pytest.raises(InputError, match="unknown model 'constant'"):
        recbench.run(config)


def test_the_models_of_a_module_that_a_plugin_imports_stay_known(workdir, monkeypatch):
    (workdir / "shared_models.py").write_text(CONSTANT.format(3))
    (workdir / "mine.py").write_text("from shared_models import *\nclass M(Constant): name = 'm'")
    monkeypatch.syspath_prepend(workdir)
    config = write_config(workdir, models={"C": "constant", "M": "m"})
    try:
        for _ in range(2):
            assert not recbench.run(config, plugins=["mine.py"]).failures
    finally:
        del sys.modules["shared_models"]
