"""How much memory there is, and keeping work within it."""

from collections.abc import Iterable
from itertools import accumulate

import psutil

from recbench.core.cgroups import memory_limits
from recbench.core.errors import InputError

SMALLER = "Use fewer users, items or ratings, or a smaller model or sweep."


def total_memory() -> int:
    """The machine's memory, or the limit of the container or batch job if that is lower."""
    return int(min([psutil.virtual_memory().total, *memory_limits()]))


def free_memory() -> int:
    own = psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, total_memory() - own))


def require_memory(needed: int, what: str = "this", advice: str = SMALLER) -> None:
    if needed > (total := total_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{total / 1e9:,.1f} GB. {advice}"
        )


def how_many_fit(needs: Iterable[int]) -> int:
    """How many pieces of work, which need these bytes, may run at once: always at least one."""
    room = 0.8 * free_memory()
    return max(1, sum(total <= room for total in accumulate(sorted(needs, reverse=True))))
