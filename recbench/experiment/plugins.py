"""Loading the user's own models, and telling their code from the rest."""

import hashlib
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType

from recbench.core.errors import InputError
from recbench.models import registry
from recbench.models.base import Model

PACKAGE = Path(__file__).parents[1]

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
