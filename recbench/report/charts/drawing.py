"""Charts as PNG and PDF files. Importing this imports matplotlib, which takes a while."""

import textwrap
import warnings
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from recbench.report.charts.chart import Chart, Curve
from recbench.report.charts.styles import Palette
from recbench.report.wording import data_name
from recbench.results.tables import Results

WIDTH, HEIGHT, ROW_HEIGHT = 4.6, 3.1, 0.27
"""Of the axes, in inches. The page grows around them to hold the text."""
DPI = 200
MAX_MARKERS = 10
LEGEND_ROWS = 16
_POINT: dict[str, Any] = {"linestyle": "none", "markersize": 6}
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


def draw(charts: Mapping[str, Chart], results: Results, folder: Path) -> None:
    palette = Palette(results.manifest.config.models)
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for name, chart in charts.items():
            page = figure(chart, palette, data_name(results))
            # Measured once for both files; "tight" would draw each of them twice.
            box = page.get_tightbbox().padded(0.06)
            page.savefig(folder / f"{name}.png", bbox_inches=box)
            page.savefig(folder / f"{name}.pdf", bbox_inches=box, metadata={"CreationDate": None})


def figure(chart: Chart, palette: Palette, data: str) -> Figure:
    height = ROW_HEIGHT * (len(chart.curves) + 1) if chart.sideways else HEIGHT
    page = Figure(figsize=(WIDTH, height), dpi=DPI)
    FigureCanvasAgg(page)
    axes = page.add_axes((0, 0, 1, 1))
    styles = list(palette.styles(curve.label for curve in chart.curves))
    (_rows if chart.sideways else _curves)(axes, chart, styles)
    above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(data, (0, 1), (0, 5), fontsize=8, color="0.35", **above)
    axes.annotate(textwrap.fill(chart.title, 60), (0, 1), (0, 18), fontsize=10, **above)
    return page


def _rows(axes: Axes, chart: Chart, styles: Sequence[dict[str, Any]]) -> None:
    for curve, style in zip(chart.curves, styles, strict=True):
        [(value, low, high)] = curve.ys
        axes.hlines(curve.xs, low, high, color=style["color"])
        axes.plot(value, curve.xs, **style | _POINT)
    axes.set_yticks(range(len(chart.curves)), [_name(curve) for curve in chart.curves])
    axes.set(xlabel=chart.y_title, ylim=(len(chart.curves) - 0.3, -0.7))


def _curves(axes: Axes, chart: Chart, styles: Sequence[dict[str, Any]]) -> None:
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    _scale_x(axes, chart)
    values = np.array([y.value for curve in chart.curves for y in curve.ys])
    if _spans(values, 100):
        axes.set_yscale("log")
        _label_log(axes.yaxis, values)
    lines = [
        (_level if curve.level else _trace)(axes, chart, curve, style, place / len(chart.curves))
        for place, (curve, style) in enumerate(zip(chart.curves, styles, strict=True))
    ]
    if lines:
        names, columns = map(_name, chart.curves), ceil(len(lines) / LEGEND_ROWS)
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1.02), ncols=columns)


def _level(axes: Axes, chart: Chart, curve: Curve, style: dict[str, Any], phase: float) -> Line2D:
    [(value, low, high)] = curve.ys
    if low < high:
        axes.axhspan(low, high, **_band(chart, style))
    # Staggered markers keep a line visible when another lies on top of it.
    stops = np.concatenate([[0], (np.arange(5) + 0.1 + 0.8 * phase) / 5, [1]])
    across = axes.get_yaxis_transform()
    [line] = axes.plot(stops, [value] * 7, transform=across, markevery=slice(1, -1), **style)
    return line


def _trace(axes: Axes, chart: Chart, curve: Curve, style: dict[str, Any], phase: float) -> Line2D:
    xs, (values, lows, highs) = np.array(curve.xs, dtype=float), np.array(curve.ys).T
    if not chart.ordered:
        xs += 0.5 * (phase - 0.5 + 0.5 / len(chart.curves))
    joined = chart.ordered and len(xs) > 1
    if joined and not (np.diff(xs) < 0).any():
        axes.fill_between(xs, lows, highs, **_band(chart, style))
    else:  # a band would fold over where x turns back
        axes.vlines(xs, lows, highs, color=style["color"], linewidth=0.9)
    style = style if joined else style | _POINT
    # Beside a gap, a marker may be all that shows a point.
    step = ceil(len(xs) / MAX_MARKERS) if chart.ordered and not np.isnan(values).any() else 1
    [line] = axes.plot(xs, values, markevery=(int(phase * step), step), **style)
    return line


def _band(chart: Chart, style: dict[str, Any]) -> dict[str, Any]:
    """The more bands there are, the fainter."""
    return {"color": style["color"], "alpha": min(0.18, 0.5 / len(chart.curves)), "linewidth": 0}


def _name(curve: Curve) -> str:
    empty = all(np.isnan(y.value) for y in curve.ys)
    return textwrap.fill(curve.name + " (no value)" * empty, 36)


def _scale_x(axes: Axes, chart: Chart) -> None:
    xs = np.unique([x for curve in chart.curves if not curve.level for x in curve.xs])
    if chart.categories:
        crowded = len(chart.categories) * max(map(len, chart.categories)) > 60
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(chart.categories)), chart.categories, **slant)
        axes.set_xlim(-0.5, len(chart.categories) - 0.5)
    elif _crowds(xs):
        axes.set_xscale("log")
        _label_log(axes.xaxis, xs)
    elif _crowds(xs[1:]) and xs[0] == 0:
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(xs[1])))
        axes.xaxis.set_major_formatter("{x:g}")
    elif xs.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _crowds(xs: NDArray[Any]) -> bool:
    """Whether most of these would sit at the start of a linear axis."""
    return len(xs) > 2 and _spans(xs, 15) and bool(np.nanmedian(xs) < np.nanmax(xs) / 3)


def _spans(values: NDArray[Any], ratio: float) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and 0 < ratio * known.min() <= known.max())


def _label_log(axis: Axis, values: NDArray[Any]) -> None:
    """In plain numbers, since the default labels are mathtext."""
    axis.set_major_locator(LogLocator(subs=(1,) if _spans(values, 1000) else (1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
