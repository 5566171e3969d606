"""Everything that is drawn or typeset from a run's stored tables."""

from pathlib import Path

from recbench.report.charts.selection import charts_of
from recbench.report.page import page
from recbench.report.ranking_table import ranking
from recbench.report.typesetting import ranking_latex, ranking_markdown
from recbench.results.tables import Results


def write_report(results: Results, folder: Path) -> None:
    """Write the figures, the ranking tables and report.html into `folder`."""
    if charts := charts_of(results):
        from recbench.report.charts.drawing import draw

        draw(charts, results, folder)
    table = ranking(results)
    documents = {
        "ranking.md": ranking_markdown(table),
        "ranking.tex": ranking_latex(table),
        "report.html": page(results, charts, folder),
    }
    for name, text in documents.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
