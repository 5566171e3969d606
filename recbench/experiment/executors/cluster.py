"""Running fits on a Dask cluster, which gets the data once per worker."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from recbench.core import plugged
from recbench.core.arrays import slices
from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.core.progress import listener
from recbench.core.threads import single_thread
from recbench.evaluation.folds import Folds
from recbench.experiment.digests import own_models
from recbench.experiment.executors import Finish, versions
from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit
from recbench.experiment.reads import attempt_watched, load_watched
from recbench.models.plugins import Plugin

CONNECT_SECONDS = 5
CHECK_SECONDS = 2
"""How long to wait for a fit before looking at the workers."""
PAUSE_SECONDS = 20
"""How long all workers may be paused and idle. With no fit to end, their memory will not fall."""


class Supplies(WorkerPlugin):
    """What a run's fits need. The scheduler hands it to each worker, late ones included."""

    def __init__(self, folds: Folds, plugins: Sequence[Plugin]) -> None:
        self.name = f"recbench-{secrets.token_hex(8)}"
        # Unpacked once the plugins have run, since one of them may define the split.
        self._packed, self.plugins = cloudpickle.dumps(folds), plugins
        self.versions = versions.offered_versions() if plugins else versions.core_versions()

    def setup(self, worker: Any) -> None:
        self.models = load_watched(self.plugins)
        self.folds, self._packed = cloudpickle.loads(self._packed), b""


def _attempt_on_worker(fit: Fit, supplies_name: str) -> Outcome | Failure:
    worker = get_worker()
    supplies: Any = worker.plugins[supplies_name]
    _require_same(worker, versions.core_versions(), supplies.versions)
    # Dask runs a fit on each of the worker's threads, and perhaps for several runs at once.
    with single_thread(), plugged.scope(supplies.models):
        result = attempt_watched(fit, supplies.folds)
    if own_models(fit.settings):  # afterward, since a plugin may import in mid-fit
        _require_same(worker, versions.imported_versions(), supplies.versions)
    return result


def _require_same(worker: Any, found: dict[str, str], wanted: dict[str, str]) -> None:
    if different := ", ".join(versions.differences(found, wanted)):
        raise InputError(
            f"worker {worker.name} has {different}, so its results could differ. "
            "Install the same versions there as here, and restart it."
        )


class Cluster:
    def __init__(self, client: Any, supplies: Supplies) -> None:
        self._client, self.supplies, self.supplied = client, supplies, False
        self._running: dict[Any, Fit] = {}
        """By future."""
        self._ended: SimpleQueue[Any] = SimpleQueue()
        self._news, self._last_hope = "", time.monotonic()

    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        if not self.supplied:
            self._client.register_plugin(self.supplies, name=self.supplies.name)
            self.supplied = True
        for batch in slices(len(fits), 1 if one_at_a_time else len(fits)):
            for fit in fits[batch]:
                self._submit(fit)
            while self._running:
                if (future := self._next_ended()) in self._running:
                    finish(self._running.pop(future), _result(future))
                    future.release()

    def _submit(self, fit: Fit) -> None:
        future = self._client.submit(_attempt_on_worker, fit, self.supplies.name, pure=False)
        self._running[future] = fit
        future.add_done_callback(self._ended.put)

    def _next_ended(self) -> Any:
        self._last_hope = time.monotonic()
        while True:
            with suppress(Empty):
                return self._ended.get(timeout=CHECK_SECONDS)
            self._check_workers()

    def _check_workers(self) -> None:
        """Dask pauses a worker that is short of memory, and leaves it its fits, even for ever."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        stuck = sorted(address for address, worker in workers.items() if _is_stuck(worker))
        paused = f"Dask has paused {listed(stuck)} for lack of memory."
        if not workers:
            self._say("The scheduler has no workers. Waiting for one.")
        elif stuck:
            self._say(paused)
        if not stuck or len(stuck) < len(workers):
            self._last_hope = time.monotonic()
            self._take_back(stuck)
        elif time.monotonic() - self._last_hope > PAUSE_SECONDS:
            raise InputError(
                f"{paused} No other worker is left. Restart it with a higher --memory-limit, "
                "and run the same command again."
            )

    def _take_back(self, stuck: list[str]) -> None:
        """Submit these workers' fits anew. Dask gives none to a paused worker."""
        held = set().union(*self._client.processing(stuck).values()) if stuck else set()
        for future in [future for future in self._running if future.key in held]:
            self._submit(self._running.pop(future))
            future.cancel()

    def _say(self, news: str) -> None:
        if news != self._news:
            listener.get().say(news)
            self._news = news


def _is_stuck(worker: dict[str, Any]) -> bool:
    executing = worker["metrics"].get("task_counts", {}).get("executing")
    return worker["status"] == "paused" and not executing


def _result(future: Any) -> Outcome | Failure:
    try:
        result: Outcome | Failure = future.result()
    except KilledWorker:
        return Failure("each worker that tried it died, most likely out of memory.")
    return result


@contextmanager
def connected(address: str, folds: Folds, plugins: Sequence[Plugin]) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        advice = "Start one with `dask scheduler`, or leave out --scheduler."
        raise InputError(f"no Dask scheduler answers at {address} ({error}). {advice}") from None
    cluster = Cluster(client, Supplies(folds, plugins))
    try:
        yield cluster
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the cluster at {address} failed ({type(error).__name__}: {error}). "
            "Run the same command again, which takes finished fits from the cache."
        ) from None
    finally:
        with suppress(Exception):  # the scheduler may be gone, and the data with it
            if cluster.supplied and client.status == "running":
                client.unregister_worker_plugin(cluster.supplies.name)
            client.close(timeout=1)
