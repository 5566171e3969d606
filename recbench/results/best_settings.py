"""The settings that tuning chose over all splits together, to train a final model with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import inf, nan
from statistics import fmean
from typing import Any

from recbench.core.dotted import with_values
from recbench.core.errors import InputError
from recbench.core.phrases import suggestion
from recbench.core.table import Row, as_text, from_text
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics import METRICS
from recbench.results.manifest import BestSettings, Manifest

Spelling = tuple[str, ...]
"""The values of some settings, as tables spell them."""


def best_settings(manifest: Manifest, tuning: list[Row]) -> list[BestSettings]:
    """Each tuned variant's best candidate over all splits."""
    config, found = manifest.config, []
    variants: dict[tuple[str, Spelling], list[Row]] = defaultdict(list)
    for row in (row for row in tuning if row.get(TRAIN_SHARE) == manifest.full_share):
        variants[row["label"], _spelling(row, manifest.swept_settings(row["label"]))].append(row)
    for (label, variant), rows in variants.items():
        space = config.tuned(label)
        is_grid = not any(isinstance(choices, dict) for choices in space.values())
        losses = (_mean_losses if is_grid else _losses_against_defaults)(rows, space)
        if losses[best := min(losses, key=losses.__getitem__)] < inf:
            sweep = {name: config.models[label][name] for name in manifest.swept_settings(label)}
            swept, tuned = _values(sweep, variant), _values(space, best)
            found.append(BestSettings(label=label, swept=swept, tuned=tuned))
    return found


def _mean_losses(rows: list[Row], names: Iterable[str]) -> dict[Spelling, float]:
    """A grid's candidates are tried on every split. One that failed on any is worst."""
    losses = defaultdict(list)
    for row in rows:
        losses[_spelling(row, names)].append(_loss(row))
    return {candidate: fmean(each) for candidate, each in losses.items()}


def _losses_against_defaults(rows: list[Row], names: Iterable[str]) -> dict[Spelling, float]:
    """A search tries other candidates on each split, but always starts with the defaults."""
    losses = {_spelling(rows[0], names): inf}
    first: dict[int, float] = {}
    for row in (row for row in rows if _loss(row) < inf):
        change, candidate = (
            _loss(row) - first.setdefault(row["split"], _loss(row)),
            _spelling(row, names),
        )
        losses[candidate] = min(change, losses.get(candidate, inf))
    return losses


def _loss(row: Row) -> float:
    return METRICS[row["metric"]].loss(nan if row["value"] is None else row["value"])


def final_settings(manifest: Manifest, label: str, given: dict[str, Any]) -> dict[str, Any]:
    """The label's model and settings as the run chose them, with `given` on top."""
    config = manifest.config
    if label not in config.models:
        raise InputError(f"that run has no label '{label}'. {suggestion(label, config.models)}")
    settings, swept = dict(config.models[label]), manifest.swept_settings(label)
    for name in swept:
        if name not in given and len(settings[name]) > 1:
            advice = f"Pick a value with --set {name}=..., or move it under `tune`."
            raise InputError(f"that run swept {name} of {label}, and chose nothing. {advice}")
        settings[name] = given.get(name, settings[name][0])
    if settings.get("seed") is None:
        settings["seed"] = config.seed
    if isinstance(settings.get("tuning"), dict):
        del settings["tuning"]
    if not settings.pop("tune", None):
        return _with_given(settings, given)
    for best in manifest.best_settings:
        if best.label == label and _spelling(best.swept, swept) == _spelling(settings, swept):
            return _with_given(with_values(settings, best.tuned), given)
    raise InputError(f"that run has no validation scores for {label} with these settings.")


def _with_given(settings: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    try:
        return with_values(settings, given)
    except LookupError as error:
        raise InputError(f"--set: that model has no nested {error}.") from None


def _spelling(values: Mapping[str, Any], names: Iterable[str]) -> Spelling:
    return tuple(_stored(values[name]) for name in names)


def _stored(value: Any) -> str:
    return as_text(from_text(as_text(value)))


def _values(space: Mapping[str, Any], spelling: Spelling) -> dict[str, Any]:
    """A list's own values, since a table rounds numbers and holds nested models as text."""
    values = {}
    for (name, choices), text in zip(space.items(), spelling, strict=True):
        listed = choices if isinstance(choices, list) else []
        values[name] = next((v for v in listed if _stored(v) == text), from_text(text))
    return values
