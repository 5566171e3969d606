"""The code that a fit runs: the user's plugins, and hashes that change when any of it does."""

import hashlib
import json
import os
import secrets
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

from recbench.core.errors import InputError
from recbench.kernels import loops
from recbench.models import registry
from recbench.models.base import Model

PACKAGE = Path(__file__).parents[1]
FITTING_LAYERS = ("core", "datasets", "models", "evaluation", "experiment")

plugin_sources: dict[str, bytes] = {}
"""The plugins loaded so far, by path."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run each file, whose `Model` subclasses then have names like the built-in ones."""
    for path in paths:
        try:
            source = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"{path}: cannot read this plugin ({error.strerror}).") from None
        run_plugin(str(path), source)


def run_plugin(path: str, source: bytes) -> None:
    name = f"recbench_plugin_{hashlib.sha256(source).hexdigest()[:16]}"
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = path
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from None
    models = [m for m in map(registry.model_class, registry.own_names()) if m.__module__ == name]
    for model in models:
        if model.learn is Model.learn:
            raise InputError(f"{path}: {model.name} needs `learn` (in place of any `fit`).")
        if model.__init__ is not Model.__init__:
            raise InputError(f"{path}: {model.name} should have a Settings class, not an __init__.")
    if not models:
        raise InputError(f"{path}: no model here. Subclass recbench.Model, and give it a `name`.")
    plugin_sources[path] = source


def blame(error: BaseException) -> str:
    """An unforeseen error in one line, placed in the user's own code if any of it was running."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in frames[::-1] if not is_installed(f.filename)), frames[-1])
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"


def is_installed(file: str) -> bool:
    """Whether this code is Python's, a library's or recbench's, and so not the user's."""
    return file.startswith(_installed_folders())


@cache
def _installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "scripts")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(PACKAGE)]
    return tuple(folder + os.sep for folder in folders)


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
