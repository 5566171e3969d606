"""The ranking of a run's models, as text cells that any format can set."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from math import inf, isnan
from typing import NamedTuple

from recbench.core.table import as_text
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import CONFIDENCE, FAIR_COVERAGE
from recbench.report import wording
from recbench.report.standings import Contest, Standing, ranked
from recbench.report.summaries import (
    SIGNIFICANCE,
    TIME_TITLES,
    Measure,
    Summary,
    asked_measures,
    measures_by_goal,
    summaries_of,
)
from recbench.results.tables import Results

_COVERAGES = [Measure("test_coverage"), Measure("unaided_coverage")]
_DAMPING = Measure("support_damping")
SHORT_TITLES = {
    "support_damping": "Damping",
    "test_coverage": "Covered %",
    "unaided_coverage": "Unaided %",
    "coverage": "Coverage %",
    "fit_seconds": "Fit (s)",
    "predict_seconds": "Predict (s)",
}
_NOTES = {
    "test_coverage": "Covered: the share of test ratings predicted; errors count only these.",
    "unaided_coverage": "Unaided: the share predicted before the fallback.",
    "support_damping": "Damping: lists favor items with many ratings, more so if it is high.",
}


WORSE, BETTER = "•", "∘"
_SPREADS = {
    "interval": f"; ± gives a {CONFIDENCE:.0%} interval over users",
    "deviation": "; ± gives their standard deviation",
    "none": "",
}
_LEGEND = {
    Standing.TIED: "†: not significantly different from the best (paired t-test over users, "
    f"Holm-corrected p of {SIGNIFICANCE} or more).",
    Standing.UNTESTED: "‡: not tested.",
}


class Cell(NamedTuple):
    text: str
    standing: Standing = Standing.PLAIN
    versus: str = ""
    """`WORSE` or `BETTER` if it differs significantly from the reference, or ‡ if untested."""

    @property
    def bold(self) -> bool:
        return self.standing is Standing.BEST

    @property
    def sign(self) -> str:
        """For formats that set the best in bold."""
        return self.versus if self.bold else self.marks

    @property
    def marks(self) -> str:
        return self.standing.value + self.versus


@dataclass(frozen=True)
class RankingTable:
    """`header`, `rows` and `sentences` suit a terminal. The rest is for documents."""

    header: list[str]
    titles: list[str]
    cells: list[list[Cell]]
    remarks: list[str]
    """The first says what the table is."""
    groups: tuple[tuple[str, int], ...] = ()
    """With several datasets: each one's label, and how many columns it has, from the second on."""

    @property
    def rows(self) -> list[list[str]]:
        rooms = [
            max(len(cell.marks) for cell in column) for column in zip(*self.cells, strict=True)
        ]
        return [
            [
                cell.text + cell.marks.ljust(room * bool(cell.text))
                for cell, room in zip(row, rooms, strict=True)
            ]
            for row in self.cells
        ]

    @property
    def full_titles(self) -> list[str]:
        """For formats that have one row of headings."""
        owners = ["", *(f"{label}: " for label, count in self.groups for _ in range(count))]
        return [owner + title for owner, title in zip_longest(owners, self.titles, fillvalue="")]

    @property
    def width(self) -> int:
        return (
            sum(max(map(len, column)) + 2 for column in zip(self.header, *self.rows, strict=True))
            - 2
        )

    def explained(self) -> str:
        return " ".join(self.sentences("Bold"))

    def sentences(self, best: str = Standing.BEST.value) -> list[str]:
        """The remarks, and the meaning of each mark that occurs."""
        used = "".join(cell.marks for row in self.cells for cell in row)
        legend = {Standing.BEST: f"{best}: the best in its column.", **_LEGEND}
        return [*self.remarks, *(legend[mark] for mark in legend if mark.value in used)]


def ranking(results: Results, *, times: bool = True) -> RankingTable:
    """All the models, on all that was asked."""
    every, asked = entrants(results), asked_measures(results)
    measures = [m for m in _columns(results, every, asked) if times or m.name not in TIME_TITLES]
    return _table(results, every, asked, measures)


def spread_remark(results: Results, splits: list[int], *, uncertain: bool) -> str:
    spread = results.manifest.config.spread
    over = f"Means of {' or '.join(map(str, splits))} splits" if splits[-1] > 1 else "One split"
    shown = uncertain and (splits[-1] > 1 or spread != "deviation")
    return f"{over}{_SPREADS[spread] * shown}."


def share_remark(results: Results) -> Iterator[str]:
    if (share := results.manifest.full_share) not in (None, 1):
        yield f"Trained on {share:.0%} of each training set."


def reference_remark(results: Results) -> Iterator[str]:
    if reference := results.manifest.config.reference:
        yield (
            f"{WORSE} / {BETTER}: significantly worse / better than {reference} (paired t-test "
            f"over users, Holm-corrected p below {SIGNIFICANCE})."
        )


def entrants(results: Results, *, sweeps: bool = True) -> list[Summary]:
    """Without `sweeps`, those are left to the figures, unless the table would then be empty."""
    every = summaries_of(results)
    if labels := results.manifest.config.table.models:
        return [summary for summary in every if summary.label in labels]
    return [summary for summary in every if sweeps or not summary.swept] or every


def rankings(results: Results, width: float = inf, *, sweeps: bool = True) -> list[RankingTable]:
    """A table for ratings and one for lists, if the run has both, no wider than this as text."""
    every = entrants(results, sweeps=sweeps)
    asked, goals = asked_measures(results), measures_by_goal(results)
    if len(goals) < 2:
        return [_fitted(results, every, asked, width)]
    goals["ratings"] = [measure for measure in asked if measure not in goals["lists"]]
    goals["ratings"].sort(key=lambda measure: measure.metric.kind != "error")
    of_pairs = any(measure.metric.kind != "error" for measure in goals["ratings"])
    raters = [summary for summary in every if of_pairs or not summary.ranks_only]
    return [
        _fitted(results, raters, goals["ratings"], width),
        _fitted(results, every, goals["lists"], width),
    ]


def _fitted(
    results: Results, every: list[Summary], asked: list[Measure], width: float
) -> RankingTable:
    """What gives way first is the intervals of all but the first column, then the last columns."""
    measures = _columns(results, every, asked)
    table = _table(results, every, asked, measures)
    for count in range(len(measures), 0, -1):
        if table.width > width:
            table = _table(results, every, asked, measures[:count], brief=True)
    return table


def _table(
    results: Results,
    every: list[Summary],
    asked: list[Measure],
    measures: list[Measure],
    *,
    brief: bool = False,
) -> RankingTable:
    shown = ranked(results, every, *asked)
    abridged = len(shown) < len(every)
    columns = [
        [Cell(summary.name) for summary in shown],
        *(cells_of(results, shown, measure, abridged=abridged) for measure in measures),
    ]
    for column in columns[2:] if brief else ():
        column[:] = [cell._replace(text=cell.text.partition(" ± ")[0]) for cell in column]
    for place, summary in enumerate(shown):
        if summary.failed:
            columns[1][place] = Cell("failed")
    any_best = any(cell.bold for column in columns for cell in column)
    names = [measure.spelled for measure in measures]
    if brief and not any(measure.metric.kind == "rated" for measure in asked):
        names = [name.removeprefix("catalog_") for name in names]
    return RankingTable(
        header=["Model", *(SHORT_TITLES.get(name, name) for name in names)],
        titles=["Model", *(SHORT_TITLES.get(m.name) or m.title for m in measures)],
        cells=[list(row) for row in zip(*columns, strict=True)],
        remarks=list(_remarks(results, shown, measures, abridged=abridged, any_best=any_best)),
    )


def _columns(results: Results, summaries: list[Summary], wanted: list[Measure]) -> list[Measure]:
    asked = list(wanted)
    scored = [place for place, m in enumerate(asked) if m.metric.kind in ("error", "rated")]
    if scored:
        aided = any(s.value("unaided_coverage") < s.value("test_coverage") for s in summaries)
        asked[scored[-1] + 1 : scored[-1] + 1] = _COVERAGES if aided else _COVERAGES[:1]
    of_lists = any(measure.metric.kind == "catalog" for measure in asked)
    if of_lists and any(_damping(results, summary) for summary in summaries):
        asked.append(_DAMPING)
    return [*dict.fromkeys(asked), Measure("fit_seconds"), Measure("predict_seconds")]


def _damping(results: Results, summary: Summary) -> str:
    """The `support_damping` behind a variant's lists, if there is any."""
    config = results.manifest.config
    if _DAMPING.name in config.tuned(summary.label):
        return "tuned"
    value = (config.models[summary.label] | summary.swept).get(_DAMPING.name)
    return as_text(value) if value and not summary.ranks_only else ""


def cells_of(
    results: Results, summaries: list[Summary], measure: Measure, *, abridged: bool
) -> list[Cell]:
    estimates = [summary.estimate(measure) for summary in summaries]
    if measure == _DAMPING:
        return [Cell(_damping(results, summary)) for summary in summaries]
    if measure.name not in METRICS:
        return [Cell(wording.seconds(estimate.value)) for estimate in estimates]
    if measure.metric.kind == "coverage":
        return [Cell(wording.percent(estimate.value)) for estimate in estimates]
    reaches = [estimate.high - estimate.value for estimate in estimates]
    digits = wording.digits_for(min((reach for reach in reaches if reach > 0), default=0))
    largest = max((abs(value) for value, _, _ in estimates if not isnan(value)), default=0)
    digits = min(digits, max(4, wording.digits_for(largest) + 2))
    texts = {
        summary: " ± ".join(wording.decimal(x, digits) for x in (value, reach) if not isnan(x))
        for summary, (value, _, _), reach in zip(summaries, estimates, reaches, strict=True)
    }
    contest = Contest(results, summaries, measure)
    marks = contest.standings(abridged=abridged)
    reference = next(
        (s for s in summaries_of(results) if s.label == results.manifest.config.reference), None
    )
    if reference is None:
        return [Cell(text, marks.get(s, Standing.PLAIN)) for s, text in texts.items()]
    best = {summary: mark for summary, mark in marks.items() if mark is Standing.BEST}
    return [
        Cell(text, best.get(s, Standing.PLAIN), _versus(contest, s, reference) if text else "")
        for s, text in texts.items()
    ]


def _versus(contest: Contest, summary: Summary, reference: Summary) -> str:
    if summary.name == reference.name or contest.measure.metric.descriptive:
        return ""
    if not contest.were_tested(summary, reference):
        return Standing.UNTESTED.value
    is_better = contest.clearly_beats(summary, reference)
    return BETTER if is_better else WORSE if contest.clearly_beats(reference, summary) else ""


def _remarks(
    results: Results,
    shown: list[Summary],
    measures: list[Measure],
    *,
    abridged: bool,
    any_best: bool,
) -> Iterator[str]:
    splits = results.manifest.protocol.splits
    yield f"Models on {wording.data_name(results)}, best first by {measures[0].title}."
    uncertain = any(m.name in METRICS and m.metric.kind != "coverage" for m in measures)
    yield spread_remark(results, [splits], uncertain=uncertain)
    yield from share_remark(results)
    yield from reference_remark(results)
    if results.comparisons and any_best and not results.manifest.config.reference:
        yield "Unmarked values differ significantly from the best, where a best is marked."
        if splits == 1:
            yield "With one split, that holds for these fits, and perhaps not for other seeds."
    judged = [measure for measure in measures if measure.name in METRICS]
    if any(Contest(results, shown, measure).skippers for measure in judged):
        yield (
            "Models are ranked on the ratings that both predicted. One that predicts under "
            f"{FAIR_COVERAGE:.0%} as many as another comes after it, and is never the best."
        )
    if any(not s.failed and measure not in s.estimates for s in shown for measure in judged):
        yield "A model that only ranks has no error."
    if abridged:
        yield (
            "A swept model is shown at its best value, picked on the test set, and so is never "
            "marked as the best. To choose a value fairly, put it under tune."
        )
    yield from (_NOTES[measure.name] for measure in measures if measure.name in _NOTES)
    if Measure("fit_seconds") not in measures:
        return
    if not results.manifest.config.timing:
        yield "Times are rough."
    if any(not s.failed and isnan(s.value("seconds")) for s in shown):
        yield "A value that shares a fit with a larger one has no time of its own."
