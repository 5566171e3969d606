"""The config that `recbench compare` writes: a sensible protocol for any dataset."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from recbench.config.contenders import Goal
from recbench.config.overrides import folder_name, override
from recbench.config.presets import preset_for
from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.core.files import expanded, relative, replacing
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.spec import PATH_KEYS, DatasetSpec


def write_compare_config(
    spec: DatasetSpec,
    data: Interactions,
    goal: Goal | None,
    overrides: Sequence[str],
    out: str | Path | None,
    overwrite: bool,
) -> Path:
    """The file holds the overrides, and without `out` is named for them, as its results are."""
    name = spec.name or re.sub(r"[^\w-]+", "_", Path(str(spec.path)).name.partition(".")[0])
    folder = Path(out or "results")
    path = folder / f"{folder_name(f'compare-{name}', () if out else overrides)}.yaml"
    text = compare_config(spec, data, goal, overrides, folder)
    if path.exists() and path.read_text("utf-8", "replace") != text and not overwrite:
        raise InputError(
            f"{path} has been edited, or was written for other data or options. Give another "
            "--out, or replace it with --overwrite. `recbench run` runs it as it is."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return path


def compare_config(
    spec: DatasetSpec, data: Interactions, goal: Goal | None, overrides: Sequence[str], folder: Path
) -> str:
    """The config as YAML, with its paths as seen from `folder`."""
    preset = preset_for(data, _goals(data, goal))
    header = "# Written by `recbench compare`. Edit it, and run it with `recbench run`.\n"
    header += "".join(f"# {label} is left out: {why}.\n" for label, why in preset.left_out.items())
    config: dict[str, Any] = {
        "title": f"Models compared on {data.origin.name}",
        "dataset": spec.model_dump(mode="json", exclude_defaults=True),
        # At any size: with fewer splits, the tests would take a lucky seed for a better model.
        "split": {"kind": "kfold", "folds": 5},
        "seed": 0,
        "models": preset.models,
        "tuning": {"validation": 0.1},
        "metrics": preset.metrics,
        "top_n": 10,
    }
    ConfigSource(config, overrides)  # which names a wrong override
    for text in overrides:
        override(config, text)
    _rebase(config, folder)
    return header + yaml.safe_dump(
        config, sort_keys=False, default_flow_style=None, allow_unicode=True
    )


def _goals(data: Interactions, goal: Goal | None) -> list[Goal]:
    if isinstance(data, Ratings):
        return [goal] if goal else ["ratings", "lists"]
    if goal == "ratings":
        raise InputError(f"--goal ratings: {data.origin.name} is implicit feedback, and has none.")
    return ["lists"]


def _rebase(config: dict[str, Any], folder: Path) -> None:
    """Paths on the command line start at the current folder, and those in a config at its own."""
    config["dataset"] = DatasetSpec.long_form(config["dataset"])
    for keys in (config["dataset"], config["split"]):
        for key in (key for key in PATH_KEYS if isinstance(keys, dict) and keys.get(key)):
            keys[key] = relative(expanded(keys[key]), folder)
