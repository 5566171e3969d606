"""Clocks, and the way from a benchmark's rows to its CSV file and its table in the docs."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import DOCS, Row, markdown_table, replace_table, write_csv
from recbench import Ratings

PATIENCE_SECONDS = 3
"""Work is repeated, up to five times, until it has taken this long."""


def publish(name: str, rows: Sequence[Row], text_columns: int = 1) -> None:
    write_csv(name, rows)
    table = markdown_table(rows, text_columns)
    print(table, end="\n\n")
    if not any(replace_table(page, name, table) for page in DOCS.glob("*.md")):
        print(f"No page in docs/ has a place for the table {name}.", file=sys.stderr)


def figure(number: float) -> str:
    """Two significant digits below 10, and whole numbers from there."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def seconds(work: Callable[[], object]) -> float:
    """The median time of a few runs."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < PATIENCE_SECONDS:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def command(words: str, folder: Path) -> tuple[float, float]:
    """The seconds and peak gigabytes of `recbench WORDS`, run in `folder`."""
    peaks = []
    data = Path(os.environ.get("RECBENCH_DATA", "data")).resolve()
    env = os.environ | {"RECBENCH_DATA": str(data), "RECBENCH_CACHE": str(folder / "cache")}

    def run() -> None:
        program = [Path(sys.executable).with_name("recbench"), *words.split()]
        with (folder / "errors").open("w") as errors:
            child = subprocess.Popen(
                program, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=errors
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"recbench {words}: {(folder / 'errors').read_text()}")
        peaks.append(usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024))

    return seconds(run), max(peaks)


def held_out(data: Ratings, share: float = 0.1) -> tuple[Ratings, Ratings]:
    is_test = np.random.default_rng(0).random(len(data)) < share
    return data.select(~is_test), data.select(is_test)


def rmse(predictions: np.ndarray, test: Ratings) -> float:
    return float(np.sqrt(np.mean((predictions - test.values) ** 2)))


def pairs(ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    return ratings.user_ids.labels[ratings.users], ratings.item_ids.labels[ratings.items]
