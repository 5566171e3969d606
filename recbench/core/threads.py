"""One budget of threads, shared by fits, kernels and BLAS.

`parallel_map` borrows whatever threads are idle, so calls nest: while there are fits for every
thread each runs alone, and the last fit's kernels get them all. Work is always cut into the same
pieces, so the number of threads never changes a result.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

from recbench.core.cgroups import core_limits
from recbench.core.errors import InputError

MAX_THREADS = 1024


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min([len(affinity(0)) if affinity else os.cpu_count() or 1, *core_limits()])


_single: ContextVar[bool] = ContextVar("single", default=False)


class Budget:
    """Counts the threads at work, beside the caller's own."""

    def __init__(self) -> None:
        self.limit = usable_cores()
        self.reset()

    @property
    def size(self) -> int:
        """How many threads the caller's work may have."""
        return 1 if _single.get() else self.limit

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(MAX_THREADS, "recbench")
        self._borrowed = 0
        self._lock = threading.Lock()

    def borrow(self, wanted: int = 1) -> int:
        """Take up to `wanted` idle threads, and return how many that was."""
        with self._lock:
            granted = max(0, min(wanted, self.size - 1 - self._borrowed))
            self._borrowed += granted
        return granted

    def give_back(self, count: int = 1) -> None:
        with self._lock:
            self._borrowed -= count

    @contextmanager
    def resting(self) -> Iterator[None]:
        """Lend this thread's place to others while it waits."""
        self.give_back()
        try:
            yield
        finally:
            self.give_back(-1)


budget = Budget()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=budget.reset)

_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Limit the whole process to `count` threads within the block. None changes nothing."""
    if count is not None and count not in range(1, MAX_THREADS + 1):
        raise InputError(f"jobs: should be from 1 to {MAX_THREADS}, not {count!r}.")
    before, budget.limit = budget.limit, int(count or budget.limit)
    try:
        yield
    finally:
        budget.limit = before


@contextmanager
def single_thread() -> Iterator[None]:
    """Keep the block's work in its own thread. Unlike `threads(1)`, this limits no other work."""
    token = _single.set(True)
    try:
        yield
    finally:
        _single.reset(token)


def checkpoint() -> None:
    """Stop here if the result is no longer wanted, as after Ctrl-C. Long loops call this."""
    if any(event.is_set() for event in _abandoned.get()):
        raise CancelledError


def parallel_map[Piece, Result](
    work: Callable[[Piece], Result], pieces: Iterable[Piece], at_once: int = MAX_THREADS
) -> list[Result]:
    """`work` on each piece, in this thread and any idle ones. Results keep the pieces' order."""
    with serial_blas:
        return _Team(work, pieces, at_once).run()


class _Team[Piece, Result]:
    def __init__(self, work: Callable[[Piece], Result], pieces: Iterable[Piece], size: int) -> None:
        self._work, self._waiting, self._size = work, deque(enumerate(pieces)), size
        self._results: dict[int, Result] = {}
        self._helpers: list[Future[None]] = []
        self._errors: list[BaseException] = []
        self._abandon, self._lock = threading.Event(), threading.Lock()

    def run(self) -> list[Result]:
        token = _abandoned.set((*_abandoned.get(), self._abandon))
        try:
            self._drain()
            while pending := [helper for helper in self._helpers if not helper.done()]:
                with budget.resting():
                    wait(pending)
        except BaseException as error:
            self._fail(error)
        finally:
            _abandoned.reset(token)
        if self._errors:
            raise self._errors[0]
        return [self._results[place] for place in range(len(self._results))]

    def _drain(self) -> None:
        while True:
            checkpoint()
            with self._lock:
                if not self._waiting:
                    return
                place, piece = self._waiting.popleft()
                if self._waiting and len(self._helpers) + 1 < self._size and budget.borrow():
                    self._helpers.append(budget.pool.submit(copy_context().run, self._assist))
            self._results[place] = self._work(piece)

    def _assist(self) -> None:
        try:
            with serial_blas:
                self._drain()
        except BaseException as error:
            self._fail(error)
        finally:
            budget.give_back()

    def _fail(self, error: BaseException) -> None:
        self._errors.append(error)
        self._abandon.set()


class _SerialBlas:
    """Holds BLAS to one thread while any of ours is inside. The last to leave restores it.

    Each thread looks for itself, since the limit is the process's in some builds (the OpenBLAS
    of PyPI) and the thread's in others (MKL).
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._before: dict[str, tuple[Any, int]] = {}

    def __enter__(self) -> None:
        with self._lock:
            blas = _blas("scipy.linalg" in sys.modules)
            threaded = [(lib, n) for lib in blas.lib_controllers if (n := lib.num_threads) != 1]
            if threaded:
                self._before = {lib.filepath: (lib, n) for lib, n in threaded} | self._before
                _set_threads((lib, 1) for lib, _ in threaded)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if self._before and not self._inside:
                _set_threads(self._before.values())
                self._before = {}


def _set_threads(counts: Iterable[tuple[Any, int]]) -> None:
    # Once a thread has set a count, threadpoolctl ignores all others until that thread leaves a
    # `limit` block. This block covers no library, so leaving it does nothing else.
    with _no_library().limit():
        for library, count in counts:
            library.set_num_threads(count)


@cache
def _no_library() -> Any:
    return _blas("scipy.linalg" in sys.modules).select(user_api=[])


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the libraries is slow, so it is done again only once SciPy has loaded its own."""
    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
