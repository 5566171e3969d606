"""From trials to fits. A sweep shares its work: trials that differ by a step share a fit."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from recbench.config.entries import combinations
from recbench.config.schema import Config
from recbench.config.tuning import Space, Tuning
from recbench.contract.recommender import nesting_setting
from recbench.contract.training import factor_log
from recbench.core.dotted import with_values
from recbench.evaluation.folds import TRAIN_SHARE, FoldKey
from recbench.evaluation.metrics import Metric
from recbench.models import registry
from recbench.serving.served import Served


@dataclass(frozen=True, eq=False)
class Variant:
    """A label with one value of each swept setting: a row of the summary."""

    label: str
    fixed: dict[str, Any]
    swept: dict[str, Any]
    tune: Space
    tuning: Tuning
    metric: Metric
    """What tuning optimizes."""

    @property
    def columns(self) -> dict[str, Any]:
        return {"label": self.label, "model": self.fixed["model"], **self.swept}

    def model(self, tuned: Mapping[str, Any]) -> Served:
        return registry.build(with_values(self.fixed | self.swept_settings, tuned))

    @property
    def swept_settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.swept.items() if name != TRAIN_SHARE}

    @property
    def train_share(self) -> float:
        return float(self.swept.get(TRAIN_SHARE, 1))


@dataclass(frozen=True, eq=False)
class Trial:
    """A variant, with one choice of its tuned settings, on one fold."""

    variant: Variant
    fold: FoldKey
    tuned: dict[str, Any] = field(default_factory=dict)
    bar: float | None = None
    """In a search, the loss that a fit must have reached by this trial's epoch, to go on."""

    def model(self) -> Served:
        return self.variant.model(self.tuned)


class Goal(NamedTuple):
    """What candidates are judged by on a validation fold."""

    metric: str
    top_n: int
    threshold: float | None


@dataclass(frozen=True)
class Fit:
    """The unit of work, of caching and of distribution."""

    settings: str
    """The model's description, as JSON."""
    steps: tuple[int | None, ...]
    fold: FoldKey
    predicts: bool
    """Whether the test pairs are to be scored."""
    list_length: int
    """0 if the catalog is not to be ranked."""
    goal: Goal | None
    """On a validation fold, what each step's answers are scored by."""
    bars: tuple[float, ...] = ()
    """With a bar for each step, the fit ends once it misses one or has ceased to improve."""

    def model(self) -> Served:
        return registry.build(json.loads(self.settings))


class Slot(NamedTuple):
    """Where a trial's answers are: in which fit, and at which of its steps."""

    fit: Fit
    step: int


@dataclass(frozen=True)
class Plan:
    slots: Mapping[Trial, Slot]

    @classmethod
    def of(
        cls, config: Config, threshold: float | None, trials: Iterable[Trial], *, share: bool = True
    ) -> Plan:
        groups: dict[tuple[Any, ...], dict[Trial, int | None]] = defaultdict(dict)
        for trial in trials:
            model, variant = trial.model(), trial.variant
            settings, nests = model.description, _shared_setting(config, model) if share else None
            judged_by_predictions = trial.fold.validation and not variant.metric.needs_lists
            if judged_by_predictions and settings["fallback"] == "none":
                settings["fallback"] = None  # or a candidate could win by skipping hard ratings
            step = settings.pop(nests) if nests else None
            groups[variant.label, variant.metric, trial.fold, nests, _json(settings)][trial] = step
        slots: dict[Trial, Slot] = {}
        for (_, metric, fold, nests, shared), step_of in groups.items():
            steps = tuple(sorted(set(step_of.values()), key=lambda step: step or 0))
            largest = json.loads(shared) | ({nests: steps[-1]} if nests else {})
            goal = Goal(metric.name, config.top_n[0], threshold) if fold.validation else None
            predicts, length = _answers_needed(config, [metric] if goal else config.measured)
            length = max(length, *config.top_n) if config.lists and not goal else length
            bar_at = {step: t.bar for t, step in step_of.items() if t.bar is not None}
            bars = tuple(bar_at.values()) if nests == "epochs" else ()
            fit = Fit(_json(largest), steps, fold, predicts, length, goal, bars)
            positions = {step: position for position, step in enumerate(steps)}
            slots |= {trial: Slot(fit, positions[step]) for trial, step in step_of.items()}
        return cls(slots)

    @cached_property
    def fits(self) -> Mapping[Fit, list[Trial]]:
        """Each fit with its trials, in order of fold so that few are in memory at once."""
        fits = defaultdict(list)
        for trial in sorted(
            self.slots, key=lambda t: (t.fold.split, t.fold.train_share, -t.fold.validation)
        ):
            fits[self.slots[trial].fit].append(trial)
        return dict(fits)


def variants_in(config: Config) -> list[Variant]:
    shares = {TRAIN_SHARE: list(config.split.train_share)} if config.split.train_share else {}
    return [
        Variant(label, entry.fixed, swept, entry.tune, config.tuning_of(entry), metric)
        for label, entry in config.models.items()
        for metric in [config.tuning_metric(entry)]
        for swept in combinations(entry.sweep | shares)
    ]


def _shared_setting(config: Config, model: Served) -> str | None:
    """The setting whose values share a fit. A run for timing shares only if each has its time."""
    nests = nesting_setting(model)
    return None if config.timing and nests != "epochs" and factor_log(model) is None else nests


def _answers_needed(config: Config, metrics: list[Metric]) -> tuple[bool, int]:
    """Whether these metrics need predictions, and lists of what length."""
    lengths = [max(config.top_n) if m.takes_top_n else 1 for m in metrics if m.needs_lists]
    return any(not metric.needs_lists for metric in metrics), max(lengths, default=0)


def _json(settings: Mapping[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)
