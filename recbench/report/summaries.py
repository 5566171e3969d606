"""A run's numbers, gathered by variant: a label at one value of each swept setting."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

from recbench.core.table import Row
from recbench.evaluation.metrics import METRICS, Metric
from recbench.results.tables import Results, variant_name

SIGNIFICANCE = 0.05
USUAL_LENGTH = 10
TIME_TITLES = {
    "fit_seconds": "Fit time (s)",
    "predict_seconds": "Prediction time (s)",
    "seconds": "Time to fit and predict (s)",
}


class Measure(NamedTuple):
    """A metric at one list length, or a time."""

    name: str
    top_n: int | None = None

    @classmethod
    def at(cls, name: str, top_n: int | None) -> Measure:
        """Without the length, if it does not apply."""
        return cls(name, top_n if takes_top_n(name) else None)

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]

    @property
    def spelled(self) -> str:
        return f"{self.name}@{self.top_n}" if self.top_n else self.name

    @property
    def short_title(self) -> str:
        title = self.title.removeprefix("Catalog ").replace(" @", "@")
        return title[0].upper() + title[1:]

    @property
    def title(self) -> str:
        title = TIME_TITLES.get(self.name) or self.metric.title
        return f"{title} @{self.top_n}" if self.top_n else title


class Estimate(NamedTuple):
    """A mean over the splits, and its interval. NaN where there is none."""

    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(eq=False)
class Summary:
    """One variant's means over the splits."""

    label: str
    swept: dict[str, Any]
    failed: bool
    ranks_only: bool
    estimates: dict[Measure, Estimate] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return variant_name(self.label, self.swept)

    def estimate(self, measure: Measure) -> Estimate:
        return self.estimates.get(measure, Estimate())

    def value(self, name: str, top_n: int | None = None) -> float:
        return self.estimate(Measure(name, top_n)).value

    def loss(self, measure: Measure) -> float:
        """Lower is better, and no value is worst."""
        return measure.metric.loss(self.estimate(measure).value)


def summaries_of(results: Results) -> list[Summary]:
    """In the order of the config."""
    splits = results.manifest.protocol.splits
    found: dict[str, Summary] = {}
    for row in results.summary:
        settings = {name: row[name] for name in results.manifest.swept_settings(row["label"])}
        ranks_only = variant_name(row["label"], settings) in results.manifest.rankers
        summary = Summary(row["label"], results.swept(row), row["splits"] < splits, ranks_only)
        estimate = _estimate(row, results.manifest.config.spread)
        measure = Measure(row["metric"], row["top_n"])
        found.setdefault(summary.name, summary).estimates[measure] = estimate
    for row in results.timings:
        if (timed := found.get(results.name(row))) and not timed.failed:
            fit, predict = or_nan(row["fit_seconds"]), or_nan(row["predict_seconds"])
            for name, seconds in zip(TIME_TITLES, (fit, predict, fit + predict), strict=True):
                so_far = timed.estimates.get(Measure(name), Estimate(0)).value
                timed.estimates[Measure(name)] = Estimate(so_far + seconds / splits)
    return list(found.values())


def _estimate(row: Row, spread: str) -> Estimate:
    value, deviation = or_nan(row["value"]), or_nan(row["deviation"])
    if spread == "interval":
        return Estimate(value, or_nan(row["low"]), or_nan(row["high"]))
    return (
        Estimate(value, value - deviation, value + deviation)
        if spread == "deviation"
        else Estimate(value)
    )


def by_label(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    groups = defaultdict(list)
    for summary in summaries:
        groups[summary.label].append(summary)
    return dict(groups)


def takes_top_n(name: str) -> bool:
    return name in METRICS and METRICS[name].takes_top_n


def shown_lengths(results: Results) -> list[int]:
    """The list lengths to show where there is no room for all."""
    lengths = results.manifest.config.top_n
    return lengths if len(lengths) <= 2 else [min(lengths, key=lambda n: abs(n - USUAL_LENGTH))]


def asked_measures(results: Results) -> list[Measure]:
    """The config's metrics at the lengths shown. The first ranks the models."""
    names, lengths = results.manifest.config.metrics, shown_lengths(results)
    return list(dict.fromkeys(Measure.at(name, n) for name in names for n in lengths))


def measures_by_goal(results: Results) -> dict[str, list[Measure]]:
    """Those asked for that judge "ratings" and "lists". The first of each can rank models."""
    goals: dict[str, list[Measure]] = {"ratings": [], "lists": []}
    for measure in sorted(asked_measures(results), key=lambda each: each.metric.descriptive):
        if measure.metric.kind in ("error", "catalog"):
            goals["ratings" if measure.metric.kind == "error" else "lists"].append(measure)
    return {goal: its for goal, its in goals.items() if its and not its[0].metric.descriptive}


def paired_tests(results: Results, measure: Measure) -> dict[frozenset[str], Row]:
    """The rows of comparisons.csv that have a p-value, by the names of the two variants."""
    return {
        frozenset((row["first"], row["second"])): row
        for row in results.comparisons
        if (row["metric"], row["top_n"]) == measure and row["p_holm"] is not None
    }


def or_nan(cell: float | None) -> float:
    return nan if cell is None else cell
