"""Real processes that are killed, interrupted, or spread over a cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from support import COMMAND, cli, write_config

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PLUGIN = """
import os, pathlib, signal, time
import recbench

class Trap(recbench.Baseline):
    name = "trap"

    def fit(self, ratings, *, seed, split):
        if os.environ.get("TRAP") == f"kill {split}":
            os.kill(os.getpid(), signal.SIGKILL)
        while os.environ.get("TRAP") == f"hang {split}":
            pathlib.Path("hanging").touch()
            time.sleep(0.05)
        return super().fit(ratings)

def die_at(name, count):
    real, calls = getattr(pathlib.Path, name), []
    def fatal(*args):
        calls.append(args)
        if len(calls) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*args)
    setattr(pathlib.Path, name, fatal)

if os.environ.get("TRAP", "").startswith(("replace", "rename")):
    die_at(os.environ["TRAP"].split()[0], int(os.environ["TRAP"].split()[1]))
"""
MODELS = {
    "MF": {"model": "biased-mf", "factors": 4, "tune": {"regularization": [0.05, 0.5]}},
    "k-NN": {"model": "item-knn", "k": [3, 9]},
    "Trap": "trap",
}
FITS = 3 * (3 + 1 + 1)
TABLES = ["metrics.csv", "summary.csv", "tuning.csv", "comparisons.csv"]


@pytest.fixture
def command(workdir):
    (workdir / "trap.py").write_text(PLUGIN)
    config = write_config(workdir, models=MODELS, split={"kind": "kfold", "folds": 3})
    return ["run", config.name, "--plugin", "trap.py"]


def tables(folder):
    return [(folder / "study" / name).read_bytes() for name in TABLES]


@pytest.fixture
def unbroken(command, workdir, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("RECBENCH_CACHE", str(workdir / "another-cache"))
        cli(*command, "--out", "unbroken")
    return tables(workdir / "unbroken")


@contextmanager
def started(*words, **env):
    process = subprocess.Popen(words, env=os.environ | env, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "trap",
    ["kill 0", "kill 2", "replace 4", "rename 1", f"replace {FITS + 3}", "rename 2"],
    ids=["first fit", "late fit", "caching", "before swap", "mid swap", "end of swap"],
)
def test_a_killed_run_resumes_to_the_same_bytes(command, workdir, unbroken, trap, private_cache):
    cli(*command, "--set", "seed=1", "--out", "results")
    earlier, cached = tables(workdir / "results"), len(list(private_cache.glob("*.npz")))
    with started(*COMMAND, *command, "--jobs", "1", TRAP=trap) as process:
        assert process.wait(60) == -signal.SIGKILL
    if (workdir / "results/study").exists():
        assert tables(workdir / "results") == earlier
    finished = len(list(private_cache.glob("*.npz"))) - cached
    cli(*command)
    assert tables(workdir / "results") == unbroken
    fits = json.loads((workdir / "results/study/run.json").read_text())["fits"]
    assert sum(fit["status"] == "cached" for fit in fits) == finished > 0
    assert not [path for path in (workdir / "results").glob(".*") if path.is_dir()]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_a_stuck_run_and_keeps_finished_fits(
    command, workdir, private_cache, stop
):
    with started(*COMMAND, *command, "--jobs", "2", TRAP="hang 1") as process:
        wait_for((workdir / "hanging").exists)
        process.send_signal(stop)
        assert process.wait(10) == 130
    assert len(list(private_cache.glob("*.npz"))) >= 4
    assert not (workdir / "results/study").exists()


def test_an_edited_plugin_is_fitted_again(command, workdir):
    cli(*command)
    (workdir / "trap.py").write_text(PLUGIN + "# edited\n")
    cli(*command)
    fits = json.loads((workdir / "results/study/run.json").read_text())["fits"]
    assert {fit["label"] for fit in fits if fit["status"] == "done"} == {"Trap"}


def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    command, workdir, unbroken, private_cache
):
    pytest.importorskip("distributed")
    dask, local = [sys.executable, "-m", "dask"], ["--host", "127.0.0.1", "--no-dashboard"]
    meeting = ["--scheduler-file", str(workdir / "scheduler.json")]
    with ExitStack() as stack:
        web = ["--dashboard-address", "127.0.0.1:0"]
        stack.enter_context(started(*dask, "scheduler", *local, *web, "--port", "0", *meeting))
        wait_for(
            lambda: (path := workdir / "scheduler.json").exists() and "address" in path.read_text()
        )
        address = json.loads((workdir / "scheduler.json").read_text())["address"]
        worker = [*dask, "worker", address, *local, *web, "--nthreads", "1", "--no-nanny"]
        doomed = stack.enter_context(started(*worker, TRAP="hang 0"))
        run = stack.enter_context(started(*COMMAND, *command, "--scheduler", address))
        wait_for((workdir / "hanging").exists)
        stack.enter_context(started(*worker))
        wait_for(lambda: any(private_cache.glob("*.npz")))
        doomed.kill()
        assert run.wait(90) == 0
    assert tables(workdir / "results") == unbroken


def test_an_unreachable_scheduler_is_an_error(command):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli(*command, "--scheduler", address, status=2).stderr
