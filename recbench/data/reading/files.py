"""Reading files of one rating, or one pair of user and item, a row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from recbench.core.arrays import Floats, Indices, Texts, first
from recbench.core.errors import InputError
from recbench.data.ids import factorize
from recbench.data.reading.cells import Coded, rating_values
from recbench.data.reading.columns import RATED, is_header, plain
from recbench.data.reading.entries import Entries, filled_rows
from recbench.data.reading.formats import open_table
from recbench.data.reading.layout import Layout, find_layout
from recbench.data.reading.matrices import read_matrix
from recbench.data.reading.scans import Scan, as_integer, as_number
from recbench.data.reading.sources import Source
from recbench.data.reading.times import from_dates, from_numbers, from_serials
from recbench.data.spec import DatasetSpec

ONLY_USER = "new"
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average", "mean")


@contextmanager
def read_entries(
    source: Source, spec: DatasetSpec, needed: Sequence[str] = RATED
) -> Iterator[Entries]:
    """The file's entries. Their lines can be named while the block lasts."""
    if spec.layout != "long":
        yield read_matrix(source, spec)
        return
    with _scanned(source, spec, needed) as (scan, layout):
        yield _entries(source, spec, scan, layout)


def read_pairs(source: Source, spec: DatasetSpec) -> tuple[Texts, Texts]:
    with _scanned(source, spec, ("user", "item")) as (scan, layout):
        cells = [f"c{layout.roles[role]}" for role in ("user", "item")]
        users, items = map(partial(_ids, scan), cells, scan.arrays(*map(as_integer, cells)))
        filled = filled_rows(users, items, scan.place)
    return users.texts()[filled], items.texts()[filled]


@contextmanager
def _scanned(
    source: Source, spec: DatasetSpec, needed: Sequence[str]
) -> Iterator[tuple[Scan, Layout]]:
    known = partial(is_header, columns=spec.columns)
    with open_table(source, spec.encoding, spec.separator, len(needed), known) as table:
        layout = find_layout(table, spec.columns, needed)
        yield table.scan(layout.start, layout.width), layout


def _entries(source: Source, spec: DatasetSpec, scan: Scan, layout: Layout) -> Entries:
    # One pass serves a file of plain numbers. A column that has more gets a closer look.
    cells = {role: f"c{column}" for role, column in layout.roles.items()}
    casts = [(as_integer if role in RATED[:2] else as_number)(cells[role]) for role in cells]
    quick = dict(zip(cells, scan.arrays(*casts), strict=True))
    items = _ids(scan, cells["item"], quick.pop("item"))
    if "user" in cells:
        users = _ids(scan, cells["user"], quick.pop("user"))
    else:
        users = Coded([ONLY_USER, ""], items.where("".__eq__).astype(np.int32))
    values = _values(scan, cells["rating"], quick.pop("rating"), spec.missing)
    _check_no_summary(scan, users, items, values)

    times = quick.pop("time", None)
    if times is not None and (spec.date_format or not np.isfinite(times).all()):
        times = from_dates(scan, cells["time"], spec.date_format)
    elif times is not None:
        times = from_numbers(from_serials(times))
    notes = layout.notes
    if "time" in cells and times is None:
        notes += ("The column of times is empty.",)
    return Entries(source.name, scan.place, users, items, values, times, notes)


def _ids(scan: Scan, cell: str, integers: Indices) -> Coded:
    if integers.min(initial=0) >= 0:
        return Coded(*factorize(integers))
    ids = scan.coded(cell)
    if (entry := first(ids.where(lambda label: "\n" in label or "\0" in label))) is not None:
        raise InputError(
            f"{scan.place(entry)}: the id {ids.text(entry)!r:.60} has a line break or a NUL.\n"
            "Look for a stray quote."
        )
    return ids


def _values(scan: Scan, cell: str, values: Floats, missing: float | str | None) -> Floats:
    odd = ~np.isfinite(values)
    if not odd.any():
        return values
    texts = scan.coded(f"if(isfinite({as_number(cell)}), '', {cell})")
    return np.where(odd, rating_values(texts, scan.place, missing), values)


def _check_no_summary(scan: Scan, users: Coded, items: Coded, values: Floats) -> None:
    """A spreadsheet's row of totals would pass for a rating by the user "Total"."""
    last = len(values) - 1 - int(np.isnan(values[::-1]).argmin())
    for ids in (users, items):
        if plain(ids.text(last)) in _SUMMARIES and (ids.codes == ids.codes[last]).sum() == 1:
            raise InputError(
                f"{scan.place(last)}: '{ids.text(last)}' looks like a summary row. Remove it."
            )
