"""Charts as PNG and PDF files. Importing this imports matplotlib, which takes a while."""

import textwrap
import warnings
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recbench.report.charts.chart import Chart
from recbench.report.charts.plotting import plot
from recbench.report.charts.selection import Panels
from recbench.report.charts.styles import Palette
from recbench.results.tables import Results

WIDTH, HEIGHT, ROW_HEIGHT = 4.6, 3.1, 0.27
"""Of the axes, in inches. The page grows around them to hold the text."""
DPI = 200
PAGE_WIDTH, PANEL_HEIGHT = 7, 1.8
"""With several datasets: the width of a paper's text, and the height of a panel's axes."""
LEGEND_ROWS = 16
_SETTINGS: dict[Any, Any] = {
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # searching for a height would lay out the ticks again
    "font.size": 9,
    "grid.color": "0.92",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.linewidth": 1.3,
    "lines.markeredgewidth": 0.8,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "text.parse_math": False,
}


def draw(figures: Mapping[str, Panels], results: Results, folder: Path) -> None:
    palette = Palette(results.manifest.config.models)
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for name, panels in figures.items():
            (data, chart), *others = panels.items()
            if others or chart.look.size:
                page, box = panelled(panels, palette), None
            else:
                page = figure(chart, palette, data)
                # Measured once for both files; "tight" would draw each of them twice.
                box = page.get_tightbbox().padded(0.06)
            page.savefig(folder / f"{name}.png", bbox_inches=box)
            page.savefig(folder / f"{name}.pdf", bbox_inches=box, metadata={"CreationDate": None})


def figure(chart: Chart, palette: Palette, data: str) -> Figure:
    """One chart, whose axes have the usual size."""
    page = Figure(figsize=(WIDTH, _height(chart, HEIGHT)), dpi=DPI)
    FigureCanvasAgg(page)
    axes = page.add_axes((0, 0, 1, 1))
    if lines := plot(axes, chart, palette):
        columns = ceil(len(lines) / LEGEND_ROWS)
        axes.legend(
            lines.values(), lines, loc="upper left", bbox_to_anchor=(1, 1.02), ncols=columns
        )
    above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(data, (0, 1), (0, 5), fontsize=8, color="0.35", **above)
    axes.annotate(textwrap.fill(chart.title, 60), (0, 1), (0, 18), fontsize=10, **above)
    return page


def panelled(panels: Panels, palette: Palette) -> Figure:
    """A page of an exact size, with a panel for each dataset and one legend below them."""
    first = next(iter(panels.values()))
    columns = 2 if first.sideways or first.cells or len(panels) == 4 else 3
    if first.look.size:  # in rows, as far as the shape allows
        width, height = first.look.size
        columns = len(panels) // max(1, round((len(panels) * height / width) ** 0.5)) or 1
    rows = ceil(len(panels) / (columns := min(columns, len(panels))))
    size = first.look.size or (PAGE_WIDTH, rows * (_height(first, PANEL_HEIGHT) + 0.6) + 0.4)
    page = Figure(figsize=size, dpi=DPI, layout="constrained")
    FigureCanvasAgg(page)
    lines: dict[str, Line2D] = {}
    for place, (data, chart) in enumerate(panels.items()):
        axes = page.add_subplot(rows, columns, place + 1)
        lines |= plot(axes, chart, palette)
        axes.set_title(textwrap.fill(data, int(13 * size[0] / columns)), fontsize=9, pad=4)
        if place % columns:
            axes.set_ylabel("")
        if place + columns < len(panels):
            axes.set_xlabel("")
    if lines:
        widest = max(len(line) for name in lines for line in name.splitlines())
        abreast = max(1, int(size[0] / (0.65 + 0.075 * widest)))
        page.legend(
            lines.values(), lines, loc="outside lower center", ncols=abreast, columnspacing=1
        )
    if first.title:
        page.suptitle(textwrap.fill(first.title, int(12 * size[0])), fontsize=10)
    return page


def _height(chart: Chart, usual: float) -> float:
    return ROW_HEIGHT * (len(chart.curves) + 1) if chart.sideways else usual
