"""Reading titles and features from a table with a row per item or per user."""

import re
from collections.abc import Sequence

import numpy as np

from recbench.core.arrays import Indices
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed
from recbench.data.assembly.features import encode
from recbench.data.ids import UNKNOWN, Ids, factorize
from recbench.data.reading.cells import Coded, is_number, is_word
from recbench.data.reading.columns import candidates, plain
from recbench.data.reading.formats import open_table
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import FileRow, FileTable
from recbench.data.side_info import SideInfo

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\xa0]+")
_TITLE = re.compile(r"(item|movie|film|book|product|user|full|primary)?(title|name)|titulo|nombre")


def read_side_file(
    source: Source, encoding: str, role: str, ids: Ids, header: Sequence[str] = ()
) -> tuple[SideInfo, list[str]]:
    """What the file says of `ids`, and notes on it. `header` stands in for one that it lacks."""
    with open_table(source, encoding, None, 2, lambda row: _is_header(row, role)) as table:
        rows = list(table.rows())
    if not header:
        header, rows = _find_header(table, rows, role, ids)
    names = list(header) or [f"column {n + 1}" for n in range(table.width)]
    grid, known = table.grid(rows, len(names)), set(ids.labels)
    key = max(_id_columns(names, role) or [0], key=lambda n: len(known.intersection(grid[:, n])))
    described = _rows_by_id(table, rows, ids.find(grid[:, key]), key)
    if not described:
        raise InputError(
            f"{source} shares no {role} id with the ratings. Ids are compared as text: it has "
            f"{listed(list(grid[:3, key])) or 'none'}, and the ratings have "
            f"{listed(list(ids.labels[:3]))}.\nSpell them the same way, in a column named {role}."
        )
    places = sorted(described)
    order = [described[place] for place in places]
    columns = {n: Coded(*factorize(grid[order, n])) for n, name in enumerate(names) if name}
    title = next((n for n in columns if _TITLE.fullmatch(plain(names[n]))), None)
    if title is None and not header and role == "item":
        title = next((n for n in columns if n != key and _are_titles(columns[n])), None)

    titles = None if title is None else _one_line(columns[title]).texts()
    features, feature_names, remarks = encode(
        [(names[n], column) for n, column in columns.items() if n not in (key, title)],
        lambda entry: table.at(rows[order[entry]].line),
    )
    found = ["titles"] * (titles is not None) + [counted(len(feature_names), "feature")]
    note = f"Read {' and '.join(found)} for {len(places):,} of {counted(len(ids), role)}"
    info = SideInfo(titles, features, feature_names).moved(np.array(places, np.int32), len(ids))
    return info, [f"{note} from {source.name}.", *(f"{source.name}: {text}" for text in remarks)]


def _id_columns(names: Sequence[str], role: str) -> list[int]:
    usual = [n for group in candidates(names, role) for n in group]
    bare = [n for n, name in enumerate(names) if plain(name) == "id"]
    titles = [n for n in usual if _TITLE.fullmatch(plain(names[n]))]
    return [n for n in usual if n not in titles] + bare + [0] * bool(titles) + titles


def _is_header(cells: list[str], role: str) -> bool:
    return bool(_id_columns(cells, role)) and not any(map(is_number, cells[:2]))


def _find_header(
    table: FileTable, rows: list[FileRow], role: str, ids: Ids
) -> tuple[list[str], list[FileRow]]:
    """The header, which is empty if there is none, and the rows of data."""
    full = [row for row in table.head if row.filled > 1]
    above_data = []
    for row in full:
        if ids.find(row.cells[:1])[0] != UNKNOWN or is_number(row.cells[0]):
            break
        above_data.append(row)
    header = next((row for row in above_data if _is_header(row.cells, role)), None)
    if header is None and above_data:
        # Names that are not the usual ones, unless this is merely an id without ratings.
        top = next((row for row in above_data if len(row.cells) == table.width), above_data[0])
        if not re.search(r"[0-9|]", "".join(top.cells[:2])):
            header = top
    if header is None:
        return [], [row for row in rows if full and row.line >= full[0].line]
    return header.cells, [row for row in rows if row.line > header.line]


def _rows_by_id(table: FileTable, rows: list[FileRow], places: Indices, key: int) -> dict[int, int]:
    """For the index of each id that is described, the position of its row."""
    found: dict[int, int] = {}
    for position, (place, row) in enumerate(zip(places.tolist(), rows, strict=True)):
        if place != UNKNOWN and rows[found.setdefault(place, position)].cells != row.cells:
            raise InputError(
                f"{table.at(row.line)}: '{row.cell(key)}' is described otherwise in {table.unit} "
                f"{rows[found[place]].line}.\nKeep one row per id, with several categories as a|b."
            )
    return found


def _one_line(titles: Coded) -> Coded:
    return Coded([_UNPRINTABLE.sub(" ", title).strip() for title in titles.labels], titles.codes)


def _are_titles(column: Coded) -> bool:
    words = sum(is_word(label) and "|" not in label for label in column.labels)
    return 2 * words > len(column.codes)
