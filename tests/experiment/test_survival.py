"""Real processes that are killed, interrupted, or spread over a cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from support import COMMAND, cli, write_config

import recbench

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PLUGIN = """
import os, pathlib, signal, time
import recbench

# Not spelled out, since a variable that a plugin names is part of the cache's key.
trap = os.environ.get("trap".upper(), "")

class Trap(recbench.Baseline):
    name = "trap"

    def fit(self, ratings, *, seed, split):
        if trap == f"kill {split}":
            os.kill(os.getpid(), signal.SIGKILL)
        while trap == f"hang {split}":
            pathlib.Path("hanging").touch()
            time.sleep(0.05)
        if trap == "pause":
            pause()
        return super().fit(ratings)

def pause():
    # As if the fit had taken most of the memory, and kept it.
    import distributed
    distributed.get_worker().memory_manager.memory_limit = 10**7
    time.sleep(1)
    pathlib.Path("paused").touch()

def die_at(name, count):
    real, calls = getattr(pathlib.Path, name), []
    def fatal(*args):
        calls.append(args)
        if len(calls) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*args)
    setattr(pathlib.Path, name, fatal)

if trap.startswith(("replace", "rename")):
    die_at(trap.split()[0], int(trap.split()[1]))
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
    # A shell's background job ignores SIGINT, and would hand that on. A handler is not handed on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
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


@pytest.fixture
def cluster(workdir):
    """A scheduler, and a way to start workers."""
    pytest.importorskip("distributed")
    dask, meeting = [sys.executable, "-m", "dask"], workdir / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            started(*dask, "scheduler", *local, "--port", "0", "--scheduler-file", meeting)
        )
        wait_for(lambda: meeting.exists() and "address" in meeting.read_text())
        address = json.loads(meeting.read_text())["address"]
        worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        yield SimpleNamespace(
            address=address,
            scheduler=scheduler,
            add_worker=lambda *words, **env: stack.enter_context(started(*worker, *words, **env)),
        )


def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    command, workdir, unbroken, private_cache, cluster
):
    doomed = cluster.add_worker(TRAP="hang 0")
    with started(*COMMAND, *command, "--scheduler", cluster.address) as run:
        wait_for((workdir / "hanging").exists)
        cluster.add_worker()
        wait_for(lambda: any(private_cache.glob("*.npz")))
        doomed.kill()
        assert run.wait(90) == 0
    assert tables(workdir / "results") == unbroken


def test_a_search_on_a_cluster_is_the_local_one(workdir, cluster):
    cluster.add_worker()
    config = {"dataset": "ratings.csv", "split": "random", "tuning": {"trials": 9}}
    config["models"] = {"M": {"model": "ials", "tune": "auto"}}
    there = recbench.run(config, scheduler=cluster.address)
    here = recbench.run(config, fresh=True)
    assert (there.tuning, there.metrics) == (here.tuning, here.metrics)


def test_a_plugins_split_and_metric_reach_the_workers(workdir, cluster):
    (workdir / "own.py").write_text(
        "import recbench\n"
        "class Fives(recbench.Split):\n"
        "    kind: str = 'fives'\n"
        "    def test_mask(self, data, rng): return (data.users + data.items) % 5 == 0\n"
        "@recbench.metric('Total', 'error')\n"
        "def total(predictions, n): return predictions.holdout.per_user(predictions.errors)\n"
    )
    cluster.add_worker()
    config = {"dataset": "ratings.csv", "split": "fives", "metrics": "total"}
    config["models"] = {"M": {"model": "als", "tune": {"factors": [1, 2]}}}
    there = recbench.run(config, scheduler=cluster.address, plugins="own.py")
    assert there.tuning == recbench.run(config, fresh=True, plugins="own.py").tuning


def test_a_run_ends_when_its_scheduler_dies(command, workdir, cluster):
    cluster.add_worker(TRAP="hang 0")
    with started(*COMMAND, *command, "--scheduler", cluster.address) as run:
        wait_for((workdir / "hanging").exists)
        cluster.scheduler.kill()
        assert run.wait(90) == 2


def test_the_fits_of_a_paused_worker_go_to_another(command, workdir, unbroken, cluster):
    cluster.add_worker(TRAP="pause")
    with started(*COMMAND, *command, "--scheduler", cluster.address) as run:
        wait_for((workdir / "paused").exists)
        cluster.add_worker()
        assert run.wait(60) == 0
    assert tables(workdir / "results") == unbroken


def test_a_run_ends_when_every_worker_stays_paused(workdir, cluster):
    cluster.add_worker("--memory-limit", "10MB")
    impatient = (
        "from recbench.experiment.executors import cluster; from recbench.cli import main\n"
        "cluster.CHECK_SECONDS, cluster.PAUSE_SECONDS = 0.2, 1; main()"
    )
    words = ["-c", impatient, "run", write_config(workdir), "--scheduler", cluster.address]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "paused 'tcp://127.0.0.1:" in done.stderr
    assert "--memory-limit" in done.stderr


def test_a_worker_with_another_numpy_gives_no_results(workdir, cluster, private_cache):
    cluster.add_worker("--preload", "import numpy; numpy.__version__ = '2.0.99'")
    with pytest.raises(recbench.InputError, match=r"has numpy 2\.0\.99 in place of"):
        recbench.run(write_config(workdir), scheduler=cluster.address)
    assert not private_cache.exists()


def test_a_worker_with_other_code_for_a_plugin_gives_no_results(workdir, cluster):
    for side, number in ("here", 1), ("there", 2):
        (record := workdir / side / f"tastes-{number}.dist-info").mkdir(parents=True)
        (record / "METADATA").write_text(f"Name: tastes\nVersion: {number}\n")
        (record / "top_level.txt").write_text("tastes\n")
        (workdir / side / "tastes.py").touch()
        (workdir / side / "helper.py").write_text(f"NUMBER = {number}\n")
    (workdir / "mine.py").write_text(
        "import helper, recbench\nclass M(recbench.Baseline):\n name = 'm'\n"
        " def learn(self, *given):\n  import tastes\n  super().learn(*given)\n"
    )
    paths = os.environ.get("PYTHONPATH", "")
    cluster.add_worker(PYTHONPATH=f"there:{paths}")
    words = ["run", write_config(workdir, models={"M": "m"}), "--plugin", "mine.py"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"here:{paths}")
        error = cli(*words, "--scheduler", cluster.address, status=2).stderr
    assert "tastes 2 in place of 1, module helper " in error


def test_an_unreachable_scheduler_is_an_error(command):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli(*command, "--scheduler", address, status=2).stderr
