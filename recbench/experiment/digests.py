"""Hashes that change when any code that a fit runs does."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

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


def code_digest(settings: str, plugins: Sequence[Plugin]) -> list[str] | None:
    """Hashes of all the code behind a model, which is described in JSON. None if it is unknown."""
    digests = [source_digest(), _build_digest()]
    if own := set(_names(json.loads(settings))) - set(BUILT_IN):
        files = _own_files({registry.model_class(name).__module__ for name in own})
        if files is None:
            return None
        digests.append(_digest([*(p.source for p in plugins), *map(Path.read_bytes, files)]))
    return digests


@cache
def _build_digest() -> str:
    versions = f"{version('numpy')} {version('scipy')}".encode()
    return _digest([versions, Path(loops.__file__).read_bytes()])


def _own_files(model_modules: set[str]) -> list[Path] | None:
    """The files of these modules and of all other imported code that is no library or plugin.

    None if files cannot vouch for the running code: it was typed in, or has been edited since.
    """
    files = {name: str(getattr(m, "__file__", None)) for name, m in list(sys.modules.items())}
    names = model_modules | {name for name, file in files.items() if not is_installed(file)}
    paths = {n: Path(files.get(n, "")) for n in names if not n.startswith(registry.PLUGIN_MODULE)}
    found = sorted({path for path in paths.values() if path.is_file()})
    typed_in = any(paths[name] not in found for name in model_modules & paths.keys())
    started = psutil.Process().create_time()
    return None if typed_in or any(path.stat().st_mtime > started for path in found) else found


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
