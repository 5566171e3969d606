"""Paths, and writing files so that a crash leaves either the old content or the new."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """With `~` or `~ana` as a home folder. Any other name that starts with `~` is just a name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (`Path.expanduser` raises for those)


def relative(path: Path, start: Path = Path()) -> str:
    """`path` from `start`, so that results name no folder of the machine that they need not."""
    path, start = path.resolve(), start.resolve()
    return Path(os.path.relpath(path, start) if path.drive == start.drive else path).as_posix()


def sync(path: Path) -> None:
    """Wait until the file's content is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write, which becomes `path` if the block succeeds."""
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(6)}.part")
    try:
        yield draft
        if durable:
            sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
