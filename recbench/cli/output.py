"""Results go to stdout, as a table on a terminal and as CSV in a pipe. The rest goes to stderr."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from recbench.core.progress import Listener
from recbench.core.table import Table, as_text

_NUMERIC = re.compile(r"(-?[0-9][0-9.,]*(e[-+][0-9]+)?( ±.*)?)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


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
    try:
        for place, table in enumerate([tables] if isinstance(tables, Table) else tables):
            if sys.stdout.isatty():
                show_aligned(list(table), [list(map(_short, r.values())) for r in table.rows()])
            else:
                table.write_csv(sys.stdout, header=header and place == 0)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has enough, which ends no other work
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_aligned(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[_CONTROL.sub(" ", cell) for cell in line] for line in (header, *rows)]
    columns = map(_padded, zip(*lines, strict=True))
    for place, cells in enumerate(zip(*columns, strict=True)):
        click.secho("  ".join(cells).rstrip(), bold=place == 0 or None)


def _padded(column: Sequence[str]) -> list[str]:
    pad = str.rjust if all(map(_NUMERIC.fullmatch, column[1:])) else str.ljust
    width = max(map(len, column))
    return [pad(cell, width) for cell in column]


def _short(value: Any) -> str:
    return f"{value:.4f}" if isinstance(value, float) and as_text(value) else as_text(value)
