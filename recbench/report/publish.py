"""Everything that is drawn or typeset from a run's stored tables."""

from pathlib import Path

from recbench.report.across_datasets import across_datasets
from recbench.report.charts.selection import panels_of
from recbench.report.page import page
from recbench.report.ranking_table import ranking
from recbench.report.typesetting import ranking_latex, ranking_markdown
from recbench.results.tables import Results
lazy from recbench.report.charts.drawing import draw


def write_report(results: Results, folder: Path) -> None:
    """Write the figures, the ranking tables and report.html into `folder`."""
    if charts := panels_of(results):
        draw(charts, results, folder)
    config = results.manifest.config
    look, times = config.table, config.timing if config.table.times is None else config.table.times
    if results.manifest.datasets:
        table = printed = across_datasets(results, times=times)
    else:
        table, printed = (ranking(results.at_full_share(), times=shown) for shown in (True, times))
    documents = {
        "ranking.md": ranking_markdown(table),
        "ranking.tex": ranking_latex(
            printed, look.caption, look.label or f"tab:{results.manifest.name}"
        ),
        "report.html": page(results, charts, folder),
    }
    for name, text in documents.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
