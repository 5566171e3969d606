"""Whether a config's models, metrics and split suit its data and each other."""

from recbench.config.entries import Entry
from recbench.config.schema import Config
from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import replaces
from recbench.contract.training import require_kind
from recbench.core.errors import InputError, Key, SettingError
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.scale import lowest_relevant
from recbench.evaluation.metrics import METRICS


def threshold_for(config: Config, data: Interactions) -> float | None:
    """The lowest relevant rating. Implicit feedback has none."""
    if not isinstance(data, Ratings):
        if config.threshold is not None:
            raise SettingError(
                ("threshold",),
                f"{data.origin.name} is implicit feedback, where every test pair is relevant. "
                "Remove this key. To take only high ratings for likes, set dataset.min_rating.",
            )
        return None
    threshold, (low, high) = lowest_relevant(config.threshold, data.scale), data.scale
    if not low <= threshold <= high:
        problem = f"{threshold:g} is outside the scale, {low:g} to {high:g}."
        raise SettingError(("threshold",), problem)
    return threshold


def check_suits(config: Config, data: Interactions) -> None:
    for label, entry in config.models.items():
        _check_models(label, entry, config, data)
    if not isinstance(data, Ratings):
        for name in config.metrics:
            _check_needs_no_ratings(("metrics",), name, data)
        if config.tuning.metric:
            _check_needs_no_ratings(("tuning", "metric"), config.tuning.metric, data)
        for label, entry in config.models.items():
            if own := entry.tuning.get("metric"):
                _check_needs_no_ratings(("models", label, "tuning", "metric"), own, data)
    for label, entry in config.models.items():
        _check_rankers(label, entry, config)


def _check_models(label: str, entry: Entry, config: Config, data: Interactions) -> None:
    for model in entry.models():
        try:
            require_kind(model, data)
        except InputError as error:
            raise SettingError(("models", label), str(error)) from None
        if config.split.holds_users_out and not replaces(model, "adopt"):
            raise SettingError(
                ("models", label),
                f"{model.name} cannot fold in new users, as the split {config.split.kind} needs. "
                "Give it a method `adopt`, or use another split, such as per-user.",
            )


def _check_needs_no_ratings(key: Key, name: str, data: Interactions) -> None:
    if METRICS[name].kind in ("error", "rated"):
        raise SettingError(
            key,
            f"{name} needs ratings, and {data.origin.name} is implicit feedback. "
            "Use a metric of lists, such as catalog_ndcg or catalog_recall.",
        )


def _check_rankers(label: str, entry: Entry, config: Config) -> None:
    if all(map(predicts_ratings, entry.models())):
        return
    refusal = "this model only ranks, and has no error to measure."
    if all(METRICS[name].kind == "error" for name in config.metrics):
        raise SettingError(("models", label), f"{refusal} Add a metric such as catalog_ndcg.")
    if entry.tune and config.tuning_metric(entry).kind == "error":
        raise SettingError(("models", label, "tune"), f"{refusal} Change tuning.metric.")
