"""The settings that tuning chose over all splits together, to train a final model with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import inf, nan
from statistics import fmean
from typing import Any

from recbench.core.errors import InputError
from recbench.core.phrases import suggestion
from recbench.core.table import Row, as_text, from_text
from recbench.evaluation.metrics import METRICS
from recbench.results.manifest import BestSettings, Manifest

Spelling = tuple[str, ...]
"""The values of some settings, as tables spell them."""


def best_settings(manifest: Manifest, tuning: list[Row]) -> list[BestSettings]:
    """Each tuned variant's candidate of best mean score, among those scored on every split."""
    config, metrics = manifest.config, {row["label"]: METRICS[row["metric"]] for row in tuning}
    scores: dict[tuple[str, Spelling], dict[Spelling, list[float]]] = defaultdict(dict)
    for row in tuning:
        candidates = scores[row["label"], _spelling(row, manifest.swept[row["label"]])]
        values = candidates.setdefault(_spelling(row, config.tuned(row["label"])), [])
        values.append(nan if row["value"] is None else row["value"])
    found = []
    for (label, variant), candidates in scores.items():
        losses = {each: metrics[label].loss(fmean(values)) for each, values in candidates.items()}
        best = min(losses, key=losses.__getitem__)
        if losses[best] < inf:
            sweep = {name: config.models[label][name] for name in manifest.swept[label]}
            swept, tuned = _values(sweep, variant), _values(config.tuned(label), best)
            found.append(BestSettings(label=label, swept=swept, tuned=tuned))
    return found


def final_settings(manifest: Manifest, label: str, given: dict[str, Any]) -> dict[str, Any]:
    """The label's model and settings as the run chose them, with `given` on top."""
    config = manifest.config
    if label not in config.models:
        raise InputError(f"that run has no label '{label}'. {suggestion(label, config.models)}")
    settings, swept = dict(config.models[label]), manifest.swept[label]
    for name in swept:
        if name not in given and len(settings[name]) > 1:
            advice = f"Pick a value with --set {name}=..., or move it under `tune`."
            raise InputError(f"that run swept {name} of {label}, and chose nothing. {advice}")
        settings[name] = given.get(name, settings[name][0])
    if settings.get("seed") is None:
        settings["seed"] = config.seed
    if not settings.pop("tune", None):
        return settings | given
    for best in manifest.best_settings:
        if best.label == label and _spelling(best.swept, swept) == _spelling(settings, swept):
            return settings | best.tuned | given
    raise InputError(f"that run has no validation scores for {label} with these settings.")


def _spelling(values: Mapping[str, Any], names: Iterable[str]) -> Spelling:
    return tuple(_stored(values[name]) for name in names)


def _stored(value: Any) -> str:
    return as_text(from_text(as_text(value)))


def _values(grid: Mapping[str, list[Any]], spelling: Spelling) -> dict[str, Any]:
    """The config's own values, since a table rounds numbers and holds nested models as text."""
    return {
        name: next((value for value in values if _stored(value) == text), text)
        for (name, values), text in zip(grid.items(), spelling, strict=True)
    }
