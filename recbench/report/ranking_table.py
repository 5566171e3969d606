"""The ranking of a run's models, as text cells that any format can set."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from math import inf, isnan
from typing import NamedTuple

from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import CONFIDENCE
from recbench.report import wording
from recbench.report.summaries import (
    SIGNIFICANCE,
    Measure,
    Summary,
    asked_measures,
    by_label,
    paired_tests,
    summaries_of,
)
from recbench.results.tables import MAX_COMPARED, Results

_COVERAGES = [Measure("test_coverage"), Measure("unaided_coverage")]
_SHORT_TITLES = {
    "test_coverage": "Covered %",
    "unaided_coverage": "Unaided %",
    "coverage": "Coverage %",
    "fit_seconds": "Fit (s)",
    "predict_seconds": "Predict (s)",
}
_NOTES = {
    "test_coverage": "Covered: the share of test ratings predicted; errors count only these.",
    "unaided_coverage": "Unaided: the share predicted before the fallback.",
}


class Standing(Enum):
    """How a value compares with the best in its column, and the sign for that."""

    PLAIN = ""
    BEST = "*"
    TIED = "†"
    UNTESTED = "‡"


_LEGEND = {
    Standing.TIED: "†: not significantly different from the best (paired t-test over users, "
    f"Holm-corrected p of {SIGNIFICANCE} or more).",
    Standing.UNTESTED: "‡: not tested against the best.",
}


class Cell(NamedTuple):
    text: str
    standing: Standing = Standing.PLAIN

    @property
    def bold(self) -> bool:
        return self.standing is Standing.BEST

    @property
    def sign(self) -> str:
        """For formats that set the best in bold."""
        return "" if self.bold else self.standing.value


@dataclass(frozen=True)
class RankingTable:
    """`header`, `rows` and `caption` suit a terminal. The rest is for documents."""

    header: list[str]
    titles: list[str]
    cells: list[list[Cell]]
    remarks: str

    @property
    def rows(self) -> list[list[str]]:
        marked = [any(c.standing.value for c in column) for column in zip(*self.cells, strict=True)]
        return [
            [
                cell.text + cell.standing.value.ljust(room and bool(cell.text))
                for cell, room in zip(row, marked, strict=True)
            ]
            for row in self.cells
        ]

    @property
    def caption(self) -> str:
        return self.explained(best=Standing.BEST.value)

    def explained(self, best: str = "Bold") -> str:
        """The remarks, and the meaning of each mark that occurs."""
        used = {cell.standing for row in self.cells for cell in row}
        legend = {Standing.BEST: f"{best}: the best in its column.", **_LEGEND}
        return " ".join([self.remarks, *(legend[mark] for mark in legend if mark in used)])


def ranking(results: Results) -> RankingTable:
    every = summaries_of(results)
    shown, measures = ranked(results, every), _columns(results, every)
    columns = [
        [Cell(summary.name) for summary in shown],
        *(_cells(results, shown, measure) for measure in measures),
    ]
    for place, summary in enumerate(shown):
        if summary.failed:
            columns[1][place] = Cell("failed")
    names = [f"{m.name}@{m.top_n}" if m.top_n else m.name for m in measures]
    return RankingTable(
        header=["Model", *(_SHORT_TITLES.get(name, name) for name in names)],
        titles=["Model", *(_SHORT_TITLES.get(m.name, m.title) for m in measures)],
        cells=[list(row) for row in zip(*columns, strict=True)],
        remarks=" ".join(_remarks(results, measures, abridged=len(shown) < len(every))),
    )


def ranked(results: Results, summaries: list[Summary]) -> list[Summary]:
    """Best first. Of a long sweep, each label's best and one of its failures."""
    measures = asked_measures(results)
    order = sorted(summaries, key=lambda s: (s.failed, *map(s.loss, measures)))
    if len(order) <= MAX_COMPARED:
        return order
    parts = ([s for s in order if s.failed == failed] for failed in (False, True))
    return [group[0] for part in parts for group in by_label(part).values()]


def _columns(results: Results, summaries: list[Summary]) -> list[Measure]:
    asked = asked_measures(results)
    errors = [place for place, measure in enumerate(asked) if measure.metric.kind == "error"]
    if errors:
        stored = [c for c in _COVERAGES if any(c in summary.estimates for summary in summaries)]
        asked[errors[-1] + 1 : errors[-1] + 1] = stored
    return [*dict.fromkeys(asked), Measure("fit_seconds"), Measure("predict_seconds")]


def _cells(results: Results, summaries: list[Summary], measure: Measure) -> list[Cell]:
    estimates = [summary.estimate(measure) for summary in summaries]
    if measure.name not in METRICS:
        return [Cell(wording.seconds(estimate.value)) for estimate in estimates]
    if measure.metric.kind == "coverage":
        return [Cell(wording.percent(estimate.value)) for estimate in estimates]
    reaches = [estimate.high - estimate.value for estimate in estimates]
    digits = wording.digits_for(min((reach for reach in reaches if reach > 0), default=0))
    texts = [
        " ± ".join(wording.decimal(part, digits) for part in (value, reach) if not isnan(part))
        for (value, _, _), reach in zip(estimates, reaches, strict=True)
    ]
    return list(map(Cell, texts, _standings(results, summaries, measure)))


def _standings(results: Results, summaries: list[Summary], measure: Measure) -> Iterator[Standing]:
    rivals = [summary for summary in summaries if summary.loss(measure) < inf]
    best = min(summaries, key=lambda summary: summary.loss(measure))
    tests = paired_tests(results, measure)
    for summary in summaries:
        if measure.metric.descriptive or len(rivals) < 2 or summary not in rivals:
            yield Standing.PLAIN
        elif summary.loss(measure) == best.loss(measure):
            yield Standing.BEST
        elif test := tests.get(frozenset((best.name, summary.name))):
            yield Standing.PLAIN if test["p_holm"] < SIGNIFICANCE else Standing.TIED
        else:
            yield Standing.UNTESTED


def _remarks(results: Results, measures: list[Measure], *, abridged: bool) -> Iterator[str]:
    splits = results.manifest.protocol.splits
    over = "One split" if splits == 1 else f"Means of {splits} splits"
    yield f"Models on {wording.data_name(results)}, best first by {measures[0].title}."
    uncertain = any(m.name in METRICS and m.metric.kind != "coverage" for m in measures)
    yield over + f"; ± gives a {CONFIDENCE:.0%} interval over users" * uncertain + "."
    if results.comparisons:
        yield "Unmarked values differ significantly from the best, where a best is marked."
        if splits == 1:
            yield "With one split, that holds for these fits, and perhaps not for other seeds."
    if abridged:
        yield "A swept model is shown at its best value, picked on the test set, which flatters it."
    yield from (_NOTES[measure.name] for measure in measures if measure.name in _NOTES)
    if not results.manifest.config.timing:
        yield "Times are rough."
