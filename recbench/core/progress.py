"""How the lower layers tell of their work without printing: the caller installs a listener."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Hears messages and progress. This one ignores them; the command line's shows them."""

    def say(self, message: str) -> None:
        pass

    @contextmanager
    def task(self, name: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with each amount of `total` that gets done."""
        yield lambda amount: None


listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039
_follower: ContextVar[Callable[[float], object] | None] = ContextVar("follower", default=None)


@contextmanager
def following(name: str) -> Iterator[None]:
    """Make a task of the block, whose progress is what the work in it reports."""
    with listener.get().task(name, 100, "%") as advance:
        shown, lock = 0, threading.Lock()

        def follow(share: float) -> None:
            nonlocal shown
            with lock:
                advance((percent := max(shown, min(99, int(100 * share)))) - shown)
                shown = percent

        token = _follower.set(follow)
        try:
            yield
        finally:
            _follower.reset(token)


def report_progress(share: float) -> None:
    """Long work tells how much of it is done. Most of the time nobody follows."""
    if follow := _follower.get():
        follow(share)
