"""Reading titles and features from a table with a row per item or per user."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from recbench.core.arrays import Indices, Texts
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed
from recbench.core.table import unguarded, unguarded_id
from recbench.data.assembly.features import encode
from recbench.data.entries import Place
from recbench.data.ids import UNKNOWN, Coded, Ids, factorize
from recbench.data.reading.cells import is_number, is_word
from recbench.data.reading.columns import candidates, find_column, plain
from recbench.data.reading.formats import open_table
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import TextTable
from recbench.data.side_info import SideInfo, unrated_rows

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\xa0]+")
_TITLE = re.compile(r"(item|movie|film|book|product|user|full|primary)?(title|name)|titulo|nombre")


class Layout(NamedTuple):
    """The columns' names, and which of them hold the ids and the titles."""

    names: list[str]
    key: int
    title: int | None

    def read(
        self, columns: dict[int, Coded], place: Place, rated: int
    ) -> tuple[SideInfo, list[str]]:
        """The first `rated` rows decide how a column becomes features."""
        titles = None if self.title is None else _one_line(columns[self.title]).texts()
        others = [(self.names[n], columns[n]) for n in columns if n not in (self.key, self.title)]
        features, feature_names, remarks = encode(others, place, rated)
        return SideInfo(titles, features, feature_names), remarks

    def unrated(
        self, grid: Texts, rated: list[int], places: Indices, name: str
    ) -> tuple[Ids, SideInfo]:
        """Left until a model asks, since a catalog may be far larger than its rated part."""
        rows = unrated_rows(grid[:, self.key], places)
        columns = _columns(grid[[*rated, *rows.values()]], self.names)
        info, _ = self.read(columns, lambda _: name, len(rated))
        return Ids(map(unguarded_id, rows)), info.rows(slice(len(rated), None))


def read_side_file(
    source: Source,
    encoding: str,
    role: str,
    ids: Ids,
    header: Sequence[str] = (),
    title: int | str | None = None,
) -> tuple[SideInfo, list[str]]:
    """What the file says of `ids`, and notes on it. `header` stands in for one that it lacks."""
    with open_table(source, encoding, None, lambda row: _is_header(row, role)) as table:
        if not header:
            header, table.start = _find_header(table, role, ids)
        return _describe(table, source, role, ids, header, title)


def _describe(
    table: TextTable,
    source: Source,
    role: str,
    ids: Ids,
    header: Sequence[str],
    chosen_title: int | str | None,
) -> tuple[SideInfo, list[str]]:
    width = len(table.head[0])
    names = list(header[:width]) or [f"column {n + 1}" for n in range(width)]
    grid = np.array(table.rows()[table.start :], dtype=object).reshape(-1, width)
    keys = _id_columns(names, role) or [0]
    matches = {n: ids.find(grid[:, n]) for n in keys}
    key = max(keys, key=lambda n: len(set(matches[n].tolist()) - {UNKNOWN}))
    described = _rows_by_id(grid, table.place, matches[key], key)
    if not described:
        raise InputError(
            f"{source} shares no {role} id with the ratings. Ids are compared as text: it has "
            f"{listed(list(grid[:3, key])) or 'none'}, and the ratings have "
            f"{listed(list(ids.labels[:3]))}.\nSpell them the same way, in a column named {role}."
        )
    places = sorted(described)
    order = [described[place] for place in places]
    columns = _columns(grid[order], names)
    title = next((n for n in columns if _TITLE.fullmatch(plain(names[n]))), None)
    if chosen_title is not None:
        title = find_column(chosen_title, names, str(source), "title_column")
        columns.setdefault(title, _tidied(grid[order, title]))
    elif title is None and not header and role == "item":
        title = next((n for n in columns if n != key and _are_titles(columns[n])), None)

    layout = Layout(names, key, title)
    info, remarks = layout.read(columns, lambda entry: table.place(order[entry]), len(order))
    found = ["titles"] * (title is not None) + [counted(len(info.feature_names), "feature")]
    note = f"Read {' and '.join(found)} for {len(places):,} of {counted(len(ids), role)}"
    info = info.moved(np.array(places, np.int32), len(ids))
    if role == "item" and info.features is not None and (matches[key] == UNKNOWN).any():
        info = replace(
            info, unrated=partial(layout.unrated, grid, order, matches[key], source.name)
        )
    return info, [f"{note} from {source.name}.", *(f"{source.name}: {text}" for text in remarks)]


def _id_columns(names: Sequence[str], role: str) -> list[int]:
    usual = [*group for group in candidates(names, role)]
    bare = [n for n, name in enumerate(names) if plain(name) == "id"]
    titles = [n for n in usual if _TITLE.fullmatch(plain(names[n]))]
    return [n for n in usual if n not in titles] + bare + [0] * bool(titles) + titles


def _is_header(cells: list[str], role: str) -> bool:
    return not any(map(is_number, cells[:2])) and bool(_id_columns(cells, role))


def _find_header(table: TextTable, role: str, ids: Ids) -> tuple[list[str], int]:
    """The header, which is empty if there is none, and the first row of data."""
    head = table.head
    full = [n for n, row in enumerate(head) if sum(map(bool, row)) > 1] or [0]
    above_data = []
    for n in full:
        if ids.find(head[n][:1])[0] != UNKNOWN or is_number(head[n][0]):
            break
        above_data.append(n)
    top = 0 if table.has_names else next((n for n in above_data if _is_header(head[n], role)), None)
    # Names that are not the usual ones, unless this is merely an id without ratings.
    if top is None and above_data and not re.search(r"[0-9|]", "".join(head[full[0]][:2])):
        top = full[0]
    return ([], full[0]) if top is None else (head[top], top + 1)


def _rows_by_id(grid: Texts, where: Place, places: Indices, key: int) -> dict[int, int]:
    """For the index of each id that is described, the position of its row."""
    found: dict[int, int] = {}
    for row, place in enumerate(places.tolist()):
        earlier = row if place == UNKNOWN else found.setdefault(place, row)
        if earlier != row and (grid[earlier] != grid[row]).any():
            raise InputError(
                f"{where(row)}: '{grid[row, key]}' is described otherwise in "
                f"{where(earlier).rpartition(', ')[2]}.\n"
                "Keep one row per id, with several categories as a|b."
            )
    return found


def _columns(grid: Texts, names: Sequence[str]) -> dict[int, Coded]:
    return {n: _tidied(grid[:, n]) for n, name in enumerate(names) if name}


def _tidied(cells: Texts) -> Coded:
    """Unlike ids, titles and categories are the same however their accents are composed."""
    labels, codes = factorize(cells)
    return Coded([unguarded(unicodedata.normalize("NFC", label)) for label in labels], codes)


def _one_line(titles: Coded) -> Coded:
    return Coded([_UNPRINTABLE.sub(" ", title).strip() for title in titles.labels], titles.codes)


def _are_titles(column: Coded) -> bool:
    words = sum(is_word(label) and "|" not in label for label in column.labels)
    return 2 * words > len(column.codes)
