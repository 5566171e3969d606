"""What a figure shows, as plain numbers and text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, NamedTuple

from recbench.config.tuning import are_numbers
from recbench.core.table import as_text, shown
from recbench.evaluation.metrics import METRICS
from recbench.report.standings import Contest, ranked
from recbench.report.summaries import (
    TIME_TITLES,
    Estimate,
    Measure,
    Summary,
    by_label,
    or_nan,
    shown_lengths,
    takes_top_n,
)
from recbench.report.wording import percent
from recbench.results.manifest import StoredFigure
from recbench.results.tables import Results, variant_name

_SETTING_TITLES = {
    "k": "Number of neighbors, k",
    "factors": "Number of factors",
    "regularization": "Regularization, λ",
    "epochs": "Epochs",
    "train_share": "Share of the training set",
    "top_n": "Length of the list, N",
}


@dataclass(frozen=True)
class Curve:
    label: str
    name: str
    xs: list[Any] = field(default_factory=list)
    ys: list[Estimate] = field(default_factory=list)
    level: bool = False
    """It has one value, whatever x is."""


class Cells(NamedTuple):
    """A measure at each value of two settings."""

    title: str
    xs: list[str]
    ys: list[str]
    values: list[list[float]]
    higher_is_better: bool


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    curves: list[Curve]
    title: str = ""
    categories: Sequence[str] = ()
    """If x is not a number: its names, into which the curves' `xs` are indices."""
    ordered: bool = True
    """A line may join one x to the next."""
    sideways: bool = False
    """A row for each curve, with y along the bottom."""
    cells: Cells | None = None
    """If it is a heat map, which has no curves."""
    look: StoredFigure = field(default=StoredFigure("", "", "", None))
    """What the config asks for."""

    @property
    def description(self) -> str:
        of = f"{self.cells.title} by {self.y_title} and" if self.cells else f"{self.y_title} by"
        return self.title or f"{of} {self.x_title}"


def against(results: Results, summaries: list[Summary], x: str, y: str) -> Chart:
    """`y` against a swept setting, the list length, or another measure."""
    measured = x in METRICS or x in TIME_TITLES
    lengths: Sequence[int | None] = [None]
    if takes_top_n(x) or takes_top_n(y):
        traced = measured or x == "top_n"
        lengths = sorted(results.manifest.config.top_n if traced else shown_lengths(results))
    groups, curves = by_label(summaries), dict[str, Curve]()
    for summary in summaries:
        for n in lengths:
            wanted = [Measure.at(name, n) for name in ((x, y) if measured else (y,))]
            if not summary.failed and not all(m in summary.estimates for m in wanted):
                continue  # a model that only ranks has no error
            varies = len(lengths) > 1 or x == "top_n"
            place: dict[str, Any] = summary.swept | ({"top_n": n} if varies else {})
            level = not measured and x not in place
            if level:
                place |= _fixed(results, summary.label, x)
                position = nan
            elif measured:
                if len(lengths) > 1 or len(groups[summary.label]) > 1:
                    place.popitem()  # the setting that the curve runs along
                position = summary.estimate(wanted[0]).value
            else:
                position = place.pop(x)
            name = variant_name(summary.label, place)
            curve = curves.setdefault(name, Curve(summary.label, name, level=level))
            curve.xs.append(position)
            curve.ys.append(summary.estimate(wanted[-1]))
    length = lengths[0] if len(lengths) == 1 and x != "top_n" else None
    x_title = Measure.at(x, length).title if measured else _SETTING_TITLES.get(x, x)
    chart = Chart(x_title, Measure.at(y, length).title, list(curves.values()))
    return chart if measured else _along_setting(chart)


def heat_map(results: Results, summaries: list[Summary], x: str, y: str, name: str) -> Chart:
    """Of the one label among `summaries` that sweeps both `x` and `y`, and nothing else."""
    measure = Measure.at(name, shown_lengths(results)[0])
    found = {
        (_key(s.swept[x]), _key(s.swept[y])): s.estimate(measure).value
        for s in summaries
        if s.swept.keys() == {x, y}
    }
    xs, ys = ([*dict.fromkeys(values)] for values in zip(*found, strict=True))
    xs, ys = (sorted(values) if are_numbers(values) else values for values in (xs, ys))
    rows = [[found[across, up] for across in xs] for up in ys]
    rising = name in METRICS and METRICS[name].higher_is_better
    cells = Cells(measure.title, [*map(shown, xs)], [*map(shown, ys)], rows, rising)
    return Chart(_SETTING_TITLES.get(x, x), _SETTING_TITLES.get(y, y), [], cells=cells)


def standings(results: Results, summaries: list[Summary], measure: Measure) -> Chart:
    """A row for each variant, best first."""
    order = [s for s in ranked(results, summaries, measure) if measure in s.estimates]
    skippers = Contest(results, order, measure).skippers
    names = [
        f"{s.name}, {percent(s.value('test_coverage'))}% covered" if s in skippers else s.name
        for s in order
    ]
    curves = [
        Curve(s.label, names[row], [row], [s.estimate(measure)]) for row, s in enumerate(order)
    ]
    return Chart("Model", measure.title, curves, categories=names, sideways=True)


def by_ratings(results: Results, by: str) -> Chart:
    """Error against how many training ratings the user, or the item, has."""
    metric = "rmse" if results.manifest.config.metrics[0].endswith("rmse") else "mae"
    rows = [row for row in results.breakdown if row["by"] == by]
    bands = dict(sorted({row["from"]: row["to"] for row in rows}.items()))
    curves: dict[str, Curve] = {}
    for row in rows:
        name = results.name(row)
        blank = Curve(row["label"], name, [*range(len(bands))], [Estimate()] * len(bands))
        ends = (or_nan(row[f"{metric}_{end}"]) for end in ("low", "high"))
        curves.setdefault(name, blank).ys[[*bands].index(row["from"])] = Estimate(
            row[metric], *ends
        )
    return Chart(
        f"Training ratings of the {by}",
        METRICS[metric].title,
        list(curves.values()),
        categories=[_band(first, last) for first, last in bands.items()],
    )


def _key(value: Any) -> Any:
    return value if are_numbers([value]) else as_text(value) or "null"


def _band(first: int, last: int | None) -> str:
    return f"{first}+" if last is None else str(first) if first == last else f"{first}–{last}"


def _fixed(results: Results, label: str, setting: str) -> dict[str, Any]:
    """So that the name of a horizontal line shows the one value that it was measured at."""
    value = results.manifest.config.models[label].get(setting)
    return {} if value is None else {setting: value}


def _along_setting(chart: Chart) -> Chart:
    """With numbers in order, or with any other values as categories."""
    values = [x for curve in chart.curves if not curve.level for x in curve.xs]
    if are_numbers(values):
        return replace(chart, curves=list(map(_sorted, chart.curves)))
    names = list(dict.fromkeys(map(as_text, values)))
    curves = [
        curve if curve.level else replace(curve, xs=[names.index(as_text(x)) for x in curve.xs])
        for curve in chart.curves
    ]
    return replace(chart, curves=curves, categories=[n or "null" for n in names], ordered=False)


def _sorted(curve: Curve) -> Curve:
    order = sorted(range(len(curve.xs)), key=curve.xs.__getitem__)
    return replace(curve, xs=[curve.xs[i] for i in order], ys=[curve.ys[i] for i in order])
