"""Where the cache is, how large it gets, and that it never gives a fit that is out of date."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from support import cli, made_up, write_config

import recbench

SMALL = {"dataset": made_up(), "split": "random", "models": {"B": "baseline"}}
# Its two fits take about 0.9 MB.
LARGE = SMALL | {"dataset": "synthetic-100k", "split": {"kind": "kfold", "folds": 2}}


def statuses(config, **keys):
    return {fit.status for fit in recbench.run(config | keys).manifest.fits}


def test_a_run_without_out_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE")
    recbench.run(SMALL)
    recbench.run(LARGE)
    assert not any(tmp_path.iterdir())
    recbench.run(SMALL | {"figures": {}}, out="out")
    assert {path.name for path in tmp_path.iterdir()} == {"out", ".recbench-cache"}


def test_what_was_used_longest_ago_goes_first(private_cache, monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_GB", "0.002")
    for seed in 1, 2, 1, 3:
        recbench.run(LARGE | {"seed": seed})
    assert 1e6 < sum(file.stat().st_size for file in private_cache.iterdir()) <= 2e6
    assert [statuses(LARGE, seed=seed) for seed in (1, 3, 2)] == [{"cached"}, {"cached"}, {"done"}]


def test_a_fit_that_is_done_again_takes_no_more_room(monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_GB", "0.002")
    recbench.run(LARGE | {"seed": 1})
    recbench.run(LARGE)
    recbench.run(LARGE, fresh=True)
    assert statuses(LARGE, seed=1) == {"cached"}


def test_a_run_that_exceeds_the_limit_can_still_resume(monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_GB", "0")
    recbench.run(SMALL)
    both = {"B": "baseline", "K": "item-knn"}
    assert [statuses(SMALL, models=both) for _ in range(2)] == [{"cached", "done"}, {"cached"}]


def test_only_its_own_files_are_deleted(private_cache, monkeypatch):
    monkeypatch.setenv("RECBENCH_CACHE_GB", "0")
    private_cache.mkdir()
    mine = {private_cache / name for name in ("model.npz", f"{'a1' * 20}.npz", ".a1.part")}
    for file in mine:
        file.touch()
    recbench.run(SMALL)
    [entry] = set(private_cache.iterdir()) - mine
    shutil.copy(entry, private_cache / f".{entry.name}.0123456789ab.part")  # of a killed run
    recbench.run(SMALL | {"seed": 1})
    [later] = set(private_cache.iterdir()) - mine
    assert later != entry
    assert all(file.exists() for file in mine)


@pytest.mark.parametrize("limit", ["2GB", "-1", "true", "nan"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, limit):
    monkeypatch.setenv("RECBENCH_CACHE_GB", limit)
    with pytest.raises(recbench.InputError, match="RECBENCH_CACHE_GB: should be a number"):
        recbench.run(SMALL)


@pytest.mark.parametrize("step", ["mkdir", "write_text", "open", "replace", "iterdir", "stat"])
def test_deleting_it_just_before_any_step_ends_no_run(private_cache, monkeypatch, step):
    expected, real = recbench.run(SMALL).metrics, getattr(Path, step)
    shutil.rmtree(private_cache)

    def after_deletion(path, *words, **keys):
        if private_cache in (path, path.parent):
            shutil.rmtree(private_cache, ignore_errors=True)
        return real(path, *words, **keys)

    monkeypatch.setattr(Path, step, after_deletion)
    assert recbench.run(SMALL).metrics == expected


def test_deleting_it_over_and_over_ends_no_run(private_cache):
    def delete():
        while not stop.wait(0.0002):
            shutil.rmtree(private_cache, ignore_errors=True)

    config = SMALL | {"split": {"kind": "random", "repeats": 60}}
    expected, stop = recbench.run(config).metrics, threading.Event()
    (deleter := threading.Thread(target=delete)).start()
    try:
        assert recbench.run(config, fresh=True, jobs=2).metrics == expected
    finally:
        stop.set()
        deleter.join()


def test_a_half_deleted_cache_is_kept_out_of_git_again(private_cache):
    recbench.run(SMALL)
    (private_cache / ".gitignore").unlink()
    recbench.run(SMALL | {"seed": 1})
    assert (private_cache / ".gitignore").read_text() == "*\n"


def test_a_file_in_its_place_is_named(private_cache):
    private_cache.touch()
    with pytest.raises(recbench.InputError, match="fits: cannot write to the cache"):
        recbench.run(SMALL)


PLUGIN = """
import sqlite3, numpy as np, recbench
{at_load}
class Level(recbench.Model):
    name = "level"
    class Settings(recbench.Settings):
        path: str = ""
    def learn(self, train, rng):
        self.level = float({in_fit})
    def estimate(self, users, items):
        return np.full(len(users), self.level)
"""


def text_file(level):
    Path("level.txt").write_text(f"{level}\n")


def variable(level):
    os.environ["MY_LEVEL"] = str(level)


def module(level):
    Path("level.py").write_text(f"LEVEL = {level}" + "\n" * level)


def database(level):
    with closing(sqlite3.connect("level.db")) as connection:
        connection.execute(f"pragma user_version = {level}")


def library(level):
    site = Path(f"base/lib/python3.{sys.version_info.minor}/site-packages")
    shutil.rmtree(site, ignore_errors=True)
    (record := site / f"level-{level}.dist-info/RECORD").parent.mkdir(parents=True)
    record.write_text(f"level-{level}.dist-info/RECORD,,\n")
    os.utime(record, (0, 0))  # well before any run starts
    (site / "level.py").write_text(f"LEVEL = {level}\n")
    os.environ["PYTHONPATH"] += f"{os.pathsep}{site.absolute()}"


@pytest.mark.parametrize(
    ("write", "at_load", "in_fit", "path"),
    [
        (text_file, "LEVEL = open('level.txt').read()", "LEVEL", ""),
        (text_file, "", "np.loadtxt('level' + '.txt')", ""),
        (text_file, "import subprocess", "subprocess.getoutput('cat level.txt')", "level.txt"),
        (
            database,
            "",
            "*sqlite3.connect('level.db').execute('pragma user_version').fetchone()",
            "",
        ),
        (variable, "import os", "os.environ['MY_LEVEL']", ""),
        (module, "", "__import__('level').LEVEL", ""),
        (library, "", "__import__('level').LEVEL", ""),
    ],
    ids=[
        "read at load",
        "read in the fit",
        "named by a setting",
        "database",
        "variable",
        "module",
        "library",
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs `cat`, and a POSIX site-packages")
def test_a_plugin_is_fitted_again_when_what_it_uses_changes(
    workdir, monkeypatch, write, at_load, in_fit, path
):
    def run():
        cli("run", config, "--plugin", "mine.py")
        fits = json.loads((workdir / "results/study/run.json").read_text())["fits"]
        return {fit["status"] for fit in fits}, (workdir / "results/study/metrics.csv").read_text()

    monkeypatch.setenv("MY_LEVEL", "")
    monkeypatch.setenv("PYTHONUSERBASE", str(workdir / "base"))
    monkeypatch.setenv("PYTHONPATH", str(workdir), prepend=os.pathsep)
    (workdir / "mine.py").write_text(PLUGIN.format(at_load=at_load, in_fit=in_fit))
    config = write_config(workdir, models={"L": {"model": "level", "path": path}})
    write(2)
    first = run()[1]
    assert run() == ({"cached"}, first)
    write(4)
    assert run()[1] != first


def test_a_model_in_a_script_sees_the_scripts_variables(workdir):
    (workdir / "script.py").write_text(
        PLUGIN.format(at_load="import sys", in_fit="sys.argv[1]")
        + "print(recbench.run({'dataset': 'ratings.csv', 'models': {'L': 'level'}}).summary)"
    )
    os.utime(workdir / "script.py", (0, 0))  # well before it starts
    low, high = (subprocess.check_output([sys.executable, "script.py", n]) for n in "24")
    assert low != high
