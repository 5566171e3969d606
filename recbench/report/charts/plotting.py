"""One chart on one pair of axes."""

import textwrap
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from recbench.report.charts.chart import Cells, Chart, Curve
from recbench.report.charts.styles import Palette

MAX_MARKERS = 10
MOST_BANDS = 3
"""More would overlap into grey, so intervals are then bars."""
MOST_NUMBERS = 8
"""The widest heat map whose cells have room for their values."""
_POINT: dict[str, Any] = {"linestyle": "none", "markersize": 6}


def plot(axes: Axes, chart: Chart, palette: Palette) -> dict[str, Line2D]:
    """Draw the chart, and return the lines that need a legend, by their names."""
    styles = list(palette.styles(curve.label for curve in chart.curves))
    if chart.cells:
        _heat_map(axes, chart, chart.cells)
    elif chart.sideways:
        _rows(axes, chart, styles)
    else:
        return _curves(axes, chart, styles)
    return {}


def _heat_map(axes: Axes, chart: Chart, cells: Cells) -> None:
    """Brighter is better."""
    values = np.array(cells.values)
    image = axes.imshow(
        values, "viridis" if cells.higher_is_better else "viridis_r", aspect="auto", origin="lower"
    )
    for axis, names in ((axes.xaxis, cells.xs), (axes.yaxis, cells.ys)):
        step = ceil(len(names) / MOST_NUMBERS)
        axis.set_ticks(range(0, len(names), step), names[::step])
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    axes.grid(visible=False)
    axes.figure.colorbar(image, axes.inset_axes((1.03, 0, 0.04, 1)), label=cells.title)
    for (row, column), value in np.ndenumerate(values) if max(values.shape) <= MOST_NUMBERS else ():
        if not np.isnan(value):
            ink = "black" if image.to_rgba(np.array([value]))[0, 1] > 0.6 else "white"
            axes.text(column, row, f"{value:#.3g}", color=ink, ha="center", va="center", size=7)


def _rows(axes: Axes, chart: Chart, styles: Sequence[dict[str, Any]]) -> None:
    for curve, style in zip(chart.curves, styles, strict=True):
        [(value, low, high)] = curve.ys
        axes.hlines(curve.xs, low, high, color=style["color"])
        axes.plot(value, curve.xs, **style | _POINT)
    axes.set_yticks(range(len(chart.curves)), [_name(curve) for curve in chart.curves])
    axes.set(xlabel=chart.y_title, ylim=(len(chart.curves) - 0.3, -0.7))


def _curves(axes: Axes, chart: Chart, styles: Sequence[dict[str, Any]]) -> dict[str, Line2D]:
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    _scale_x(axes, chart)
    values, look = np.array([y.value for curve in chart.curves for y in curve.ys]), chart.look
    if _is_log(look.y_log, look.y_limits, suits=_spans(values, 100)):
        axes.set_yscale("log")
        _label_log(axes.yaxis, values)
    lines = {
        _name(curve): (_level if curve.level else _trace)(
            axes, chart, curve, style, place / len(styles)
        )
        for place, (curve, style) in enumerate(zip(chart.curves, styles, strict=True))
    }
    if look.x_limits:
        axes.set_xlim(look.x_limits)
    if look.y_limits:
        axes.set_ylim(look.y_limits)
    return lines


def _level(axes: Axes, chart: Chart, curve: Curve, style: dict[str, Any], phase: float) -> Line2D:
    [(value, low, high)] = curve.ys
    # Staggered markers keep a line visible when another lies on top of it.
    stops = np.concatenate([[0], (np.arange(5) + 0.1 + 0.8 * phase) / 5, [1]])
    across = axes.get_yaxis_transform()
    if low < high and _has_bands(chart):
        axes.axhspan(low, high, **_band(chart, style))
    elif low < high and chart.look.bands is None:
        axes.plot([stops[3]] * 2, [low, high], transform=across, **_bar(style))
    [line] = axes.plot(stops, [value] * 7, transform=across, markevery=slice(1, -1), **style)
    return line


def _trace(axes: Axes, chart: Chart, curve: Curve, style: dict[str, Any], phase: float) -> Line2D:
    xs, (values, lows, highs) = np.array(curve.xs, dtype=float), np.array(curve.ys).T
    if chart.categories:  # side by side, so that their intervals do not hide each other
        xs += (0.3 if chart.ordered else 0.5) * (phase - 0.5 + 0.5 / len(chart.curves))
    joined = chart.ordered and len(xs) > 1
    # Beside a gap, a marker may be all that shows a point.
    step = ceil(len(xs) / MAX_MARKERS) if chart.ordered and not np.isnan(values).any() else 1
    marked = slice(int(phase * step), None, step)
    if joined and _has_bands(chart) and not (np.diff(xs) < 0).any():  # or it would fold over
        axes.fill_between(xs, lows, highs, **_band(chart, style))
    elif chart.look.bands is not False:
        axes.vlines(xs[marked], lows[marked], highs[marked], **_bar(style))
    style = style if joined else style | _POINT
    [line] = axes.plot(xs, values, markevery=(marked.start, step), **style)
    return line


def _has_bands(chart: Chart) -> bool:
    return len(chart.curves) <= MOST_BANDS if chart.look.bands is None else chart.look.bands


def _bar(style: dict[str, Any]) -> dict[str, Any]:
    return {"color": style["color"], "linewidth": 0.8}


def _band(chart: Chart, style: dict[str, Any]) -> dict[str, Any]:
    """The more bands there are, the fainter."""
    return {"color": style["color"], "alpha": min(0.18, 0.5 / len(chart.curves)), "linewidth": 0}


def _name(curve: Curve) -> str:
    empty = all(np.isnan(y.value) for y in curve.ys)
    return textwrap.fill(curve.name + " (no value)" * empty, 36)


def _scale_x(axes: Axes, chart: Chart) -> None:
    xs = np.unique([x for curve in chart.curves if not curve.level for x in curve.xs])
    is_log = _is_log(chart.look.x_log, chart.look.x_limits, suits=_crowds(xs[xs != 0]))
    if chart.categories:
        crowded = len(chart.categories) * max(map(len, chart.categories)) > 60
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(chart.categories)), chart.categories, **slant)
        axes.set_xlim(-0.5, len(chart.categories) - 0.5)
    elif is_log and len(xs) and xs[0] > 0:
        axes.set_xscale("log")
        _label_log(axes.xaxis, xs)
    elif is_log and len(xs) > 1 and xs[0] == 0:
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(xs[1])))
        axes.xaxis.set_major_formatter("{x:g}")
    elif xs.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _is_log(asked: bool | None, limits: Sequence[float] | None, *, suits: bool) -> bool:
    return (suits and not (limits and limits[0] <= 0)) if asked is None else asked


def _crowds(xs: NDArray[Any]) -> bool:
    """Whether most of these would sit at the start of a linear axis."""
    return len(xs) > 2 and _spans(xs, 15) and bool(np.nanmedian(xs) < np.nanmax(xs) / 3)


def _spans(values: NDArray[Any], ratio: float) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and 0 < ratio * known.min() <= known.max())


def _label_log(axis: Axis, values: NDArray[Any]) -> None:
    """In plain numbers, since the default labels are mathtext."""
    has_room = not _spans(values, 1000 if axis.get_tick_space() > 4 else 30)
    # Left to choose, the locator gives a small panel no ticks at all.
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,), numticks=12))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
