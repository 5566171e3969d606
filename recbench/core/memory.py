"""How much memory there is, and keeping work within it."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import psutil

from recbench.core.errors import InputError

CGROUP_LIMITS = {
    "": "/sys/fs/cgroup/{}/memory.max",
    "memory": "/sys/fs/cgroup/memory/{}/memory.limit_in_bytes",
}


def total_memory() -> int:
    """The machine's memory, or the limit of the container or batch job if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            limit = CGROUP_LIMITS.get(controllers, "")
            files = [Path(limit.format(level)) for level in (group, *Path(group).parents)]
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


def how_many_fit(needs: Iterable[int]) -> int:
    """How many pieces of work, which need these bytes, may run at once: always at least one."""
    room = 0.8 * free_memory()
    return max(1, sum(total <= room for total in accumulate(sorted(needs, reverse=True))))
