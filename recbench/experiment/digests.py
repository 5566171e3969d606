"""Hashes that change when any code that a fit runs does."""

import hashlib
import json
import secrets
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from recbench.experiment.plugins import PACKAGE, is_installed, plugin_sources
from recbench.kernels import loops
from recbench.models import registry

FITTING_LAYERS = ("core", "datasets", "models", "evaluation", "experiment")


@cache
def source_digest() -> str:
    """A hash of the Python that fitting runs, the same on every machine."""
    files = sorted(file for layer in FITTING_LAYERS for file in (PACKAGE / layer).glob("*.py"))
    return _digest(file.read_text(encoding="utf-8").encode() for file in files)


def code_digest(settings: str) -> list[str]:
    """Hashes of all the code behind a model, which is described in JSON."""
    own = sorted(set(_names(json.loads(settings))) - set(registry.BUILT_IN))
    return [
        source_digest(),
        _build_digest(),
        *(_own_digest(registry.model_class(n).__module__) for n in own),
    ]


@cache
def _build_digest() -> str:
    versions = f"{version('numpy')} {version('scipy')}".encode()
    return _digest([versions, Path(loops.__file__).read_bytes()])


def _own_digest(module: str) -> str:
    """Covers every plugin, and any other imported code that is no installed library."""
    path = getattr(sys.modules.get(module), "__file__", None)
    files = {str(getattr(other, "__file__", None)) for other in list(sys.modules.values())}
    files = {file for file in files if not is_installed(file)} | {str(path)}
    others = sorted(Path(file) for file in files - {*plugin_sources} if Path(file).is_file())
    started = psutil.Process().create_time()
    typed_in = path not in plugin_sources and Path(str(path)) not in others
    if typed_in or any(file.stat().st_mtime > started for file in others):
        return secrets.token_hex()  # as in a notebook, where no file need match the running code
    return _digest([*plugin_sources.values(), *(file.read_bytes() for file in others)])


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
