"""Hashes that change when any code that a fit runs does."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from recbench.core import plugged
from recbench.kernels import loops
from recbench.models import registry
from recbench.models.built_in import BUILT_IN
from recbench.models.plugins import PACKAGE, Plugin, is_installed

PRESENTATION = ("cli", "thesis", "report", "results")
"""No fit runs these layers. All other files count, so that a new one cannot be forgotten."""


@cache
def source_digest() -> str:
    """A hash of the Python that fitting runs, the same on every machine."""
    names = sorted(file.relative_to(PACKAGE).parts for file in PACKAGE.rglob("*.py"))
    files = [PACKAGE.joinpath(*name) for name in names if name[0] not in PRESENTATION]
    return _digest(file.read_text(encoding="utf-8").encode() for file in files)


def code_digest(own: frozenset[str], plugins: Sequence[Plugin]) -> list[str] | None:
    """Hashes of all the code behind a fit that uses these models besides built-in ones.

    None if files cannot vouch for it: a class that no plugin defines may use anything in the
    running program, and a file that has changed since Python started may not be what is running.
    """
    digests = [source_digest(), _build_digest()]
    if own:
        modules = {registry.model_class(name).__module__ for name in own}
        files, libraries = sorted(own_modules().values()), _libraries_digest()
        if libraries is None or _edited(files) or not modules <= {p.module_name for p in plugins}:
            return None
        sources = [*(plugin.source for plugin in plugins), *map(Path.read_bytes, files)]
        digests += [libraries, _digest(sources), _environment_digest(sources)]
    return digests


def own_models(settings: str) -> frozenset[str]:
    """The names in a description, nested ones included, that are not of built-in models."""
    return frozenset(_names(json.loads(settings))).difference(BUILT_IN)


def own_modules() -> dict[str, Path]:
    """The files of all imported code that is no library or plugin."""
    files = {name: str(getattr(m, "__file__", None)) for name, m in list(sys.modules.items())}
    return {
        name: Path(file)
        for name, file in files.items()
        if not (is_installed(file) or name.startswith(plugged.PLUGIN_MODULE))
        and Path(file).is_file()
    }


@cache
def _build_digest() -> str:
    versions = f"{version('numpy')} {version('scipy')}".encode()
    return _digest([versions, Path(loops.__file__).read_bytes()])


def _libraries_digest() -> str | None:
    """Of all that are installed, since a plugin may import one in mid-fit, or by way of another."""
    patterns = "*.dist-info/RECORD", "*.egg-info/PKG-INFO"
    records = sorted({file for at in sys.path for each in patterns for file in Path(at).glob(each)})
    return None if _edited(records) else _digest(map(Path.read_bytes, records))


def _environment_digest(sources: Iterable[bytes]) -> str:
    """Of the variables that the code names. The rest, such as a job's id, change on every run."""
    names = {name.decode() for source in sources for name in re.findall(rb"\w\w+", source)}
    return _digest(os.fsencode(f"{n}={os.environ[n]}") for n in sorted(names & set(os.environ)))


def _edited(files: Iterable[Path]) -> bool:
    started = psutil.Process().create_time()
    return any(file.stat().st_mtime > started for file in files)


def _names(description: Any) -> Iterator[str]:
    """The models in a description, nested ones included."""
    if isinstance(description, dict):
        yield from [description["model"]] if "model" in description else []
        description = list(description.values())
    if isinstance(description, list):
        for entry in description:
            yield from _names(entry)


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()
