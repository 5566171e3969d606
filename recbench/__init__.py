"""Experiments in collaborative filtering on explicit ratings.

Names are imported when first used, so that the command line starts quickly.
"""

from pkgutil import resolve_name
from typing import Any

from recbench.models.registry import BUILT_IN

_PLACES = [
    "api:plot",
    "api:run",
    "core.errors:FitError",
    "core.errors:InputError",
    "core.table:Table",
    "core.threads:threads",
    "datasets.loading:load",
    "datasets.ratings:Ratings",
    "experiment.results:Results",
    "models.base:Model",
    "models.settings:Settings",
    "models.storage:load_model",
    *(f"models.{place}" for place in BUILT_IN.values()),
]
_PLACE_OF = {place.partition(":")[2]: place for place in _PLACES}
__all__ = list(_PLACE_OF)


def __getattr__(name: str) -> Any:
    if name not in _PLACE_OF:
        raise AttributeError(f"module 'recbench' has no attribute '{name}'")
    return resolve_name(f"recbench.{_PLACE_OF[name]}")


def __dir__() -> list[str]:
    return __all__
