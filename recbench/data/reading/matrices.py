"""Reading a matrix of ratings, as one with a row per user and a column per item."""

from collections import Counter
from typing import Any

import numpy as np

from recbench.core.arrays import Texts
from recbench.core.errors import InputError
from recbench.core.table import unguarded_id
from recbench.data.entries import Entries
from recbench.data.ids import Coded, factorize
from recbench.data.reading.cells import cell_values, is_blank, is_number, is_word, number
from recbench.data.reading.columns import names_ids
from recbench.data.reading.tables import TextTable
from recbench.data.spec import DatasetSpec

MOST_STEPS = 21


def read_matrix(table: TextTable, name: str, spec: DatasetSpec) -> Entries:
    missing = spec.missing
    titles = (sum(map(bool, r)) < 2 and (is_word(r[0]) or not any(r)) for r in table.head)
    table.start = next((n for n, is_title in enumerate(titles) if not is_title), 0)
    grid = np.array(table.rows()[table.start :], dtype=object)
    # Empty columns to the left of a header are a margin. With no header, they have numbers.
    margin = int((grid[:50] != "").any(axis=0).argmax()) * any(map(is_word, grid[0]))
    grid = grid[:, margin:]
    top = int(table.has_names or _are_ids(grid, missing, f"{name}: the first row"))
    left = int(_are_ids(grid.T, missing, f"{name}: the first column"))
    body = grid[top:, left:]
    down = list(map(unguarded_id, grid[top:, 0] if left else _numbers(body.shape[0])))
    across = list(map(unguarded_id, grid[0, left:] if top else _numbers(body.shape[1])))
    for ids in (down, across):
        if twice := [label for label, count in Counter(ids).items() if label and count > 1]:
            raise InputError(f"{name}: the id {twice[0]!r:.60} is there twice. Rename one.")
    rows, columns = (index.astype(np.int32) for index in np.nonzero(body != ""))

    def place(entry: int) -> str:
        return f"{table.place(rows[entry] + top)}, column {columns[entry] + margin + left + 1}"

    cells = factorize(body[rows, columns])
    # With no gaps, a 0 among 1s is all that can stand for an item that a user has not met.
    is_binary = len(rows) == body.size and set(map(number, cells.labels)) == {0, 1}
    is_implicit = spec.kind == "implicit" or (spec.kind is None and is_binary)
    role = "weight" if is_implicit and spec.min_rating is None else "rating"
    values: dict[str, Any] = {f"{role}s": cell_values(cells, place, missing, role)}
    how = "numbered from 1", "named by their first cell"
    notes = (f"Read {table.form} as a matrix: rows {how[left]}, columns {how[top]}.",)
    return Entries(name, place, Coded(down, rows), Coded(across, columns), notes=notes, **values)


def _numbers(count: int) -> list[str]:
    return [str(n + 1) for n in range(count)]


def _are_ids(grid: Texts, missing: float | str | None, what: str) -> bool:
    """Whether the grid's first row holds ids, rather than ratings."""
    corner, edge = grid[0, 0], [c for c, *below in grid[:50, 1:].T if c or any(below)]
    if names_ids(corner) or any(is_word(cell) and cell != missing for cell in edge):
        return True
    values = list(map(number, edge))
    if not edge or len(set(edge)) < len(edge) or not all(map(float.is_integer, values)):
        return False
    highest = max((number(c) for c in set(grid[1:, 1:].ravel()) if is_number(c)), default=np.inf)
    counts_up = set(np.diff(values)) == {1}
    if len(values) > MOST_STEPS or max(values) > 2 * highest or (not corner and counts_up):
        return True
    if counts_up or is_blank(corner):
        advice = "Give the matrix a first row and a first column of ids, with 'id' in the corner."
        raise InputError(f"{what} may hold ids or ratings.\n{advice}")
    return False
