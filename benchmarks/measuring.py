"""Clocks, and the way from a benchmark's rows to its CSV file and its table in the docs."""

import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import Row, markdown_table, replace_table, write_csv
from recbench import Ratings

PATIENCE_SECONDS = 1.5
"""Work is repeated, up to five times, until it has taken this long."""

# A process's peak memory counts its parent's, so a small process has to start it.
WATCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def publish(name: str, rows: Sequence[Row], text_columns: int = 1) -> None:
    write_csv(name, rows)
    table = markdown_table(rows, text_columns)
    print(table, end="\n\n")
    replace_table(name, table)


def figure(number: float) -> str:
    """Two significant digits below 10, one decimal below 100, and whole numbers from there."""
    return f"{number:#.2g}" if number < 9.95 else f"{number:,.{int(number < 99.95)}f}"


def repeated(run: Callable[[], float]) -> float:
    """The median of a few runs, each of which returns its time."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < PATIENCE_SECONDS:
        times.append(run())
    return statistics.median(times)


def seconds(work: Callable[[], object]) -> float:
    return repeated(lambda: timeit.timeit(work, number=1))


def command(words: str, folder: Path) -> tuple[float, float]:
    """The seconds and peak gigabytes of `recbench WORDS`, run in `folder`."""
    data = Path(os.environ.get("RECBENCH_DATA", "data")).resolve()
    env = os.environ | {"RECBENCH_DATA": str(data), "RECBENCH_CACHE": str(folder / "cache")}
    line = [
        sys.executable,
        "-c",
        WATCHER,
        Path(sys.executable).with_name("recbench"),
        *words.split(),
    ]
    peaks = []

    def run() -> float:
        done = subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"recbench {words}: {done.stderr}")
        spent, peak = map(float, done.stdout.split())
        peaks.append(peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
        return spent

    return repeated(run), max(peaks)


def held_out(data: Ratings, share: float = 0.1) -> tuple[Ratings, Ratings]:
    is_test = np.random.default_rng(0).random(len(data)) < share
    return data.select(~is_test), data.select(is_test)


def rmse(predictions: np.ndarray, test: Ratings) -> float:
    return float(np.sqrt(np.mean((predictions - test.values) ** 2)))


def pairs(ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    return ratings.user_ids.labels[ratings.users], ratings.item_ids.labels[ratings.items]
