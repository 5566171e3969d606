"""Which figures a run gets: those in its config, or else the ones that have something to say."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import PureWindowsPath
from typing import Any

from recbench.core.errors import InputError
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.report.charts.chart import Chart, against, by_ratings, heat_map, standings
from recbench.report.standings import ranked
from recbench.report.summaries import asked_measures, by_label, summaries_of, takes_top_n
from recbench.report.wording import data_name
from recbench.results.manifest import MANIFEST, StoredFigure
from recbench.results.tables import Results

TIME_FIGURE = "against_time"
BREAKDOWN_FIGURES = {"user": "by_user_activity", "item": "by_item_popularity"}


type Panels = dict[str, Chart]
"""One figure: a chart for each dataset, by its name."""


def panels_of(results: Results) -> dict[str, Panels]:
    """By the name of their files."""
    figures: dict[str, Panels] = defaultdict(dict)
    for part in results.by_dataset().values():
        for name, chart in charts_of(part).items():
            figures[name][data_name(part)] = chart
    return dict(figures)


def charts_of(results: Results) -> dict[str, Chart]:
    """Those of one dataset. Unless `train_share` is an axis, they show its largest value."""
    if (wanted := results.manifest.config.figures) is None:
        chosen = chain(_chosen(results.at_full_share()), _by_share(results))
        charts = {name: chart for name, chart in chosen if _compares(chart)}
    else:
        charts = {
            name: chart for name, figure in wanted.items() if (chart := _asked(results, figure))
        }
    for name in charts:
        if PureWindowsPath(name).name != name:  # it knows both kinds of slash
            raise InputError(f"{MANIFEST}: the figure '{name}' cannot name a file. Rename it.")
    return charts


def _asked(results: Results, figure: StoredFigure) -> Chart | None:
    if TRAIN_SHARE not in (figure.x, figure.y):
        results = results.at_full_share()
    elif results.manifest.full_share is None:  # this dataset has a split of its own
        return None
    drawn = [s for s in summaries_of(results) if not figure.models or s.label in figure.models]
    if figure.color:
        chart = heat_map(results, drawn, figure.x, figure.y, figure.color)
    else:
        chart = against(results, drawn, figure.x, figure.y)
    titles = {"x_title": figure.x_label, "y_title": figure.y_label}
    given: dict[str, Any] = {key: text for key, text in titles.items() if text is not None}
    return replace(chart, title=figure.title, look=figure, **given)


def _by_share(results: Results) -> Iterator[tuple[str, Chart]]:
    name = results.manifest.config.metrics[0]
    drawn = [summary for summary in summaries_of(results) if list(summary.swept) == [TRAIN_SHARE]]
    if len(drawn) > len(by_label(drawn)):
        yield f"{name}_by_{TRAIN_SHARE}", against(results, drawn, TRAIN_SHARE, name)


def _chosen(results: Results) -> Iterator[tuple[str, Chart]]:
    summaries = summaries_of(results)
    config, measures = results.manifest.config, asked_measures(results)
    first = measures[0]
    best = [group[0] for group in by_label(ranked(results, summaries)).values()]
    settings = dict.fromkeys([*names for names in results.manifest.swept.values()])
    for setting in settings:
        # Another model's sweep would bury this one under horizontal lines.
        drawn = [summary for summary in summaries if setting in summary.swept or not summary.swept]
        yield f"{first.name}_by_{setting}", against(results, drawn, setting, first.name)
    for place, (label, sweep) in enumerate(by_label(summaries).items(), start=1):
        if len(pair := sweep[0].swept) == 2 and first in sweep[0].estimates:
            x, y = pair
            yield (
                f"{first.name}_of_model_{place}",
                replace(heat_map(results, sweep, x, y, first.name), title=label),
            )
    for name in config.metrics:
        if takes_top_n(name) and len(config.top_n) > 1:
            yield f"{name}_by_top_n", against(results, best, "top_n", name)
    if not settings:
        # Errors and lists often order the models differently; two errors seldom do.
        leading = {measure.metric.kind: measure for measure in reversed(measures)}
        for measure in measures:
            if measure in leading.values():
                yield measure.name, standings(results, best, measure)
    if len(config.models) > 1 and not first.top_n:
        timed = [summary for summary in best if summary.value("seconds") >= 0]
        yield TIME_FIGURE, against(results, timed, "seconds", first.name)
    if first.metric.kind == "error" and not settings:
        for by, name in BREAKDOWN_FIGURES.items():
            if len((chart := by_ratings(results, by)).categories) > 1:
                yield name, chart


def _compares(chart: Chart) -> bool:
    return bool(chart.cells) or sum(y.value >= 0 for curve in chart.curves for y in curve.ys) > 1
