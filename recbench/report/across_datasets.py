"""One table of several datasets, with the models down and the datasets across."""

from collections.abc import Iterator

from recbench.core.phrases import counted, in_words
from recbench.report import wording
from recbench.report.ranking_table import (
    SHORT_TITLES,
    Cell,
    RankingTable,
    cells_of,
    entrants,
    reference_remark,
    share_remark,
    spread_remark,
)
from recbench.report.standings import Contest
from recbench.report.summaries import Measure, Summary, asked_measures, summaries_of
from recbench.results.tables import MAX_COMPARED, Results


def across_datasets(results: Results, *, times: bool = False) -> RankingTable:
    parts = [part.at_full_share() for part in results.by_dataset().values()]
    asked, names = asked_measures(results), [summary.name for summary in _rows(parts[0])]
    measures = [*asked, Measure("fit_seconds")] if times else asked
    titles = ["Model", *[SHORT_TITLES.get(m.name) or m.short_title for m in measures] * len(parts)]
    columns = [list(map(Cell, names))]
    columns += (column for part in parts for column in _columns(part, measures))
    remarks = list(_remarks(parts, asked))
    if ranks := mean_ranks(results):
        by_label = {label.text: rank for label, rank in ranks.cells}
        titles.append(ranks.titles[1])
        columns.append([by_label.get(name, Cell("")) for name in names])
        remarks += ranks.remarks
    cells = [list(row) for row in zip(*columns, strict=True)]
    groups = tuple((label, len(measures)) for label in results.manifest.datasets)
    return RankingTable(titles, titles, cells, remarks, groups)


def mean_ranks(results: Results) -> RankingTable | None:
    """By the first metric, best first."""
    measure = asked_measures(results)[0]
    ranks = [row for row in results.ranks if (row["metric"], row["top_n"]) == measure]
    if not ranks:
        return None
    ranks.sort(key=lambda row: row["mean_rank"])
    p, titles = ranks[0]["friedman_p"], ["Model", "Mean rank"]
    test = "" if p is None else f" (Friedman test, p: {wording.p_value(p)})"
    cells = [[Cell(row["label"]), Cell(f"{row['mean_rank']:.2f}")] for row in ranks]
    remark = f"The mean rank is by {measure.short_title}{test}."
    return RankingTable(titles, titles, cells, [remark])


def _rows(part: Results) -> list[Summary]:
    return entrants(part, sweeps=False)


def _columns(part: Results, measures: list[Measure]) -> list[list[Cell]]:
    rows, is_long = _rows(part), len(summaries_of(part)) > MAX_COMPARED
    first, *others = (cells_of(part, rows, measure, abridged=is_long) for measure in measures)
    return [[Cell("failed") if s.failed else c for s, c in zip(rows, first, strict=True)], *others]


def _remarks(parts: list[Results], asked: list[Measure]) -> Iterator[str]:
    yield f"{in_words([m.short_title for m in asked])} on {counted(len(parts), 'dataset')}."
    splits = sorted({part.manifest.protocol.splits for part in parts})
    yield spread_remark(parts[0], splits, uncertain=True)
    yield from (f"{p.manifest.data.name}: {remark}" for p in parts for remark in share_remark(p))
    yield from reference_remark(parts[0])
    if synthetic := [part.manifest.data.name for part in parts if part.manifest.data.synthetic]:
        yield f"Synthetic data: {in_words(synthetic)}."
    if any(Contest(part, _rows(part), measure).skippers for part in parts for measure in asked):
        yield "Some models skip test ratings, and are then never the best."
