"""From a finished run's outcomes to the rows of its tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import combinations

import numpy as np

from recbench.core.table import Row, Table, as_text
from recbench.core.threads import spread
from recbench.evaluation.breakdown import breakdown
from recbench.evaluation.evidence import Evidence
from recbench.evaluation.metrics import Metric
from recbench.evaluation.statistics import holm, interval, paired
from recbench.experiment.fitting import Outcome
from recbench.experiment.parts import Part
from recbench.experiment.plan import Fit, Place, Variant
from recbench.experiment.results import MAX_COMPARED, variant_name
from recbench.experiment.runner import Runner

Rows = dict[str, list[Row]]


class Tabulation:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._config = runner, runner.config
        self._variants = runner.experiment.variants
        splits = range(self._config.split.count)
        self.holdouts = spread(runner.experiment.holdout, map(Part, splits))
        self._places: dict[Variant, dict[int, Place]] = {variant: {} for variant in self._variants}
        self._ranks_only: dict[Variant, bool] = defaultdict(bool)
        for trial, place in runner.plan.items():
            if not trial.part.validation and place.fit not in runner.failures:
                self._places[trial.variant][trial.part.split] = place
                self._ranks_only[trial.variant] |= trial.model().ranks_only
        # Choosing a sweep's best value to compare would be tuning on the test set.
        few = len(self._variants) <= MAX_COMPARED
        compared = [variant for variant in self._variants if few or not variant.swept]
        self._compared = {v: list[Evidence]() for v in compared[:MAX_COMPARED]}

    def tables(self) -> Rows:
        sharing_fits: dict[tuple[Fit, ...], list[Variant]] = defaultdict(list)
        for variant, places in self._places.items():
            sharing_fits[tuple(place.fit for place in places.values())].append(variant)
        rows_of: dict[Variant, Rows] = {}

        def tabulate(fits: tuple[Fit, ...]) -> None:
            outcomes = {fit: self._outcome(fit) for fit in fits}
            rows_of.update({v: self._rows(v, outcomes) for v in sharing_fits[fits]})

        spread(tabulate, sharing_fits)
        tables: Rows = defaultdict(list)
        for variant in self._variants:
            for name, rows in rows_of[variant].items():
                tables[name] += [variant.columns | row for row in rows]
        return {**tables, "tuning": list(self._tuning()), "comparisons": self._comparisons()}

    def predictions(self) -> Iterator[Table]:
        """A table per variant and split, so that they need not all be in memory."""
        fit, outcome = None, None
        for split, holdout in enumerate(self.holdouts):
            test = holdout.test
            for variant, places in self._places.items():
                if (place := places.get(split)) is None:
                    continue
                if outcome is None or place.fit != fit:
                    fit, outcome = place.fit, self._outcome(place.fit)
                scores = outcome.scores[place.step]
                same = {"label": variant.label, "split": split}
                same |= {name: as_text(variant.swept.get(name)) for name in self._config.swept}
                yield Table(
                    {name: np.full(len(test), value, dtype=object) for name, value in same.items()},
                    user=test.user_ids.labels[test.users],
                    item=test.item_ids.labels[test.items],
                    rating=test.values,
                    prediction=scores if self._ranks_only[variant] else scores.clip(*test.scale),
                )

    def _outcome(self, fit: Fit) -> Outcome:
        outcome = self._runner.outcome(fit)
        assert outcome is not None
        return outcome

    def _measures(self, *variants: Variant) -> list[tuple[Metric, int | None]]:
        ranks_only = any(self._ranks_only[variant] for variant in variants)
        return [
            (metric, top_n)
            for metric in self._config.measured
            if not (ranks_only and metric.kind == "error")
            for top_n in (self._config.top_n if metric.takes_top_n else [None])
        ]

    def _rows(self, variant: Variant, outcomes: dict[Fit, Outcome]) -> Rows:
        rows: Rows = defaultdict(list)
        splits = []
        for split, place in sorted(self._places[variant].items()):
            outcome = outcomes[place.fit]
            splits.append(evidence := outcome.evidence(self.holdouts[split], place.step))
            for metric, top_n in self._measures(variant):
                terms = metric.terms(evidence, top_n)
                measured = {"value": metric.value(terms), "count": round(terms[1].sum())}
                rows["metrics"].append(
                    {"split": split, "top_n": top_n, "metric": metric.name} | measured
                )
            times = {"fit_seconds": outcome.fit_seconds[place.step], "threads": outcome.threads}
            rows["timings"].append(
                {"split": split, "predict_seconds": outcome.predict_seconds} | times
            )
            if place.step == len(place.fit.steps) - 1:
                rows["factors"] += [{"split": split} | row for row in outcome.history]
        # A mean of the splits that happened to work would hide the failure.
        whole = len(splits) == len(self.holdouts)
        for metric, top_n in self._measures(variant):
            value, low, high = interval(metric, top_n, splits) if whole else [np.nan] * 3
            summary = {"value": value, "low": low, "high": high, "splits": len(splits)}
            rows["summary"].append({"top_n": top_n, "metric": metric.name} | summary)
        if whole and variant in self._compared:
            self._compared[variant] = splits
            rows["breakdown"] = [] if self._ranks_only[variant] else list(breakdown(splits))
        return rows

    def _tuning(self) -> Iterator[Row]:
        runner, winners = self._runner, set(self._runner.winners)
        for trial in runner.plan:
            if trial.part.validation:
                yield {
                    **trial.variant.columns,
                    **trial.tuned,
                    "split": trial.part.split,
                    "metric": self._config.tuning.metric,
                    "value": runner.validation_scores.get(trial, np.nan),
                    "chosen": trial in winners,
                }

    def _comparisons(self) -> list[Row]:
        """Every pair, with Holm's correction over the pairs of each metric."""
        families: dict[tuple[str, int | None], list[Row]] = defaultdict(list)
        for first, second in combinations([v for v in self._compared if self._compared[v]], 2):
            ours, theirs = self._compared[first], self._compared[second]
            shared = _shared(ours, theirs), _shared(theirs, ours)
            names = {"first": variant_name(first.label, first.swept)}
            names["second"] = variant_name(second.label, second.swept)
            for metric, top_n in self._measures(first, second):
                if not metric.descriptive:
                    row = {"top_n": top_n, "metric": metric.name, **names}
                    families[metric.name, top_n].append(
                        row | asdict(paired(metric, top_n, *shared))
                    )
        return [
            row | {"p_holm": adjusted}
            for family in families.values()
            for row, adjusted in zip(family, holm([row["p_value"] for row in family]), strict=True)
        ]


def _shared(ours: Sequence[Evidence], theirs: Sequence[Evidence]) -> list[Evidence]:
    return list(map(Evidence.shared_with, ours, theirs))
