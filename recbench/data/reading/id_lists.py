"""A file that lists items, such as those in stock.

A row that is missed would let a banned item through, so none is skipped as a title or a comment.
"""

import csv
import json
from contextlib import suppress

import numpy as np

from recbench.core.arrays import Texts
from recbench.core.errors import InputError
from recbench.data.ids import UNKNOWN, Ids, id_text
from recbench.data.reading.columns import candidates, names_ids
from recbench.data.reading.formats import is_plain_text, open_table
from recbench.data.reading.sources import Source

SEPARATORS = ("\0", "\t", ",", ";", "|", ":", " ")
"""With the first, a line is one id."""


def read_item_ids(source: Source, encoding: str, known: Ids) -> Texts:
    """One column gives no hint of a separator, so the one that finds most `known` ids wins."""
    if is_plain_text(source):
        lines = _text(source, encoding).splitlines()
        readings = [_ids(_rows(lines, sign, source), known) for sign in SEPARATORS]
        return max(readings, key=lambda ids: np.count_nonzero(known.find(ids) != UNKNOWN))
    if source.suffix == ".json":
        with suppress(ValueError):
            entries = json.loads(_text(source, encoding))
            if isinstance(entries, list) and all(isinstance(e, str | int) for e in entries):
                return np.array(list(map(id_text, entries)), dtype=object)
    with open_table(source, encoding, None, lambda row: names_ids("".join(row[:1]))) as table:
        return _ids(table.rows(), known)


def names_items_alone(source: Source, encoding: str) -> bool:
    """Whether the header is that of one column of items, whose ids may then have spaces."""
    header = next(source.chunks(encoding), "").partition("\n")[0] if is_plain_text(source) else ""
    return not set(header) & set("\t,;|:") and bool(candidates([header], "item"))


def _text(source: Source, encoding: str) -> str:
    return "".join(source.chunks(encoding)).removeprefix("\ufeff")


def _rows(lines: list[str], sign: str, source: Source) -> list[list[str]]:
    try:  # a line at a time, so that a stray quote swallows no others
        return [next(csv.reader([line], delimiter=sign)) for line in lines]
    except csv.Error as error:
        raise InputError(f"{source} cannot be read: {error}.") from None


def _ids(rows: list[list[str]], known: Ids) -> Texts:
    """The column that is named for items, or else the first, without its header."""
    rows = [row for row in rows if any(map(str.strip, row))]
    header = [cell.strip() for cell in rows[0]] if rows else [""]

    def cells(column: int) -> Texts:
        return np.array(["".join(row[column : column + 1]).strip() for row in rows], dtype=object)

    ids = cells(int(not header[0]))  # a column with no name is a data frame's index
    if known.find(header[0]) == UNKNOWN:
        named = map(cells, (*group for group in candidates(header, "item")))
        ids = next((each for each in named if (known.find(each) != UNKNOWN).any()), ids)
    kept, top = ids != "", ids[:5]
    kept[:5] &= (known.find(top) != UNKNOWN) | ~np.array(list(map(names_ids, top)), bool)
    listed: Texts = ids[kept]
    return listed
