"""Settings within settings, by names such as `members.0.factors`."""

import copy
from collections.abc import Mapping
from typing import Any


def value_at(settings: Any, name: str) -> Any:
    """Raises `LookupError` if there is none."""
    for part in name.split("."):
        settings = settings[_key(settings, part)]
    return settings


def with_values(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    changed = dict(settings)
    for name, value in values.items():
        owner: Any = changed
        *path, last = name.split(".")
        for part in path:
            key = _key(owner, part)
            owner[key] = copy.copy(owner[key])
            owner = owner[key]
        owner[_key(owner, last)] = value
    return changed


def _key(container: Any, part: str) -> Any:
    if isinstance(container, Mapping):
        return part
    if isinstance(container, list | tuple) and part.isdecimal():
        return int(part)
    raise KeyError(part)
