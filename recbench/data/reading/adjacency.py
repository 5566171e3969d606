"""Reading a row per user: the user, then their items."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from recbench.core.arrays import Indices, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.core.table import unguarded_id
from recbench.data.entries import Entries
from recbench.data.ids import Coded
from recbench.data.reading.cells import is_blank, is_number
from recbench.data.reading.columns import candidates, names_ids
from recbench.data.reading.formats import is_plain_text, open_table
from recbench.data.reading.sources import LONGEST_LINE, Source
from recbench.data.reading.tables import HEAD
from recbench.data.spec import SEPARATORS, DatasetSpec

type Rows = Iterator[tuple[int, list[str]]]
"""Each row's number and cells."""
_SEVERAL = re.compile(r"[0-9]+([ ,;|]+[0-9]+){2,}|[0-9]+:[0-9.]+")


def read_adjacency(source: Source, spec: DatasetSpec) -> Entries:
    word, read = ("line", _text_rows) if is_plain_text(source) else ("row", _table_rows)
    rows = ((n, cells) for n, cells in read(source, spec) if any(cells))
    head = list(islice(rows, HEAD))
    titles = _titles([cells for _, cells in head], source)
    users, numbers, counts, items = [], array("q"), array("q"), array("i")
    codes: dict[str, int] = defaultdict(count().__next__)
    for number, (user, *cells) in chain(head[titles:], rows):
        before = len(items)
        items.extend(map(codes.__getitem__, filter(None, cells)))
        users.append(user)
        numbers.append(number)
        counts.append(len(items) - before)
    owners = np.repeat(np.arange(len(users), dtype=np.int32), counts)
    entries = Entries(
        source.name,
        lambda entry: f"{source}, {word} {numbers[owners[entry]]}",
        _ids(users, owners),
        _ids(list(codes), np.frombuffer(items, np.int32)),
        notes=(f"Read a user and their items from each {word}.",),
    )
    if titles:
        entries.note(f"Skipped {counted(titles, word)} of titles.")
    if empty := counts.count(0):
        entries.note(f"Skipped {counted(empty, word)} with no item.")
    if (entry := first(entries.items.where(_SEVERAL.fullmatch))) is not None:
        raise InputError(
            f"{entries.place(entry)}: the item {entries.items.text(entry)!r:.60} looks like several"
            ", or like one with a value.\nPut the same separator between all cells, and no values. "
            "`separator: space` takes both tabs and spaces."
        )
    # A data frame pads short rows with a word for nothing.
    if (padding := entries.items.where(is_blank)).any():
        entries.note(f"Skipped {counted(int(padding.sum()), 'cell')} such as NA, with no item.")
        entries.keep(~padding)
    return entries


def _ids(labels: list[str], codes: Indices) -> Coded:
    return Coded([unguarded_id(label.strip()) for label in labels], codes)


def _titles(head: list[list[str]], source: Source) -> int:
    """How many rows stand above the data: up to a header, or words above nothing but numbers."""
    for n, (user, *cells) in enumerate(head[:10]):
        if names_ids(user.strip()):
            if any(candidates(cells, role) for role in ("rating", "weight", "time")):
                raise InputError(f"{source} has a header of a long table. Remove `layout`.")
            return n + 1
    words = [n for n, row in enumerate(head) if not all(is_number(c) for c in row if c)]
    on_top = words == list(range(len(words))) and 2 * len(words) < len(head)
    return len(words) if on_top and not any(is_number(head[n][0]) for n in words) else 0


def _text_rows(source: Source, spec: DatasetSpec) -> Rows:
    chunks = source.chunks(spec.encoding)
    start = next(chunks, "").removeprefix("\ufeff")
    sample = re.sub(r'(?m)^[#%].*|"[^"\n]*"', "x", start).splitlines()[:HEAD]
    sign = spec.separator or _separator(sample)
    lines = (line for chunk in chain([start], chunks) for line in _lines(chunk, source))
    for number, line in enumerate(lines, start=1):
        if re.match(r"[#%]([\s#%]|$)", line):
            continue
        if '"' in line:
            mark = sign if len(sign) == 1 else "\x1f"
            try:
                reader = csv.reader([line.replace(sign, mark)], delimiter=mark, strict=True)
                yield number, next(reader)
            except csv.Error:
                raise InputError(f"{source}, line {number}: a quote is not closed.") from None
        else:
            yield number, line.split(None if sign == " " else sign)


def _lines(chunk: str, source: Source) -> list[str]:
    if len(chunk) - chunk.rfind("\n", 0, -1) >= LONGEST_LINE:
        raise InputError(f"{source} has a line over the limit of 2 MB. Give its user several.")
    return chunk.removesuffix("\n").split("\n")


def _separator(lines: list[str]) -> str:
    """The sign that is in the most lines. Spaces are also in names, and so count half."""

    def merit(sign: str) -> float:
        return sum(sign in line.strip() for line in lines) / (2 if sign == " " else 1)

    return max(SEPARATORS.values(), key=merit)


def _table_rows(source: Source, spec: DatasetSpec) -> Rows:
    """In Parquet and JSON, the items may be one cell that holds a list."""
    with open_table(source, spec.encoding, None, lambda row: False) as table:
        table.start = int(table.has_names)
        if len(table.head[0]) == 2 and table.head[-1][1].startswith("["):
            users, lists = table.arrays("coalesce(c0, '')", "coalesce(try_cast(c1 AS TEXT[]), [])")
            rows = ([user, *cells] for user, cells in zip(users, lists, strict=True))
        else:
            rows = (row for row in table.rows()[table.start :])
        yield from enumerate(rows, start=1)
