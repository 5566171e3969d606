"""The settings that a run chose for one label, to train a final model with."""

from collections import defaultdict
from typing import Any

import numpy as np

from recbench.core.errors import InputError, suggestion
from recbench.core.table import as_text
from recbench.evaluation.metrics import METRICS
from recbench.experiment.results import Results


def chosen_settings(results: Results, label: str, given: dict[str, Any]) -> dict[str, Any]:
    """The label's settings with `given` on top. Tuning is decided over all splits together."""
    config = results.run["config"]
    if label not in config["models"]:
        raise InputError(f"that run has no label '{label}'. {suggestion(label, config['models'])}")
    settings = dict(config["models"][label])
    tune, swept = settings.pop("tune", {}), results.run["swept"][label]
    for name in swept:
        if name not in given and len(settings[name]) > 1:
            advice = f"Pick a value with --set {name}=..., or move it under `tune`."
            raise InputError(f"that run swept {name} of {label}, and chose nothing. {advice}")
        settings[name] = given.get(name, settings[name][0])
    if settings.get("seed") is None:
        settings["seed"] = config["seed"]
    scores = defaultdict(list)
    for row in results.tuning:
        if row["label"] == label and all(as_text(row[n]) == as_text(settings[n]) for n in swept):
            value = np.nan if row["value"] is None else row["value"]
            scores[tuple(as_text(row[name]) for name in tune)].append(value)
    means = {key: mean for key in scores if not np.isnan(mean := float(np.mean(scores[key])))}
    if tune and not means:
        raise InputError(f"that run has no validation scores for {label} with these settings.")
    if tune:
        pick = max if METRICS[config["tuning"]["metric"]].higher_is_better else min
        for name, text in zip(tune, pick(means, key=means.__getitem__), strict=True):
            settings[name] = next(value for value in tune[name] if as_text(value) == text)
    return settings | given
