"""The limits that Linux puts on a container or a batch job, under cgroup v1 or v2."""

import math
from collections.abc import Iterator
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
ROOT = Path("/sys/fs/cgroup")


def memory_limits() -> Iterator[int]:
    """In bytes."""
    for group in _groups("memory"):
        yield from _numbers(group, "memory.max", "memory.limit_in_bytes")


def core_limits() -> Iterator[int]:
    """Each quota of processor time, rounded up to whole cores."""
    for group in _groups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                yield math.ceil(quota / period)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those around it, whose limits all hold."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount, inner = ROOT / controller if controllers else ROOT, Path(group.lstrip("/"))
            yield from (mount / level for level in (inner, *inner.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those of these files that exist. "No limit" is `max` or -1, and left out."""
    return [int(word) for name in names for word in _text(group / name).split() if word.isdigit()]


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
