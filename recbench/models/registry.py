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

# Outside any scope, this holds the models that the user's own program defines.
_own: ContextVar[Classes] = ContextVar("own_models", default={})  # noqa: B039


def register(model: type[Served]) -> None:
    if (name := own_name(model)) in BUILT_IN:
        raise SettingError(("name",), f"'{name}' is a built-in model. Choose another name.")
    _own.get()[name] = model


@contextmanager
def scope(models: Classes) -> Iterator[Classes]:
    """Know these models too within the block, and forget any that it defines when it ends."""
    known = _own.get() | models
    token = _own.set(known)
    try:
        yield known
    finally:
        _own.reset(token)


def model_names() -> list[str]:
    """Without the classes that set no `name`, which are mostly bases of others."""
    return [*BUILT_IN, *(name for name, model in _own.get().items() if "name" in vars(model))]


def model_class(name: object) -> type[Served]:
    if str(name) in BUILT_IN:
        return cast("type[Served]", resolve_name(f"recbench.models.{BUILT_IN[str(name)]}"))
    if str(name) not in _own.get():
        advice = f"{suggestion(name, model_names())} A model of your own needs --plugin."
        raise SettingError(("model",), f"unknown model '{name}'. {advice}")
    return _own.get()[str(name)]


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
