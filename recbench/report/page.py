"""report.html: one page that needs no other file and no network."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import yaml
lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from recbench.core.phrases import counted
from recbench.core.table import as_text
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import CONFIDENCE
from recbench.report import wording
from recbench.report.across_datasets import across_datasets
from recbench.report.charts.chart import by_ratings
from recbench.report.charts.selection import BREAKDOWN_FIGURES, TIME_FIGURE, Panels
from recbench.report.ranking_table import rankings
from recbench.report.standings import ranked
from recbench.report.summaries import (
    SIGNIFICANCE,
    TIME_TITLES,
    Measure,
    asked_measures,
    paired_tests,
    summaries_of,
)
from recbench.report.verdict import Verdict, verdict_on
from recbench.report.wording import Sheet
from recbench.results.tables import MAX_COMPARED, Results


def page(results: Results, figures: Mapping[str, Panels], folder: Path) -> str:
    """`folder` holds the figures' PNG files."""
    environment = Environment(
        loader=PackageLoader("recbench.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    manifest, verdict = results.manifest, verdict_on(results)
    config = {k: v for k, v in msgspec.to_builtins(manifest.config).items() if k != "dataset" or v}
    parts = [_about(part.at_full_share()) for part in results.by_dataset().values()]
    across = across_datasets(results) if manifest.datasets else None
    return environment.get_template("page.html.jinja").render(
        msgspec.structs.asdict(manifest),
        counted=counted,
        parts=parts,
        failures=results.failures,
        verdict=verdict,
        examples=_examples(results, verdict),
        has_titles=any(row["title"] for row in results.examples),
        rankings=[across] if across else parts[0]["rankings"],
        asked=[METRICS[name] for name in manifest.config.metrics],
        charts={name: next(iter(panels.values())) for name, panels in figures.items()},
        images={n: b64encode((folder / f"{n}.png").read_bytes()).decode() for n in figures},
        time_figure=TIME_FIGURE,
        breakdown_figures=BREAKDOWN_FIGURES,
        config_yaml=yaml.safe_dump(
            config, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        confidence=f"{CONFIDENCE:.0%}",
        significance=SIGNIFICANCE,
        max_compared=MAX_COMPARED,
    )


def _about(results: Results) -> dict[str, Any]:
    """What the page says of one dataset."""
    manifest = results.manifest
    metrics = dict.fromkeys([*manifest.config.metrics, *(row["metric"] for row in results.summary)])
    return {
        "name": wording.data_name(results),
        "data": manifest.data,
        "protocol": manifest.protocol,
        "noun": "rating" if manifest.data.feedback == "explicit" else "interaction",
        "rankings": rankings(results),
        "metrics": [METRICS[name] for name in metrics],
        "comparisons": {
            m.title: s for m in asked_measures(results) if (s := _pairs(results, m)).rows
        },
        "chosen": _chosen(results),
        "tuning_metrics": dict.fromkeys(row["metric"] for row in results.tuning),
        "times": _times(results),
        "breakdowns": {by: _breakdown(results, by) for by in BREAKDOWN_FIGURES},
    }


def _examples(results: Results, verdict: Verdict) -> dict[str, list[str]]:
    """The chosen model's "if you liked this" lists, by title where there is one."""
    labels = [choice.label for choice in verdict.choices if choice.goal == "lists"]
    lists = defaultdict(list)
    for row in (row for row in results.examples if row["label"] in labels):
        lists[row["of_title"] or f"item {row['of']}"].append(row["title"] or f"item {row['item']}")
    return lists


def _pairs(results: Results, measure: Measure) -> Sheet:
    """Each pair with its better model first, in the order of the ranking."""
    tests = paired_tests(results, measure).values()
    paired = {test[side] for test in tests for side in ("first", "second")}
    every = [summary for summary in summaries_of(results) if summary.name in paired]
    order = ranked(results, every, measure)
    places = {summary.name: place for place, summary in enumerate(order)}
    rows = []
    for test in tests:
        names = [test["first"], test["second"]]
        gap, low, high = test["difference"], test["low"], test["high"]
        if (gap > 0) != measure.metric.higher_is_better:
            names.reverse()
        reach = (high - low) / 2
        digits = max(4, wording.digits_for(max(abs(gap), reach)))
        lead = f"{wording.decimal(abs(gap), digits)} ± {wording.decimal(reach, digits)}"
        found = "yes" if test["p_holm"] < SIGNIFICANCE else "no"
        rows.append([*names, lead, wording.p_value(test["p_holm"]), found, f"{test['users']:,}"])
    rows.sort(key=lambda row: (places[row[0]], places[row[1]]))
    return Sheet(["Ahead", "Behind", "By", "Corrected p", "Significant", "Users"], rows)


def _chosen(results: Results) -> Sheet:
    """What tuning chose, and in how many splits."""
    config = results.manifest.config
    wins: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for row in results.tuning:
        for setting in config.tuned(row["label"]) if row["chosen"] else ():
            wins[row["label"], results.name(row), setting][as_text(row[setting]) or "null"] += 1
    rows = [
        [
            name,
            setting,
            ", ".join(f"{value} ({count})" for value, count in counts.most_common()),
            _tried(config.tuned(label)[setting]),
        ]
        for (label, name, setting), counts in wins.items()
    ]
    return Sheet(["Model", "Setting", "Chosen (in how many splits)", "Tried"], rows)


def _tried(choices: list[Any] | dict[str, float]) -> str:
    if isinstance(choices, list):
        return ", ".join(as_text(value) or "null" for value in choices)
    if "within" in choices:
        return f"within {choices['within']:g}× of its default"
    return f"{choices['low']:g} to {choices['high']:g}"


def _times(results: Results) -> Sheet:
    """Fastest first, saying which models no faster one matches."""
    first = asked_measures(results)[0]
    order = [s for s in ranked(results, summaries_of(results)) if s.estimate(first).value >= 0]
    working = [summary for summary in order if summary.value("seconds") >= 0]
    working.sort(key=lambda summary: summary.value("seconds"))
    rows = [
        [
            summary.name,
            wording.seconds(summary.value("seconds")),
            wording.precise(summary.estimate(first).value),
            "yes" if all(order.index(summary) < order.index(s) for s in working[:place]) else "no",
        ]
        for place, summary in enumerate(working)
    ]
    return Sheet(["Model", TIME_TITLES["seconds"], first.title, "Beats all faster ones"], rows)


def _breakdown(results: Results, by: str) -> Sheet:
    chart = by_ratings(results, by)
    rows = [[c.name, *(wording.precise(y.value) for y in c.ys)] for c in chart.curves]
    counts: dict[int, int] = defaultdict(int)
    for row in results.breakdown:
        if row["by"] == by:
            counts[row["from"]] = max(counts[row["from"]], row["count"])
    if rows:
        rows.append(["Predictions, at most", *(f"{counts[band]:,}" for band in sorted(counts))])
    return Sheet([chart.y_title, *chart.categories], rows)
