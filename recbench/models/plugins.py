"""Loading the user's own models from files, and telling their code from the rest."""

import hashlib
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from recbench.contract.recommender import Recommender
from recbench.core import plugged
from recbench.core.errors import InputError

PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Plugin:
    """A file's source as it was read once, so that the cache and all workers see the same."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: str | Path) -> Plugin:
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot read this plugin ({error.strerror}).") from None

    @property
    def module_name(self) -> str:
        return plugged.PLUGIN_MODULE + hashlib.sha256(self.source).hexdigest()[:16]


def load_plugins(plugins: Iterable[Plugin]) -> plugged.Plugged:
    """Run the files, and return what they define, for `plugged.scope`."""
    defined: plugged.Plugged = {}
    with plugged.scope(defined):
        for plugin in plugins:
            before = [*things.values() for things in defined.values()]
            _run(plugin)
            if before == [*things.values() for things in defined.values()]:
                raise InputError(
                    f"{plugin.path}: no model here, and no metric or split. "
                    "Subclass recbench.Model, and give it a `name`."
                )
            models = defined.get("model", {}).values()
            _check(
                plugin.path, [model for model in models if model.__module__ == plugin.module_name]
            )
    return defined


def _run(plugin: Plugin) -> None:
    path = plugin.path
    sys.modules[plugin.module_name] = module = ModuleType(plugin.module_name)
    module.__file__ = path
    try:
        exec(compile(plugin.source, path, "exec"), vars(module))
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from None


def _check(path: str, models: Sequence[type[Recommender]]) -> None:
    for model in (model for model in models if "name" in vars(model)):
        if model.learn is Recommender.learn and model.iterate is Recommender.iterate:
            raise InputError(f"{path}: {model.name} needs `learn` (in place of any `fit`).")
        if model.__init__ is not Recommender.__init__:
            raise InputError(f"{path}: {model.name} should have a Settings class, not an __init__.")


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
