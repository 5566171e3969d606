"""A run that has ended: what was fitted, and how it went. Tables are functions of this."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from recbench.contract.rating_predictor import predicts_ratings
from recbench.core.table import Row, as_text
from recbench.evaluation.answers import Holdout
from recbench.evaluation.folds import FoldKey
from recbench.experiment.experiment import Experiment
from recbench.experiment.outcome import Outcome
from recbench.experiment.plan import Fit, Plan, Slot, Trial, Variant

type Status = Literal["done", "cached", "failed"]


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    plan: Plan
    statuses: Mapping[Fit, Status]
    """A dry run has none for the fits that are still to do."""
    errors: Mapping[Fit, str]
    outcome: Callable[[Fit], Outcome]
    validation_scores: Mapping[Trial, float]
    winners: Sequence[Trial]
    """The best candidate of each tuned variant on each split."""

    @cached_property
    def holdouts(self) -> Sequence[Holdout]:
        """Each split's test set, beside the most training data that any model had."""
        return self._holdouts[max(self._holdouts)]

    def holdout(self, variant: Variant, split: int) -> Holdout:
        return self._holdouts[variant.train_share][split]

    @cached_property
    def _holdouts(self) -> Mapping[float, Sequence[Holdout]]:
        folds, threshold = self.experiment.folds, self.experiment.threshold
        splits = range(folds.split.count)
        return {
            share: [folds.divide(FoldKey(n, train_share=share)).holdout(threshold) for n in splits]
            for share in folds.split.train_share or [1]
        }

    @cached_property
    def test_slots(self) -> Mapping[Variant, Mapping[int, Slot]]:
        """Where each variant's answers are, on each split whose test fit worked."""
        slots: dict[Variant, dict[int, Slot]] = {v: {} for v in self.experiment.variants}
        for trial, slot in self.plan.slots.items():
            if not trial.fold.validation and slot.fit not in self.errors:
                slots[trial.variant][trial.fold.split] = slot
        return {variant: dict(sorted(by_split.items())) for variant, by_split in slots.items()}

    def ranks_only(self, variant: Variant) -> bool:
        """Whether its scores are not ratings, on any split."""
        slots = self.test_slots[variant].values()
        return not all(predicts_ratings(slot.fit.model()) for slot in slots)

    def describe(self, fit: Fit) -> Row:
        trials = self.plan.fits[fit]
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for trial in trials:
            for name, value in (trial.variant.swept | trial.tuned).items():
                values[name][as_text(value)] = None
        return {
            "label": ", ".join(dict.fromkeys(trial.variant.label for trial in trials)),
            "split": fit.fold.split,
            "stage": "validation" if fit.fold.validation else "test",
            "settings": " ".join(f"{name}={_abridged(list(v))}" for name, v in values.items()),
            "status": "discarded" if self._is_discarded(fit) else self.statuses.get(fit, "to do"),
        }

    def _is_discarded(self, fit: Fit) -> bool:
        """A search may well draw settings that diverge. It has failed only if all of them do."""
        trial = self.plan.fits[fit][0]
        if fit not in self.errors or trial.bar is None:
            return False
        return any(won.variant is trial.variant and won.fold == trial.fold for won in self.winners)


def _abridged(values: list[str]) -> str:
    return ",".join(values if len(values) <= 4 else [values[0], "...", values[-1]])
