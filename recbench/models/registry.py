"""The table of models. A model's file is imported when the model is first used."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

from recbench.core.errors import SettingError, suggestion

if TYPE_CHECKING:
    from recbench.models.base import Model

BUILT_IN = {
    "baseline": "baseline:Baseline",
    "popularity": "popularity:Popularity",
    "user-knn": "knn:UserKNN",
    "item-knn": "knn:ItemKNN",
    "factor-knn": "factor_knn:FactorKNN",
    "funk-svd": "funk_svd:FunkSVD",
    "truncated-svd": "truncated_svd:TruncatedSVD",
    "biased-mf": "biased_mf:BiasedMF",
    "als": "als:ALS",
    "bayesian-mf": "bayesian_mf:BayesianMF",
    "gradient-mf": "gradient_mf:GradientMF",
    "uv-decomposition": "uv_decomposition:UVDecomposition",
    "regression": "regression:Regression",
    "clusters": "clusters:Clusters",
    "ensemble": "ensemble:Ensemble",
}

_users_own: dict[str, type["Model"]] = {}


def register(model: type["Model"]) -> None:
    if model.name in BUILT_IN:
        raise SettingError(("name",), f"'{model.name}' is a built-in model. Choose another name.")
    _users_own[model.name] = model


def own_names() -> list[str]:
    return list(_users_own)


def model_names() -> list[str]:
    return [*BUILT_IN, *_users_own]


def model_class(name: object) -> type["Model"]:
    if name not in model_names():
        advice = f"{suggestion(name, model_names())} A model of your own needs --plugin."
        raise SettingError(("model",), f"unknown model '{name}'. {advice}")
    name = str(name)
    if name in _users_own:
        return _users_own[name]
    return cast("type[Model]", resolve_name(f"recbench.models.{BUILT_IN[name]}"))


def name_in(description: Mapping[str, Any]) -> object:
    if "model" not in description:
        raise SettingError(("model",), "this key is required. `recbench models` lists the names.")
    return description["model"]


def build(description: Mapping[str, Any]) -> "Model":
    """An unfitted model from `{model: NAME, SETTING: VALUE, ...}`."""
    settings = {str(key): value for key, value in description.items() if key != "model"}
    return model_class(name_in(description))(**settings)
