"""The cache's folder: kept out of git and within its size, and free to vanish at any moment."""

import errno
import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from recbench.core.archives import read_arrays, write_arrays
from recbench.core.errors import InputError
from recbench.core.table import from_text

DEFAULT_GB = 2
LEAST_BYTES = 100_000
"""What an entry counts as at least, so that there are never too many to list quickly."""

# An entry, or the draft of one that a killed run left. No other file is ever deleted.
_OURS = re.compile(r"\.?recbench-[0-9a-f]{32}\.npz(\.[0-9a-f]+\.part)?")
_VANISHED = (errno.ENOENT, errno.ESTALE)


class CacheFolder:
    """Arrays by key. Room is made by deleting the entries that were used longest ago.

    Those that this object has read or written stay, so that a run of any size can resume.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._room = path.absolute(), _limit()
        self._used: set[str] = set()
        self._sizes: dict[str, int] | None = None
        """Of the entries that were there before the first write, the longest unused last."""
        self._lock = threading.Lock()

    def read(self, key: str) -> dict[str, Any] | None:
        """None if the entry is absent or damaged, which the archive's checksums reveal."""
        arrays, entry = None, self._use(key)
        with suppress(OSError):
            arrays = read_arrays(entry)
            os.utime(entry)
        return arrays

    def write(self, key: str, arrays: Mapping[str, Any]) -> None:
        entry = self._use(key)
        try:
            with self._lock:
                self._prepare()
            write_arrays(entry, arrays, durable=False)
            with self._lock:
                self._make_room(entry)
        except OSError as error:
            if error.errno not in _VANISHED:
                raise InputError(
                    f"{self._path}: cannot write to the cache ({error.strerror}). "
                    "Make room, or set RECBENCH_CACHE to another folder."
                ) from None

    def _use(self, key: str) -> Path:
        self._used.add(name := f"recbench-{key[:32]}.npz")
        return self._path / name

    def _prepare(self) -> None:
        if not (ignore := self._path / ".gitignore").exists():
            with suppress(FileExistsError):  # `exist_ok` fails if it is deleted in between
                self._path.mkdir(parents=True)
            if all(_OURS.fullmatch(file.name) for file in self._path.iterdir()):
                ignore.write_text("*\n")
        # Once, and not until a write: a run that finds all its fits lists nothing.
        if self._sizes is None:
            self._sizes = {name: size for _, name, size in sorted(self._entries(), reverse=True)}
            self._room -= sum(self._sizes.values())

    def _entries(self) -> list[tuple[float, str, int]]:
        """The time of last use, name and size of each."""
        found = []
        for file in self._path.iterdir():
            if _OURS.fullmatch(file.name):
                with suppress(OSError):
                    found.append(((status := file.stat()).st_mtime, file.name, _size(status)))
        return found

    def _make_room(self, written: Path) -> None:
        earlier = self._sizes or {}
        self._room += earlier.pop(written.name, 0) - _size(written.stat())
        while self._room < 0 and earlier:
            name, size = earlier.popitem()
            if name not in self._used:
                with suppress(PermissionError):  # another user's, in a shared folder
                    (self._path / name).unlink(missing_ok=True)
                    self._room += size


def _size(status: os.stat_result) -> int:
    return max(status.st_size, LEAST_BYTES)


def _limit() -> float:
    """In bytes."""
    text = os.environ.get("RECBENCH_CACHE_GB", "").strip()
    gigabytes = from_text(text) if text else DEFAULT_GB
    if type(gigabytes) not in (int, float) or gigabytes < 0:
        raise InputError(f"RECBENCH_CACHE_GB: should be a number such as 0.5 or 20, not '{text}'.")
    return float(gigabytes) * 1e9
