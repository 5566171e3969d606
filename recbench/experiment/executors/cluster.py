"""Running fits on a Dask cluster, which gets the data once per worker."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from recbench.core.arrays import slices
from recbench.core.errors import InputError
from recbench.core.progress import listener
from recbench.core.threads import single_thread
from recbench.evaluation.folds import Folds
from recbench.experiment.digests import source_digest
from recbench.experiment.executors import Finish
from recbench.experiment.fitting import attempt
from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit
from recbench.models import registry
from recbench.models.plugins import Plugin, load_plugins

CONNECT_SECONDS = 5


class Supplies(WorkerPlugin):
    """What a run's fits need. The scheduler hands it to each worker, late ones included."""

    def __init__(self, folds: Folds, plugins: Sequence[Plugin]) -> None:
        self.name = f"recbench-{secrets.token_hex(8)}"
        self.folds, self.plugins = folds, plugins
        self.source_digest = source_digest()

    def setup(self, worker: Any) -> None:
        self.models = load_plugins(self.plugins)


def _attempt_on_worker(fit: Fit, supplies_name: str) -> Outcome | Failure:
    worker = get_worker()
    supplies: Any = worker.plugins[supplies_name]
    if supplies.source_digest != source_digest():
        return Failure(f"worker {worker.name} has another version of recbench. Install this one.")
    # Dask runs a fit on each of the worker's threads, and perhaps for several runs at once.
    with single_thread(), registry.scope(supplies.models):
        return attempt(fit, supplies.folds)


class Cluster:
    def __init__(self, client: Any, supplies: Supplies) -> None:
        self._client, self.supplies, self.supplied = client, supplies, False

    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        if not self.supplied:
            self._client.register_plugin(self.supplies, name=self.supplies.name)
            self.supplied = True
        if not self._client.nthreads():
            listener.get().say("The scheduler has no workers yet. Waiting for one.")
        for batch in slices(len(fits), 1 if one_at_a_time else len(fits)):
            running = {
                self._client.submit(_attempt_on_worker, fit, self.supplies.name, pure=False): fit
                for fit in fits[batch]
            }
            for future in as_completed(list(running), loop=self._client.loop):
                try:
                    result = future.result()
                except KilledWorker:
                    result = Failure("each worker that tried it died, most likely out of memory.")
                finish(running.pop(future), result)
                future.release()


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
            "Finished fits are kept: run the same command again."
        ) from None
    finally:
        with suppress(Exception):  # the scheduler may be gone, and the data with it
            if cluster.supplied and client.status == "running":
                client.unregister_worker_plugin(cluster.supplies.name)
            client.close(timeout=1)
