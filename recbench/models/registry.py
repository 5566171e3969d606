"""Models by name. A built-in model's file is imported when the model is first used."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias, cast

from recbench.contract.recommender import own_name
from recbench.core.errors import SettingError
from recbench.core.phrases import suggestion
from recbench.models.built_in import BUILT_IN
from recbench.serving.model_files import read_model
from recbench.serving.served import Served

Classes: TypeAlias = dict[str, type[Served]]

PLUGIN_MODULE = "recbench_plugin_"
"""How the name of a plugin file's module starts."""

# Defining a class makes its name known: to the whole program, or from a plugin to one scope.
_from_program: Classes = {}
_from_plugins: ContextVar[Classes] = ContextVar("plugin_models")


def register(model: type[Served]) -> None:
    if (name := own_name(model)) in BUILT_IN:
        raise SettingError(("name",), f"'{name}' is a built-in model. Choose another name.")
    is_plugin = model.__module__.startswith(PLUGIN_MODULE)
    (_from_plugins.get({}) if is_plugin else _from_program)[name] = model


@contextmanager
def scope(plugin_models: Classes) -> Iterator[None]:
    """Know these models within the block. Plugins that run in it add theirs to them."""
    token = _from_plugins.set(plugin_models)
    try:
        yield
    finally:
        _from_plugins.reset(token)


def model_names() -> list[str]:
    """Without the classes that set no `name`, which are mostly bases of others."""
    return [*BUILT_IN, *(name for name, model in _own().items() if "name" in vars(model))]


def model_class(name: object) -> type[Served]:
    if str(name) in BUILT_IN:
        return cast("type[Served]", resolve_name(f"recbench.models.{BUILT_IN[str(name)]}"))
    if str(name) not in _own():
        advice = f"{suggestion(name, model_names())} A model of your own needs --plugin."
        raise SettingError(("model",), f"unknown model '{name}'. {advice}")
    return _own()[str(name)]


def described_class(description: Mapping[str, Any]) -> type[Served]:
    if "model" not in description:
        raise SettingError(("model",), "this key is required. `recbench models` lists the names.")
    return model_class(description["model"])


def long_form(description: Any) -> Any:
    """A model may be described by its name alone."""
    return {"model": description} if isinstance(description, str) else description


def build(description: Mapping[str, Any]) -> Served:
    """An unfitted model from `{model: NAME, SETTING: VALUE, ...}`."""
    settings = {str(key): value for key, value in description.items() if key != "model"}
    return described_class(description)(**settings)


def load_model(path: str | Path) -> Served:
    """Read a file that `save` or `recbench train` wrote. Import a model of your own first."""
    return cast("Served", read_model(path, build))


def _own() -> Classes:
    return _from_program | _from_plugins.get({})
