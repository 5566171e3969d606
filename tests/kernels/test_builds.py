"""The kernels' and models' tests again, on every build that this processor can run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recbench.kernels import BUILD, usable_builds

ROOT = Path(__file__).parents[2]
TESTS = [
    "tests/kernels/test_kernels.py",
    "tests/algebra",
    "tests/models/test_list_twins.py",
    # Between them, these reach each model's kernels for fitting, pairs, lists and folding in.
    "tests/contract/test_contract.py::test_same_seed_same_numbers_with_any_threads",
    "tests/contract/test_contract.py::test_lists_hold_the_best_unseen_predictions",
    "tests/contract/test_contract.py::test_folding_in_leaves_the_model_alone_and_hides_seen_items",
    "tests/contract/test_contract.py::test_tiny_data_gives_finite_scores_or_abstains",
]


def python(*words, cwd=ROOT, **env):
    command = [sys.executable, *words]
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("build", [name for name in usable_builds() if name != BUILD])
def test_other_instruction_sets(build):
    status, output = python("-m", "pytest", "-q", "-x", *TESTS, RECBENCH_KERNELS=build)
    assert status == 0, output


def test_with_bounds_checks(tmp_path):
    for folder in ("recbench", "configs", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.so"))
    for file in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path)
    checked = {"cwd": tmp_path, "RECBENCH_KERNELS": "portable", "PYTHONPATH": str(tmp_path)}
    status, output = python("setup.py", "build_ext", "-i", RECBENCH_BOUNDS_CHECKS="1", **checked)
    assert status == 0, output

    stray = "from recbench.kernels import loops; import numpy as np;"
    stray += "loops.count_groups(np.array([1], 'i'), np.zeros(1, int))"
    assert "IndexError" in python("-c", stray, **checked)[1]
    status, output = python("-m", "pytest", "-q", "-x", *TESTS, **checked)
    assert status == 0, output
    assert "IndexError" not in output  # inline functions cannot raise, and only print
