"""How much memory there is, and keeping work within it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from recbench.core.errors import InputError
from recbench.core.threads import budget, checkpoint


def total_memory() -> int:
    """The machine's memory, or the limit of the container or batch job if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().split("::")[-1].strip())
        files = [Path(f"/sys/fs/cgroup/{level}/memory.max") for level in (group, *group.parents)]
        texts = [file.read_text().strip() for file in files if file.is_file()]
        limits += [int(text) for text in texts if text.isdigit()]
    return int(min(limits))


def free_memory() -> int:
    own = psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, total_memory() - own))


def require_memory(needed: int) -> None:
    if needed > (total := total_memory()):
        raise InputError(
            f"this needs about {needed / 1e9:,.1f} GB of memory, and there are {total / 1e9:,.1f} "
            "GB. Use fewer factors, swept values or ratings."
        )


class MemoryGate:
    """Lets work start only when it fits beside what is running. Alone, anything may run."""

    def __init__(self, room: int) -> None:
        self._room, self._used = room, 0
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, needed: int) -> Iterator[None]:
        with self._changed:
            while self._used and self._used + needed > self._room:
                checkpoint()
                with budget.resting():
                    self._changed.wait(0.2)
            self._used += needed
        try:
            yield
        finally:
            with self._changed:
                self._used -= needed
                self._changed.notify_all()
