"""From a file to entries, or to pairs of a user and an item."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile

import numpy as np

from recbench.core.arrays import Floats, Indices, Texts, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.core.table import unguarded_id
from recbench.data.entries import ONLY_USER, Entries
from recbench.data.ids import Coded, factorize
from recbench.data.pairs import take
from recbench.data.reading.adjacency import read_adjacency
from recbench.data.reading.cells import cell_values, is_number, is_word
from recbench.data.reading.columns import RATED, Roles, candidates, is_header, named, plain
from recbench.data.reading.events import check_events, names_events
from recbench.data.reading.formats import open_table
from recbench.data.reading.implicit import find_columns
from recbench.data.reading.matrices import read_matrix
from recbench.data.reading.questions import asking
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import AS_NUMBER, TextTable
from recbench.data.reading.times import digits_format, from_dates, from_numbers
from recbench.data.spec import DatasetSpec

_SUMMARIES = ("total", "totals", "grandtotal", "sum", "average", "mean")
# A cell's number if it is written just as a natural number prints, else -1.
_AS_INDEX = "if(try_cast({0} AS INTEGER)::VARCHAR = {0}, try_cast({0} AS INTEGER), -1)"


@contextmanager
def read_entries(source: Source, spec: DatasetSpec, needed: Sequence[str]) -> Iterator[Entries]:
    """The file's entries. While the block lasts, their lines can be named and doubts asked."""
    if spec.layout == "adjacency":
        yield read_adjacency(source, spec)
        return
    with _opened(source, spec, needed) as table:
        if is_matrix := spec.layout != "long" and table.form != "MatrixMarket":
            entries = read_matrix(table, source.name, spec)
        else:
            entries = _read_rows(table, source.name, spec, needed)
        if table.skipped:
            entries.note(f"Skipped {counted(table.skipped, 'line')} of titles or comments.")
        _check_no_summary(entries, is_matrix)
        if spec.layout == "items-by-users":
            entries.users, entries.items = entries.items, entries.users
        yield entries


def _check_no_summary(entries: Entries, is_matrix: bool) -> None:
    """A spreadsheet's totals would pass for ratings by the user "Total"."""
    empty = entries.users.where("".__eq__) if entries.values is None else np.isnan(entries.values)
    for ids in (entries.users, entries.items) if len(entries) else ():
        name = ids.text(last := len(entries) - 1 - int(empty[::-1].argmin()))
        if plain(name) in _SUMMARIES and (is_matrix or ids.where(name.__eq__).sum() == 1):
            raise InputError(f"{entries.place(last)}: '{name}' looks like a summary row.")


def read_pairs(
    source: Source, spec: DatasetSpec, *, with_times: bool
) -> tuple[Texts, Texts, Floats | None]:
    with _opened(source, spec, RATED[:2]) as table:
        roles, header = _find_columns(table, spec, RATED[:2])
        if with_times and "time" not in roles:
            roles |= named(header, spec.chosen, source.name, ["time"])
        cells = [f"c{roles[role]}" for role in RATED[:2]]
        indices = table.arrays(*map(_AS_INDEX.format, cells))
        users, items = map(partial(_ids, table), cells, indices, strict=True)
        if (row := first((empty := users.where("".__eq__)) != items.where("".__eq__))) is not None:
            raise InputError(f"{table.place(row)}: an id is missing. Add it or remove the row.")
        times = None
        if with_times and "time" in roles:
            cell = f"c{roles['time']}"
            (numbers,) = table.arrays(AS_NUMBER.format(cell))
            # With no header, a last column of small numbers is a test file's ratings.
            if any(header) or "time" in spec.chosen or not (np.abs(numbers) <= 100).all():
                times = _times(table, cell, numbers, spec)
    return users.texts()[~empty], items.texts()[~empty], take(times, ~empty)


@contextmanager
def _opened(source: Source, spec: DatasetSpec, needed: Sequence[str]) -> Iterator[TextTable]:
    def heads(row: list[str]) -> bool:
        return is_header(row, spec.chosen) if spec.layout == "long" else sum(map(bool, row)) > 1

    # `data info` reads the ratings of a dataset. For other files, the flags alone are the answer.
    spell = partial(spec.command, source.path) if needed == RATED else spec.flags
    with (
        open_table(source, spec.encoding, spec.separator, heads) as table,
        asking(table.head, spell),
    ):
        yield table


def _find_columns(
    table: TextTable, spec: DatasetSpec, needed: Sequence[str]
) -> tuple[Roles, list[str]]:
    """Each role's column, and the header, which may be blank. The table then starts at the data."""
    head = table.head
    by_name = any(isinstance(at, str) and at != "none" for at in spec.chosen.values())
    full = [n for n, row in enumerate(head) if sum(map(bool, row)) > 1] or [0]
    above_data = takewhile(lambda n: not is_number("".join(head[n][2:3])), full)
    known = [0] if table.has_names else [n for n in above_data if is_header(head[n], spec.chosen)]
    top = (known or full)[0]
    rows, where = list(filter(any, head[top:])) or head, table.place(top)
    # One person's file needs to name no more than the items.
    names_items = "user" not in needed and bool(candidates(rows[0][:1], "item"))
    if not (has_header := bool(known) or by_name or names_items or _are_names(rows[0], rows[1:])):
        rows.insert(0, [""] * len(rows[0]))
    elif len(rows) == 1:
        raise InputError(f"{where}: there is a header, but no rows below it.")
    table.start, table.skipped = top + has_header, table.skipped + sum(map(any, head[:top]))
    return find_columns(rows, spec, where, needed), rows[0]


def _are_names(row: list[str], below: list[list[str]]) -> bool:
    """Whether a first row with no usual names is a header all the same."""
    names, columns = list(filter(None, row)), list(zip(*below, strict=True))
    if not below or any(name and name in columns[n] for n, name in enumerate(row[:2])):
        return False
    # In `u1,i1,four`, unlike `col1,col2,col3`, the digits give the ids away.
    alike = len({any(map(str.isdigit, name)) for name in names}) == 1
    tells = is_number if re.search("[0-9]", "".join(names)) else re.compile("[0-9]").search
    words = alike and all(map(is_word, names)) and any(all(map(tells, c)) for c in columns)
    return words or names == list(map(str, range(len(names))))  # as pandas numbers its columns


def _read_rows(table: TextTable, name: str, spec: DatasetSpec, needed: Sequence[str]) -> Entries:
    roles, header = _find_columns(table, spec, needed)
    if "rating" not in roles and not spec.kind:
        for n in (n for n, name in enumerate(header) if names_events(name)):
            check_events(table.coded(f"c{n}"), header[n], table.place)
    # One pass serves a file of plain numbers. A column that has more gets a closer look.
    cells = {role: f"c{column}" for role, column in roles.items()}
    casts = [(_AS_INDEX if role in RATED[:2] else AS_NUMBER).format(cells[role]) for role in cells]
    quick = dict(zip(cells, table.arrays(*casts), strict=True))
    ids = {role: _ids(table, cells[role], quick.pop(role)) for role in RATED[:2] if role in cells}
    users = ids.get("user") or Coded([ONLY_USER], np.zeros(len(ids["item"].codes), np.int32))
    ratings, weights = (
        _values(table, cells[role], quick.pop(role), spec, role) if role in cells else None
        for role in ("rating", "weight")
    )
    times = _times(table, cells["time"], quick.pop("time"), spec) if "time" in cells else None
    labels = [repr(label) if label else f"column {n + 1}" for n, label in enumerate(header)]
    used = sorted((n, role) for role, n in roles.items() if role != "time" or times is not None)
    found = (f"{role} from {labels[n]}" for n, role in used)
    notes = (f"Read {table.form}{'' if any(header) else ' with no header'}: {', '.join(found)}.",)
    called = "rating" in spec.chosen or bool(candidates(header, "rating"))
    return Entries(
        name, table.place, users, ids["item"], ratings, times, notes, called, "user" in ids, weights
    )


def _values(table: TextTable, cell: str, numbers: Floats, spec: DatasetSpec, role: str) -> Floats:
    if not (odd := ~np.isfinite(numbers)).any():
        return numbers
    words = table.coded(f"if(isfinite({AS_NUMBER.format(cell)}), '', {cell})")
    return np.where(odd, cell_values(words, table.place, spec.missing, role), numbers)


def _times(table: TextTable, cell: str, numbers: Floats, spec: DatasetSpec) -> Floats | None:
    date_format = spec.date_format or digits_format(numbers)
    if date_format or not np.isfinite(numbers).all():
        return from_dates(table, cell, date_format)
    return from_numbers(numbers, serials=True)


def _ids(table: TextTable, cell: str, integers: Indices) -> Coded:
    if integers.min(initial=0) >= 0:
        return factorize(integers)
    ids = table.coded(cell)
    if (row := first(ids.where(lambda label: "\n" in label or "\0" in label))) is not None:
        problem = f"the id {ids.text(row)!r:.60} has a line break or a NUL. Look for a stray quote."
        raise InputError(f"{table.place(row)}: {problem}")
    return Coded(list(map(unguarded_id, ids.labels)), ids.codes)
