"""Where the data starts in a file of one rating a row, and what its columns are."""

from collections.abc import Sequence
from typing import NamedTuple

from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed
from recbench.data.reading.cells import is_number, is_word, number
from recbench.data.reading.columns import (
    HOW_TO_NAME,
    RATED,
    Roles,
    chosen_columns,
    given_columns,
    is_header,
    named_columns,
)
from recbench.data.reading.tables import FileRow, FileTable
from recbench.data.reading.times import looks_like_time
from recbench.data.spec import Columns

WIDEST_WITHOUT_HEADER = 8
ENOUGH_ROWS = 20


class Layout(NamedTuple):
    start: int
    width: int
    roles: Roles
    notes: tuple[str, ...]


def find_layout(table: FileTable, columns: Columns | None, needed: Sequence[str]) -> Layout:
    header = next((row for row in table.head if _is_header(row, columns)), None)
    if header is None and table.head[0].line == 0:
        header = table.head[0]
    if header:
        roles = named_columns(header.cells, columns, table.at(header.line), needed)
        top, width = header, len(header.cells)
    else:
        width = table.width
        top, header, roles = _without_known_names(table, columns, needed)
    body = [row for row in table.head if row.line > top.line or (row is top and not header)]
    if not body:
        raise InputError(f"{table.source} has a header, but no rows below it.")

    found = ", ".join(
        f"{role} from "
        + (f"'{header.cell(roles[role])}'" if header else f"column {roles[role] + 1}")
        for role in (*RATED, "time")
        if role in roles
    )
    notes = [f"Read {table.form}{'' if header else ' with no header'}: {found}."]
    if above := table.head.index(top):
        notes.append(f"Skipped {counted(above, table.unit)} above the table.")
    return Layout(body[0].line, width, roles, tuple(notes))


def _is_header(row: FileRow, columns: Columns | None) -> bool:
    # Data such as `user,item,4` has a number where a header would name the ratings.
    return not is_number(row.cell(2)) and is_header(row.cells, columns)


def _without_known_names(
    table: FileTable, columns: Columns | None, needed: Sequence[str]
) -> tuple[FileRow, FileRow | None, Roles]:
    """The table's first row, its header if it has one all the same, and the columns."""
    width, where, given = table.width, str(table.source), given_columns(columns)
    if width < len(needed):
        raise InputError(
            f"{table.at(table.head[-1].line)}: there are too few cells for {', '.join(needed)}: "
            f"{listed(table.head[-1].cells)}.\nIf they were not told apart, set `separator`."
        )
    rows = [row for row in table.head if row.filled > 1] or table.head
    named = any(isinstance(at, str) for role, at in given.items() if (role, at) != ("time", "none"))
    full = next((row for row in rows if len(row.cells) == width), rows[0])
    roles = chosen_columns(full.cells if named else (), width, columns, where)
    used = [n for n in range(width) if any(row.cell(n) for row in rows)]
    free = [n for n in range(used[0], width) if n not in roles.values()]
    order = RATED if "rating" in needed and len(used) > 2 else needed
    roles |= zip((role for role in order if role not in roles), free, strict=False)
    if any(role not in roles for role in needed):
        raise InputError(f"{where}: found no columns for {', '.join(needed)}.\n{HOW_TO_NAME}")

    last = roles[needed[-1]]
    top = next((row for row in rows if row is full or is_number(row.cell(last))), full)
    below = [row for row in rows if row.line > top.line]
    if named or _heads(top, below, roles):
        if not all(role in given for role in needed):
            return top, top, named_columns(top.cells, columns, table.at(top.line), needed)
        return top, top, roles
    if "rating" in roles and not given.keys() & set(RATED):
        _check_plausible(table, [top, *below], roles, used)
        times = [cell for row in (top, *below) if (cell := row.cell(last + 1))]
        if "time" not in given and 2 * sum(map(looks_like_time, times)) > len(times):
            roles["time"] = last + 1
    return top, None, roles


def _heads(top: FileRow, below: list[FileRow], roles: Roles) -> bool:
    """Whether `top` is a header: it has only words, which are unlike the cells below."""
    columns = {n: [row.cell(n) for row in below] for n in roles.values()}
    names = [top.cell(n) for n in sorted(columns)]
    if not all(is_word(name) and any(map(str.isalpha, name)) for name in names):
        return False
    # In `u1,i1,four`, unlike `col1,col2,col3`, the digits give the ids away.
    numbered = {any(map(str.isdigit, name)) for name in names}
    if len(numbered) > 1 or any(top.cell(n) in cells for n, cells in columns.items()):
        return False
    return any(cells and all(map(is_number, cells)) for cells in columns.values())


def _check_plausible(table: FileTable, rows: list[FileRow], roles: Roles, used: list[int]) -> None:
    """Refuse the usual order of columns where the cells speak against it."""
    values = {n: [number(row.cell(n)) for row in rows if is_number(row.cell(n))] for n in used}
    ids = [
        value for role in ("user", "item") if role in roles for value in values.get(roles[role], [])
    ]
    if len(used) > WIDEST_WITHOUT_HEADER:
        doubt = f"it has {len(used)} columns"
    elif not all(value.is_integer() for value in ids):
        doubt = "its first columns have fractions, unlike ids"
    elif max(values.get(roles["rating"], []), default=0) > 100 and any(
        len(cells) >= ENOUGH_ROWS and len(set(cells)) > 2 and max(cells) <= 10
        for n, cells in values.items()
        if n != roles.get("user")
    ):
        doubt = f"another column looks more like ratings than column {roles['rating'] + 1}"
    else:
        return
    raise InputError(
        f"{table.source} has no header, and may not be user, item, rating: {doubt}.\n{HOW_TO_NAME}"
        '\nIf a value such as 0 means "not rated", also set `missing` (--missing 0).'
    )
