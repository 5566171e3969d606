"""Laying `--set dotted.key=value` on a config's values."""

import copy
import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Any

from recbench.config.yaml_source import assignment
from recbench.core.errors import InputError, Key, SettingError
from recbench.core.phrases import suggestion
from recbench.data.spec import DatasetSpec
from recbench.evaluation.splits import KFold, Split
from recbench.models import registry

_LONG_FORMS: dict[str | int, Callable[[str], Any]] = {
    "dataset": DatasetSpec.long_form,
    "datasets": DatasetSpec.long_form,
    "split": Split.long_form,
    "models": registry.long_form,
}


def folder_name(stem: str, overrides: Sequence[str]) -> str:
    """A name that differs for different overrides, and shows them as far as a name can."""
    shown = re.sub(r"[^\w.=+-]", "_", exact := "+".join(overrides))[:100]
    if shown != exact:
        shown += "-" + hashlib.sha256(exact.encode()).hexdigest()[:6]
    return f"{stem}+{shown}" if overrides else stem


def override(values: dict[str, Any], text: str) -> list[Key]:
    """Apply one override, and return the keys that it set."""
    dotted, value = assignment(text)
    try:
        keys = _keys(values, dotted, value)
        for key in keys:
            _put(values, key, copy.deepcopy(value))
    except SettingError as error:
        raise InputError(f"--set {text}: {error}") from None
    return keys


def _keys(values: dict[str, Any], dotted: str, value: Any) -> list[Key]:
    """The keys meant. A label may have dots, and * means each model that has the setting."""
    section, _, rest = dotted.partition(".")
    models = values.get("models")
    if section != "models" or not rest or not isinstance(models, dict):
        return [tuple(dotted.split("."))]
    matching = [label for label in models if f"{rest}.".startswith(f"{label}.")]
    if matching:
        label = max(matching, key=len)
        return [("models", label, *filter(None, rest[len(label) :].split(".")))]
    label, _, setting = rest.partition(".")
    if label == "*":
        having = [each for each, entry in models.items() if setting in _settings_of(entry)]
        if not having:
            raise SettingError((), f"no model in this config has the setting '{setting}'.")
        return [("models", each, setting) for each in having]
    if setting and setting != "model":
        raise SettingError((), f"no model is labelled '{label}'. {suggestion(label, models)}")
    return [tuple(dotted.split("."))]


def _settings_of(entry: Any) -> list[str]:
    description = registry.long_form(entry)
    name = description.get("model") if isinstance(description, dict) else entry
    return [*registry.model_class(name).Settings.model_fields, "tune", "tuning"]


def _put(values: dict[Any, Any], key: Key, value: Any) -> None:
    for name in key[:-1]:
        inner = values.get(name)
        if inner is None:
            inner = {"kind": KFold().kind} if name == "split" else {}
        elif isinstance(inner, str) and key[0] in _LONG_FORMS:
            inner = _LONG_FORMS["split" if name == "split" else key[0]](inner)
        if not isinstance(inner, dict):
            raise SettingError((), f"'{name}' has no keys inside it. Set it as a whole.")
        values[name] = values = inner
    values[key[-1]] = value
