"""Models by name. A built-in model's file is imported when the model is first used."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from recbench.contract.recommender import own_name
from recbench.core.errors import SettingError
from recbench.core.phrases import suggestion
from recbench.core.plugged import Names
from recbench.models.built_in import BUILT_IN
from recbench.serving.model_files import read_model
from recbench.serving.served import Served

MODELS = Names[Any]("model", BUILT_IN)


def register(model: type[Served]) -> None:
    MODELS.add(own_name(model), model, model.__module__)


def model_names() -> list[str]:
    """Without the classes that set no `name`, which are mostly bases of others."""
    return [*BUILT_IN, *(name for name, model in MODELS.own.items() if "name" in vars(model))]


def model_class(name: object) -> type[Served]:
    if str(name) in BUILT_IN:
        return cast("type[Served]", resolve_name(f"recbench.models.{BUILT_IN[str(name)]}"))
    if str(name) not in MODELS.own:
        advice = f"{suggestion(name, model_names())} A model of your own needs --plugin."
        raise SettingError(("model",), f"unknown model '{name}'. {advice}")
    return cast("type[Served]", MODELS.own[str(name)])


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
