"""The config that `recbench compare` writes: a sensible protocol for any dataset."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from recbench.config.overrides import folder_name, override
from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.core.files import expanded, relative, replacing
from recbench.data.ratings import Ratings
from recbench.data.spec import PATH_KEYS, DatasetSpec

MOST_NEIGHBOR_WORK = 3e10
"""A k-NN model's lists for the whole catalog take about (users or items) x ratings steps."""


def write_compare_config(
    spec: DatasetSpec,
    data: Ratings,
    overrides: Sequence[str],
    out: str | Path | None,
    overwrite: bool,
) -> Path:
    """The file holds the overrides, and without `out` is named for them, as its results are."""
    name = spec.name or re.sub(r"[^\w-]+", "_", Path(str(spec.path)).name.partition(".")[0])
    folder = Path(out or "results")
    path = folder / f"{folder_name(f'compare-{name}', () if out else overrides)}.yaml"
    text = compare_config(spec, data, overrides, folder)
    if path.exists() and path.read_text("utf-8", "replace") != text and not overwrite:
        raise InputError(
            f"{path} has been edited, or was written for other data or options. Give another "
            "--out, or replace it with --overwrite. `recbench run` runs it as it is."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return path


def compare_config(spec: DatasetSpec, data: Ratings, overrides: Sequence[str], folder: Path) -> str:
    """The config as YAML, with its paths as seen from `folder`."""
    # Penalties grow with the spread of the ratings. The scale gives it without a look at them.
    spread = (data.scale[1] - data.scale[0]) / 4

    def penalties(*usual: float) -> dict[str, list[float]]:
        return {"regularization": [float(f"{value * spread:.3g}") for value in usual]}

    def neighbors(model: str) -> dict[str, Any]:
        return {"model": model, "fallback": "baseline", "tune": {"k": [5, 10, 20, 40, 80, 160]}}

    models: dict[str, dict[str, Any]] = {
        "Baseline": {
            "model": "baseline",
            "tune": {"user_damping": [1, 3, 7, 15, 40], "item_damping": [1, 3, 10, 25]},
        },
        "User k-NN": neighbors("user-knn"),
        "Item k-NN": neighbors("item-knn"),
        "Funk SVD": {"model": "funk-svd", "factors": 20, "tune": penalties(0.025, 0.05, 0.1)},
        "Biased MF": {
            "model": "biased-mf",
            "bias_regularization": 0.05,
            "tune": penalties(0.025, 0.04, 0.065, 0.1),
        },
        "ALS": {
            "model": "als",
            "penalty": "per-root",
            "bias_regularization": 1,
            "tune": penalties(0.8, 1.1, 1.5, 2),
        },
        "Bayesian MF": {"model": "bayesian-mf", "tune": {"factors": [10, 30]}},
    }
    # Set, so that the lists that are measured are those that `train --from` will serve.
    models = {label: model | {"support_damping": 20} for label, model in models.items()}
    header = "# Written by `recbench compare`. Edit it, and run it with `recbench run`.\n"
    for label, rows in (("User k-NN", data.n_users), ("Item k-NN", data.n_items)):
        if rows * len(data) > MOST_NEIGHBOR_WORK:
            del models[label]
            header += f"# {label} is left out: at this size its lists would take too long.\n"
    config: dict[str, Any] = {
        "title": f"Models compared on {data.origin.name}",
        "dataset": spec.model_dump(mode="json", exclude_defaults=True),
        # At any size: with fewer splits, the tests would take a lucky seed for a better model.
        "split": {"kind": "kfold", "folds": 5},
        "seed": 0,
        "models": {"Popularity": {"model": "popularity"}, **models},
        "tuning": {"metric": "rmse", "validation": 0.1},
        "metrics": ["rmse", "mae", "catalog_ndcg", "catalog_precision", "catalog_share"],
        "top_n": 10,
    }
    ConfigSource(config, overrides)  # which names a wrong override
    for text in overrides:
        override(config, text)
    _rebase(config, folder)
    return header + yaml.safe_dump(
        config, sort_keys=False, default_flow_style=None, allow_unicode=True
    )


def _rebase(config: dict[str, Any], folder: Path) -> None:
    """Paths on the command line start at the current folder, and those in a config at its own."""
    config["dataset"] = DatasetSpec.long_form(config["dataset"])
    for keys in (config["dataset"], config["split"]):
        for key in (key for key in PATH_KEYS if isinstance(keys, dict) and keys.get(key)):
            keys[key] = relative(expanded(keys[key]), folder)
