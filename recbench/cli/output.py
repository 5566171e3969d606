"""Results go to stdout, as a table on a terminal and as CSV in a pipe. The rest goes to stderr."""

import io
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from recbench.cli.streams import printable
from recbench.core.progress import Listener
from recbench.core.table import Table, as_text

_NUMERIC = re.compile(r"(-?[0-9][0-9.,]*(e[-+][0-9]+)?( ±.*)?)?")


class Console(Listener):
    def say(self, message: str) -> None:
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.write(message, file=sys.stderr)
        else:
            click.echo(message, err=True)

    @contextmanager
    def task(self, name: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        from tqdm import tqdm

        with tqdm(desc=name, total=total, unit=unit, unit_scale=unit == "B", leave=False) as bar:
            yield bar.update


def show(tables: Table | Iterable[Table], *, header: bool = True) -> None:
    """Print one table, or batches of rows that have the same columns."""
    for place, table in enumerate([tables] if isinstance(tables, Table) else tables):
        if sys.stdout.isatty():
            columns = (_short(column.tolist()) for column in table.values())
            show_aligned(list(table), list(zip(*columns, strict=True)))
        else:
            table.write_csv(text := io.StringIO(), header=header and place == 0)
            sys.stdout.write(text.getvalue())
        sys.stdout.flush()
        if not sys.stdout.writable():
            return


def show_aligned(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """For a terminal only."""
    lines = [list(map(printable, line)) for line in (header, *rows)]
    columns = map(_padded, zip(*lines, strict=True))
    titles, *others = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    click.secho(titles, bold=True, file=sys.__stdout__)  # past the guard, as bold is an escape
    for line in others:
        click.echo(line)


def _padded(column: Sequence[str]) -> list[str]:
    pad = str.rjust if all(map(_NUMERIC.fullmatch, column[1:])) else str.ljust
    width = max(map(len, column))
    return [pad(cell, width) for cell in column]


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
