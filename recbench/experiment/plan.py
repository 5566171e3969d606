"""From sweeps to fits. A sweep shares its work: trials that differ by a step share a fit."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recbench.evaluation.metrics import METRICS
from recbench.experiment.config import Config
from recbench.experiment.parts import Part
from recbench.experiment.sweeps import combinations
from recbench.models import registry
from recbench.models.base import Model


@dataclass(frozen=True, eq=False)
class Variant:
    """A label with one value of each swept setting: a row of the summary."""

    label: str
    fixed: dict[str, Any]
    swept: dict[str, Any]

    @property
    def columns(self) -> dict[str, Any]:
        return {"label": self.label, "model": self.fixed["model"], **self.swept}


@dataclass(frozen=True)
class Fit:
    """The unit of work, of caching and of distribution."""

    settings: str
    """The model's description, as JSON."""
    steps: tuple[int | None, ...]
    part: Part
    list_length: int
    """0 if the catalog is not to be ranked."""

    def model(self) -> Model:
        return registry.build(json.loads(self.settings))


@dataclass(frozen=True, eq=False)
class Trial:
    """A variant, with one choice of its tuned settings, on one part."""

    variant: Variant
    part: Part
    tuned: dict[str, Any] = field(default_factory=dict)

    def model(self) -> Model:
        return registry.build(self.variant.fixed | self.variant.swept | self.tuned)


@dataclass(frozen=True)
class Place:
    """Where a trial's answers are: in which fit, and at which of its steps."""

    fit: Fit
    step: int


Plan = dict[Trial, Place]


def variants(config: Config) -> list[Variant]:
    return [
        Variant(label, entry.fixed, swept)
        for label, entry in config.entries.items()
        for swept in combinations(entry.sweep)
    ]


def first_trials(config: Config, every: Iterable[Variant]) -> list[Trial]:
    """What can run at once: the tuned variants' candidates, and all the other variants."""
    return [
        Trial(variant, Part(split, validation=bool(tune)), tuned)
        for variant in every
        for tune in [config.entries[variant.label].tune]
        for split in range(config.split.count)
        for tuned in combinations(tune)
    ]


def plan(config: Config, trials: Iterable[Trial]) -> Plan:
    groups: dict[tuple[Any, ...], dict[Trial, int | None]] = defaultdict(dict)
    for trial in trials:
        model = trial.model()
        settings, nests = model.description, model.nests
        if trial.part.validation and settings["fallback"] == "none":
            settings["fallback"] = "baseline"  # or a candidate could win by skipping hard ratings
        step = settings.pop(nests) if nests else None
        groups[trial.variant.label, trial.part, nests, _json(settings)][trial] = step
    placed: Plan = {}
    for (_, part, nests, shared), step_of in groups.items():
        steps = tuple(sorted(set(step_of.values()), key=lambda step: step or 0))
        largest = json.loads(shared) | ({nests: steps[-1]} if nests else {})
        fit = Fit(_json(largest), steps, part, _list_length(config, part))
        places = {step: Place(fit, position) for position, step in enumerate(steps)}
        placed |= {trial: places[step] for trial, step in step_of.items()}
    return placed


def fits_of(placed: Plan) -> dict[Fit, list[Trial]]:
    """Each fit with its trials, in order of part so that few splits are in memory at once."""
    fits = defaultdict(list)
    for trial in sorted(placed, key=lambda trial: (trial.part.split, not trial.part.validation)):
        fits[placed[trial].fit].append(trial)
    return dict(fits)


def _list_length(config: Config, part: Part) -> int:
    metrics = [METRICS[config.tuning.metric]] if part.validation else config.measured
    if any(metric.kind == "catalog" for metric in metrics):
        return max(config.top_n)
    return int(METRICS["coverage"] in metrics)


def _json(settings: Mapping[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)
