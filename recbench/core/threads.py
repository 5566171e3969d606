"""One budget of threads, shared by fits, kernels and BLAS.

`spread` borrows whatever threads are idle, so calls nest: while there are fits for every thread
each runs alone, and the last fit's kernels get them all. Work is always cut into the same
pieces, so the number of threads never changes a result.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from recbench.core.errors import InputError

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MAX_THREADS = 1024


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Budget:
    """Counts the threads at work, beside the caller's own."""

    def __init__(self) -> None:
        self.size = usable_cores()
        self.reset()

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
    """Use at most `count` threads within the block. None leaves the budget as it is."""
    if count is not None and not 1 <= count <= MAX_THREADS:
        raise InputError(f"jobs: should be from 1 to {MAX_THREADS}, not {count}.")
    before, budget.size = budget.size, count or budget.size
    try:
        yield
    finally:
        budget.size = before


def checkpoint() -> None:
    """Stop here if the result is no longer wanted, as after Ctrl-C. Long loops call this."""
    if any(event.is_set() for event in _abandoned.get()):
        raise CancelledError


def spread(
    work: Callable[[Piece], Result], pieces: Iterable[Piece], at_once: int = MAX_THREADS
) -> list[Result]:
    """`work` on each piece, in this thread and any idle ones. Results keep the pieces' order."""
    waiting = deque(enumerate(pieces))
    results: dict[int, Result] = {}
    helpers: list[Future[None]] = []
    errors: list[BaseException] = []
    abandon, recruiting = threading.Event(), threading.Lock()

    def drain() -> None:
        while waiting:
            checkpoint()
            try:
                place, piece = waiting.popleft()
            except IndexError:
                return
            with recruiting:
                if waiting and len(helpers) + 1 < at_once and budget.borrow():
                    helpers.append(budget.pool.submit(copy_context().run, assist))
            results[place] = work(piece)

    def assist() -> None:
        try:
            drain()
        except BaseException as error:
            errors.append(error)
            abandon.set()
        finally:
            budget.give_back()

    token = _abandoned.set((*_abandoned.get(), abandon))
    try:
        drain()
        while pending := [helper for helper in helpers if not helper.done()]:
            with budget.resting():
                wait(pending)
    except BaseException as error:
        errors.append(error)
        abandon.set()
    finally:
        _abandoned.reset(token)
    if errors:
        raise errors[0]
    return [results[place] for place in range(len(results))]


class _SerialBlas:
    """Holds BLAS to one thread while any of ours is inside, since the limit is process-wide."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            self._limits.enter_context(_blas("scipy.linalg" in sys.modules).limit(limits=1))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limits.close()


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the libraries is slow, so it is done again only once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
