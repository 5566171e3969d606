"""How the lower layers tell of their work without printing: the caller installs a listener."""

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
