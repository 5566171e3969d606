"""The files that plugins read, so that a cached fit does not outlive what it was made from.

Python's audit events tell of each file that is opened. The list is the process's, and only grows,
since a plugin may keep what it has read for later fits and runs.
"""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from recbench.core.plugged import Plugged
from recbench.evaluation.folds import Folds
from recbench.experiment.digests import own_models
from recbench.experiment.fitting import attempt
from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit
from recbench.models.plugins import Plugin, is_installed, load_plugins

_EVENTS = frozenset({"open", "os.scandir", "sqlite3.connect"})
_NOT_READING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_SYSTEM = ("/proc/", "/sys/", "/dev/")

_watched: ContextVar[bool] = ContextVar("watched", default=False)
_stamps: dict[str, str] = {}


def load_watched(plugins: Sequence[Plugin]) -> Plugged:
    """`load_plugins`, noting the files that they read as they load."""
    with _watching() if plugins else nullcontext():
        return load_plugins(plugins)


def attempt_watched(fit: Fit, folds: Folds) -> Outcome | Failure:
    """`attempt`, whose outcome names the files that it may depend on."""
    if not own_models(fit.settings):
        return attempt(fit, folds)
    # Compiled code opens files unheard, but is mostly given their names in a setting.
    for text in filter(os.path.isfile, _texts(json.loads(fit.settings))):
        _note(text)
    with _watching():
        result = attempt(fit, folds)
    return result if isinstance(result, Failure) else replace(result, files_read=_stamps.copy())


def unchanged(files_read: Mapping[str, str]) -> bool:
    return all(_stamp(file) == stamp for file, stamp in files_read.items())


@contextmanager
def _watching() -> Iterator[None]:
    _listen()
    token = _watched.set(True)
    try:
        yield
    finally:
        _watched.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, details: tuple[Any, ...]) -> None:
    if event in _EVENTS and _watched.get() and isinstance(details[0], str | bytes | os.PathLike):
        if event == "open" and details[2] & _NOT_READING:
            return
        file = os.fsdecode(details[0])
        with suppress(ValueError):
            file = source_from_cache(file)  # an import may open only the compiled copy
        if not is_installed(file) and not file.startswith(_SYSTEM):
            _note(file)


def _note(file: str) -> None:
    if file not in _stamps:
        _stamps[file] = _stamp(file)


def _stamp(file: str) -> str:
    """What changes with the file. A hash would mean reading gigabytes once more in every run."""
    try:
        status = Path(file).stat()
    except OSError, ValueError:
        return "absent"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts(entry)
