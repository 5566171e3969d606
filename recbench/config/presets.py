"""The models that `recbench compare` tries, for ratings and for implicit feedback."""

from typing import Any, NamedTuple

from recbench.core.memory import total_memory
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.models import registry

MOST_NEIGHBOR_WORK = 3e10
"""A k-NN model's lists for the whole catalog take about (users or items) x ratings steps."""
LARGEST_INVERSE = 12_000
"""EASE inverts a matrix with a row per user or per item, in time that grows with the cube."""


class Preset(NamedTuple):
    models: dict[str, dict[str, Any]]
    metrics: list[str]
    """The models are tuned for the first."""
    left_out: dict[str, str]
    """Each label that this data is too large for, with the reason."""


def preset_for(data: Interactions) -> Preset:
    preset = _for_ratings(data) if isinstance(data, Ratings) else _for_lists(data)
    kept = {label: model for label, model in preset.models.items() if label not in preset.left_out}
    return preset._replace(models=kept)


def _for_ratings(data: Ratings) -> Preset:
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
    left_out = {
        label: "at this size its lists would take too long"
        for label, rows in (("User k-NN", data.n_users), ("Item k-NN", data.n_items))
        if rows * len(data) > MOST_NEIGHBOR_WORK
    }
    metrics = ["rmse", "mae", "catalog_ndcg", "catalog_precision", "catalog_share"]
    return Preset(models, metrics, left_out)


def _for_lists(data: Interactions) -> Preset:
    models: dict[str, dict[str, Any]] = {
        "EASE": {"model": "ease", "tune": {"regularization": [30, 100, 300, 1000, 3000]}},
        "iALS": {"model": "ials", "tune": {"factors": [32, 128], "epochs": [4, 8, 12]}},
        "RP3beta": {"model": "rp3beta", "tune": {"beta": [0, 0.2, 0.4, 0.6]}},
        "List k-NN": {"model": "list-knn", "tune": {"k": [25, 50, 100, 200, 400]}},
    }
    left_out = {}
    if registry.build({"model": "ease"}).memory(data) > total_memory() / 2:
        left_out["EASE"] = "at this size it would need too much memory"
    elif min(data.n_users, data.n_items) > LARGEST_INVERSE:
        left_out["EASE"] = "at this size it would take too long"
    return Preset(models, ["catalog_ndcg", "catalog_recall", "catalog_share"], left_out)
