"""Results go to stdout, as a table on a terminal and as CSV in a pipe. The rest goes to stderr."""

import io
import math
import re
import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import zip_longest
from operator import call
from typing import Any

import click
lazy from tqdm import tqdm

from recbench.cli.streams import printable
from recbench.core.progress import Listener
from recbench.core.table import Table, as_text

_NUMERIC = re.compile(r"(-?[0-9][0-9.,]*(e[-+][0-9]+)?( ±.*|[*†‡•∘ ]*)?)?")
GAP, NARROWEST = "  ", 12
LOG_SECONDS = 30


class Console(Listener):
    def say(self, message: str) -> None:
        if sys.stderr.isatty():
            tqdm.write(wrapped(message), file=sys.stderr)
        else:
            click.echo(message, err=True)

    @contextmanager
    def task(self, name: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
        """A bar on a terminal. A log gets a line now and then, if the work is long."""
        if not sys.stderr.isatty():
            done: list[int] = []
            with _every(LOG_SECONDS, lambda: self.say(f"{name}: {sum(done) / total:.0%}")):
                yield done.append
            return
        shape = "{l_bar}{bar}| {elapsed}" if unit == "%" else None
        options: dict[str, Any] = {"unit_scale": unit == "B", "bar_format": shape, "leave": False}
        with tqdm(desc=name, total=total, unit=unit, **options) as bar, _every(1, bar.refresh):
            yield bar.update


@contextmanager
def _every(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    def repeat() -> None:
        while not ended.wait(seconds):
            action()

    ended, clock = threading.Event(), threading.Thread(target=repeat, daemon=True)
    clock.start()
    try:
        yield
    finally:
        ended.set()
        clock.join()


def terminal_width() -> int:
    return shutil.get_terminal_size().columns


def wrapped(text: str) -> str:
    """Broken between words, to the terminal's width. A command stays whole, to be copied."""

    def fill(line: str) -> str:
        if line.lstrip().startswith("recbench "):
            return line
        indent = line.removesuffix(line.lstrip())
        width = min(terminal_width(), 100)
        return textwrap.fill(
            line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )

    return "\n".join(map(fill, text.split("\n")))


def show(tables: Table | Iterable[Table], *, header: bool = True) -> None:
    """Print one table, or batches of rows that have the same columns."""
    for place, table in enumerate([tables] if isinstance(tables, Table) else tables):
        if sys.stdout.isatty():
            columns = (_short(column.tolist()) for column in table.values())
            with _above_any_bar():
                show_aligned(list(table), list(zip(*columns, strict=True)))
        else:
            table.write_csv(text := io.StringIO(), header=header and place == 0)
            sys.stdout.write(text.getvalue())
        sys.stdout.flush()
        if not sys.stdout.writable():
            return


def _above_any_bar() -> AbstractContextManager[None]:
    return tqdm.external_write_mode()


def show_aligned(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """For a terminal only. If that is too narrow, the longest texts go on below."""
    lines = [list(map(printable, line)) for line in (header, *rows)]
    columns = list(zip(*lines, strict=True))
    pads = [str.rjust if all(map(_NUMERIC.fullmatch, c[1:])) else str.ljust for c in columns]
    widths = [max(map(len, column)) for column in columns]
    texts = [n for n, pad in enumerate(pads) if pad is str.ljust]
    while texts and sum(widths) + len(GAP) * (len(widths) - 1) > terminal_width():
        if widths[widest := max(texts, key=widths.__getitem__)] <= NARROWEST:
            break
        widths[widest] -= 1
    for place, line in enumerate(lines):
        cells = (
            textwrap.wrap(c, w) if len(c) > w else [c] for c, w in zip(line, widths, strict=True)
        )
        for parts in zip_longest(*cells, fillvalue=""):
            text = GAP.join(map(call, pads, parts, widths, strict=True)).rstrip()
            if place:
                click.echo(text)
            else:
                # Past the guard, as bold is an escape.
                click.secho(text, bold=True, file=sys.__stdout__)


def _short(column: list[Any]) -> list[str]:
    decimals = _decimals([abs(v) for v in column if isinstance(v, float) and math.isfinite(v)])
    return [
        f"{value:.{decimals}f}" if isinstance(value, float) and as_text(value) else as_text(value)
        for value in column
    ]


def _decimals(sizes: list[float]) -> int:
    """Four, or enough to give the largest number four digits and the smallest three.

    A number that is next to nothing beside the largest is likely a rounding error, and gets none.
    """
    if not (largest := max(sizes, default=0)):
        return 4
    smallest = min(size for size in sizes if size >= largest / 10_000)
    needed = max(3 - math.floor(math.log10(largest)), 2 - math.floor(math.log10(smallest)))
    return min(max(4, needed), 12)
