"""The figure of the times: a panel per dataset, a line per job, and ratings above lists."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import NullLocator

from benchmarks.common import Row
from benchmarks.peers.jobs import (
    JOBS,
    LIST_DATASETS,
    MAIN_DATASET,
    MYFM_SPLIT,
    RATING_DATASETS,
    Job,
)
from benchmarks.peers.sides import THREADS
from benchmarks.peers.tables import by_dataset, speedup

# Okabe and Ito's colors; the shapes tell the sides apart in gray too.
OURS = {"color": "#0072B2", "marker": "o", "label": "recbench"}
PEER = {"color": "#E69F00", "marker": "D", "label": "Peer (in parentheses)"}


def draw(rows: Sequence[Row], path: Path) -> None:
    # myFM's split is one of MovieLens 1M, and its one job shares that panel.
    rows = [
        row | {"dataset": MAIN_DATASET} if row["dataset"] == MYFM_SPLIT else row for row in rows
    ]
    kinds = (RATING_DATASETS, LIST_DATASETS)
    bands = [band for kind in kinds if (band := [row for row in rows if row["dataset"] in kind])]
    heights = [1.1 + 0.34 * len(_jobs(band)) for band in bands]
    width = 3.8 + 2.9 * max(len(by_dataset(band)) for band in bands)
    figure = Figure((width, 0.2 + sum(heights)), layout="constrained")
    parts = figure.subfigures(len(bands), squeeze=False, height_ratios=heights)[:, 0]
    for part, band in zip(parts, bands, strict=True):
        _draw_band(part, band)
    legend = figure.axes[0].get_legend_handles_labels()
    parts[0].legend(*legend, loc="outside upper right", ncols=2, frameon=False, fontsize=9)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=200)


def _jobs(rows: Sequence[Row]) -> list[str]:
    return [name for name in JOBS if any(row["job"] == name for row in rows)]


def _draw_band(part: SubFigure, rows: Sequence[Row]) -> None:
    panels, jobs = by_dataset(rows), _jobs(rows)
    all_axes = part.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (dataset, group) in zip(all_axes, panels.items(), strict=True):
        _draw_panel(axes, group, jobs)
        axes.set_title(dataset, fontsize=11, fontweight="bold")
    all_axes[0].set_yticks(range(len(jobs)), [_job_label(JOBS[name]) for name in jobs])
    all_axes[0].set_ylim(len(jobs) - 0.5, -0.5)


def _job_label(job: Job) -> str:
    return f"{job.title} ({job.peers[0].name})" if len(job.peers) == 1 else job.title


def _speedup_label(row: Row) -> str:
    """Of several peers, the fastest can differ between datasets, so each line names its own."""
    return speedup(row) if len(JOBS[row["job"]].peers) == 1 else f"{speedup(row)} ({row['peer']})"


def _draw_panel(axes: Axes, rows: Sequence[Row], jobs: list[str]) -> None:
    places = [jobs.index(row["job"]) for row in rows]
    ours = [float(row["recbench_seconds"]) for row in rows]
    peer = [float(row["peer_seconds"]) for row in rows]
    axes.hlines(places, ours, peer, color="0.7", linewidth=2)
    axes.plot(ours, places, linestyle="", markersize=7, zorder=3, **OURS)
    axes.plot(peer, places, linestyle="", markersize=6, **PEER)
    for row, place, slower in zip(rows, places, map(max, ours, peer), strict=True):
        label = _speedup_label(row)
        axes.annotate(
            label, (slower, place), (7, 0), textcoords="offset points", va="center", size=9
        )
    axes.set_xscale("log")
    shortest, longest = min(ours + peer) / 2, max(ours + peer) * 2
    axes.set_xlim(shortest, longest * (longest / shortest) ** 0.2)  # Room for the labels.
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"Seconds on {THREADS} threads (log scale)", fontsize=9)
    axes.tick_params(left=False, labelsize=9)
    axes.grid(axis="x", color="0.92")
    axes.spines[["top", "right", "left"]].set_visible(False)
