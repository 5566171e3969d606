"""Experiments in collaborative filtering on explicit ratings.

Names are imported when first used, so that the command line starts quickly.
"""

from pkgutil import resolve_name
from typing import Any

_HOMES = {
    "FitError": "core.errors",
    "InputError": "core.errors",
    "Model": "models.base",
    "Ratings": "datasets.ratings",
    "Settings": "models.settings",
    "load": "datasets.loading",
    "load_model": "models.storage",
    "run": "api",
    "plot": "api",
    "Results": "experiment.results",
    "threads": "core.threads",
}


def __getattr__(name: str) -> Any:
    from recbench.models.registry import BUILT_IN

    homes = {place.split(":")[1]: f"models.{place.split(':')[0]}" for place in BUILT_IN.values()}
    home = _HOMES.get(name) or homes.get(name)
    if home is None:
        raise AttributeError(f"module 'recbench' has no attribute '{name}'")
    return resolve_name(f"recbench.{home}:{name}")
