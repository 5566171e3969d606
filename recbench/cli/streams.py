"""Stdout and stderr, made safe to write to: they may be closed, and text may hold escapes."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOVES_OF_A_PROGRESS_BAR = re.compile(r"\A(\r|(\x1b\[A)+\Z)")
_CLOSED = (errno.EPIPE, errno.EBADF, errno.EINVAL)  # the last is a broken pipe on Windows


def printable(text: str, keep: str = "") -> str:
    """With control characters spelled out, as in `\\x1b`, so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else repr(found[0])[1:-1], text)


def guard_streams() -> None:
    """From now on all text goes through `Guarded`, that of Click, warnings and plugins too."""
    out, err = (stream or _nowhere() for stream in (sys.stdout, sys.stderr))
    if isinstance(out, io.TextIOWrapper):
        out.reconfigure(encoding="utf-8", errors="backslashreplace")  # a pipe on Windows is not
    sys.stdout, sys.stderr = Guarded(out, has_results=True), Guarded(err, has_results=False)


class Guarded:
    """A stream whose closing ends no work, and that passes no terminal escape on.

    Results in a file or a pipe are data: they stay as they are, and a failure to store them counts.
    """

    buffer = None  # or Click may write past the guard

    def __init__(self, stream: TextIO, *, has_results: bool) -> None:
        self._stream, self._is_read = stream, True
        self._is_data = has_results and not stream.isatty()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def writable(self) -> bool:
        """False once the reader has gone, as `head` does when it has enough."""
        return self._is_read

    def write(self, text: str) -> int:
        self._try(self._stream.write, text if self._is_data else _for_people(text))
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[..., object], *text: str) -> None:
        try:
            action(*text)
        except OSError as error:
            self._is_read = False
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._is_data and error.errno not in _CLOSED:
                raise OSError(f"cannot write to stdout ({error.strerror}).") from None


def _nowhere() -> TextIO:
    return Path(os.devnull).open("w", errors="ignore")


def _for_people(text: str) -> str:
    rest = _MOVES_OF_A_PROGRESS_BAR.sub("", text)
    return text.removesuffix(rest) + printable(rest, keep="\n\t")
