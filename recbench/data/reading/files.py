"""From a file to entries, or to pairs of a user and an item."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from recbench.core.arrays import Indices, Texts, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.core.table import unguarded_id
from recbench.data.entries import Entries
from recbench.data.ids import Coded, factorize
from recbench.data.reading.cells import rating_values
from recbench.data.reading.columns import RATED, candidates, is_header, plain
from recbench.data.reading.formats import open_table
from recbench.data.reading.layout import find_layout
from recbench.data.reading.matrices import read_matrix
from recbench.data.reading.questions import asking
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import TextTable, as_number
from recbench.data.reading.times import digits_format, from_dates, from_numbers
from recbench.data.spec import DatasetSpec

ONLY_USER = "new"
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average", "mean")
# A cell's number if it is written just as a natural number prints, else -1.
_INTEGER = "if(try_cast({0} AS INTEGER)::VARCHAR = {0}, try_cast({0} AS INTEGER), -1)"


@contextmanager
def read_entries(
    source: Source, spec: DatasetSpec, needed: Sequence[str] = RATED
) -> Iterator[Entries]:
    """The file's entries. While the block lasts, their lines can be named and doubts asked."""
    with _opened(source, spec, needed) as table:
        is_matrix = spec.layout != "long" and table.form != "MatrixMarket"
        entries = (
            read_matrix(table, source.name, spec.missing)
            if is_matrix
            else _entries(table, source, spec, needed)
        )
        # A spreadsheet's row of totals would pass for ratings by the user "Total".
        for ids in (entries.users, entries.items) if len(entries.values) else ():
            last = len(ids.codes) - 1 - int(np.isnan(entries.values[::-1]).argmin())
            if plain(ids.text(last)) in _SUMMARIES and (
                is_matrix or (ids.codes == ids.codes[last]).sum() == 1
            ):
                raise InputError(
                    f"{entries.place(last)}: '{ids.text(last)}' looks like a summary. Remove it."
                )
        if spec.layout == "items-by-users":
            entries.users, entries.items = entries.items, entries.users
        yield entries


def read_pairs(source: Source, spec: DatasetSpec) -> tuple[Texts, Texts]:
    with _opened(source, spec, RATED[:2]) as whole:
        table, roles, _ = find_layout(whole, spec.chosen, RATED[:2])
        cells = [f"c{roles[role]}" for role in RATED[:2]]
        users, items = map(partial(_ids, table), cells, table.arrays(*map(_INTEGER.format, cells)))
        empty = users.where("".__eq__)
        if (row := first(empty != items.where("".__eq__))) is not None:
            raise InputError(f"{table.place(row)}: an id is missing. Add it or remove the row.")
    return users.texts()[~empty], items.texts()[~empty]


@contextmanager
def _opened(source: Source, spec: DatasetSpec, needed: Sequence[str]) -> Iterator[TextTable]:
    known = (
        partial(is_header, chosen=spec.chosen)
        if spec.layout == "long"
        else lambda row: len(row) > 1
    )
    # `data info` reads ratings of several users. For other files, the flags alone are the answer.
    spell = partial(spec.command, source.path) if needed == RATED else spec.flags
    with (
        open_table(source, spec.encoding, spec.separator, known) as table,
        asking(table.head, spell),
    ):
        yield table


def _entries(whole: TextTable, source: Source, spec: DatasetSpec, needed: Sequence[str]) -> Entries:
    table, roles, header = find_layout(whole, spec.chosen, needed)
    # One pass serves a file of plain numbers. A column that has more gets a closer look.
    cells = {role: f"c{column}" for role, column in roles.items()}
    casts = [(_INTEGER.format if role in RATED[:2] else as_number)(cells[role]) for role in cells]
    quick = dict(zip(cells, table.arrays(*casts), strict=True))
    items = _ids(table, cells["item"], quick.pop("item"))
    if "user" in cells:
        users = _ids(table, cells["user"], quick.pop("user"))
    else:
        users = Coded([ONLY_USER], np.zeros(len(items.codes), np.int32))
    if (odd := ~np.isfinite(values := quick.pop("rating"))).any():
        texts = table.coded(f"if(isfinite({as_number(cells['rating'])}), '', {cells['rating']})")
        values = np.where(odd, rating_values(texts, table.place, spec.missing), values)
    if (times := quick.pop("time", None)) is not None:
        if (date_format := spec.date_format or digits_format(times)) or not np.isfinite(
            times
        ).all():
            times = from_dates(table, cells["time"], date_format)
        else:
            times = from_numbers(times, serials=True)

    found = (
        f"{r} from {repr(header[n]) if header else f'column {n + 1}'}" for r, n in roles.items()
    )
    notes = [f"Read {table.form}{'' if header else ' with no header'}: {', '.join(found)}."]
    notes += [f"Skipped {counted(table.skipped, 'line')} of titles or comments."] * bool(
        table.skipped
    )
    notes += ["The column of times is empty."] * ("time" in cells and times is None)
    called = "rating" in spec.chosen or bool(candidates(header, "rating"))
    return Entries(source.name, table.place, users, items, values, times, tuple(notes), called)


def _ids(table: TextTable, cell: str, integers: Indices) -> Coded:
    if integers.min(initial=0) >= 0:
        return factorize(integers)
    ids = table.coded(cell)
    if (row := first(ids.where(lambda label: "\n" in label or "\0" in label))) is not None:
        problem = f"the id {ids.text(row)!r:.60} has a line break or a NUL. Look for a stray quote."
        raise InputError(f"{table.place(row)}: {problem}")
    return Coded(list(map(unguarded_id, ids.labels)), ids.codes)
