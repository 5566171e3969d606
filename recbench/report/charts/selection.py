"""Which figures a run gets: those in its config, or else the ones that have something to say."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PureWindowsPath

from recbench.core.errors import InputError
from recbench.report.charts.chart import Chart, against, by_ratings, standings
from recbench.report.standings import ranked
from recbench.report.summaries import Summary, asked_measures, by_label, summaries_of, takes_top_n
from recbench.results.manifest import MANIFEST
from recbench.results.tables import Results

TIME_FIGURE = "against_time"
BREAKDOWN_FIGURES = {"user": "by_user_activity", "item": "by_item_popularity"}


def charts_of(results: Results) -> dict[str, Chart]:
    """By the name of their files."""
    wanted, summaries = results.manifest.config.figures, summaries_of(results)
    if wanted is None:
        charts = {name: chart for name, chart in _chosen(results, summaries) if _compares(chart)}
    else:
        charts = {}
        for name, figure in wanted.items():
            drawn = [s for s in summaries if not figure.models or s.label in figure.models]
            chart = against(results, drawn, figure.x, figure.y)
            charts[name] = replace(chart, title=figure.title)
    for name in charts:
        if PureWindowsPath(name).name != name:  # it knows both kinds of slash
            raise InputError(f"{MANIFEST}: the figure '{name}' cannot name a file. Rename it.")
    return charts


def _chosen(results: Results, summaries: list[Summary]) -> Iterator[tuple[str, Chart]]:
    config, measures = results.manifest.config, asked_measures(results)
    first = measures[0]
    best = [group[0] for group in by_label(ranked(results, summaries)).values()]
    settings = dict.fromkeys(name for names in results.manifest.swept.values() for name in names)
    for setting in settings:
        # Another model's sweep would bury this one under horizontal lines.
        drawn = [summary for summary in summaries if setting in summary.swept or not summary.swept]
        yield f"{first.name}_by_{setting}", against(results, drawn, setting, first.name)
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
    return sum(y.value >= 0 for curve in chart.curves for y in curve.ys) > 1
