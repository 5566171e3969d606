"""Experiments in collaborative filtering, on ratings or on implicit feedback.

Names are imported when first used, so that the command line starts quickly.
"""

from pkgutil import resolve_name
from typing import Any

from recbench.models.built_in import BUILT_IN

_PLACES = [
    "api:plot",
    "api:run",
    "contract.biases:Biases",
    "contract.scorers:Scorer",
    "contract.settings:Settings",
    "core.errors:FitError",
    "core.errors:InputError",
    "core.table:Table",
    "core.threads:threads",
    "data.interactions:Interactions",
    "data.loading:load",
    "data.ratings:Ratings",
    "evaluation.metrics.metric:metric",
    "evaluation.splits:Split",
    "models.base:ListModel",
    "models.base:Model",
    "models.factors:FactorModel",
    "models.registry:load_model",
    "results.tables:Results",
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
