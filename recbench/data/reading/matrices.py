"""Reading a matrix of ratings: a row per user and a column per item, or the reverse."""

import numpy as np

from recbench.core.arrays import Texts
from recbench.core.errors import InputError
from recbench.data.ids import factorize
from recbench.data.reading.cells import Coded, is_blank, is_number, is_word, number, rating_values
from recbench.data.reading.columns import candidates, plain
from recbench.data.reading.entries import Entries
from recbench.data.reading.formats import open_table
from recbench.data.reading.sources import Source
from recbench.data.spec import DatasetSpec

MOST_STEPS = 21


def read_matrix(source: Source, spec: DatasetSpec) -> Entries:
    with open_table(source, spec.encoding, spec.separator, 2, lambda row: False) as table:
        width, rows = table.width, list(table.rows())
    while len(rows) > 1 and rows[0].filled == 1 and is_word(rows[0].cells[0]):
        del rows[0]  # A title.
    grid = table.grid(rows, width)

    has_header = _are_ids(grid, spec, f"{source}: the first row")
    has_ids = _are_ids(grid.T, spec, f"{source}: the first column")
    top, left = int(has_header), int(has_ids)
    # Rows without ids are known by their place, in which an empty row counts too.
    lines = [row.line for row in rows[top:]]
    down = grid[top:, 0].tolist() if has_ids else [str(line - lines[0] + 1) for line in lines]
    across = grid[0, left:].tolist() if has_header else [str(n + 1) for n in range(width - left)]
    body = grid[top:, left:]
    at_row, at_column = (index.astype(np.int32) for index in np.nonzero(body != ""))

    def place(entry: int) -> str:
        return f"{table.at(lines[at_row[entry]])}, column {at_column[entry] + left + 1}"

    values = rating_values(Coded(*factorize(body[at_row, at_column])), place, spec.missing)
    ids = [Coded(down, at_row), Coded(across, at_column)]
    users, items = ids if spec.layout == "users-by-items" else ids[::-1]
    note = (
        f"Read {table.form} as a matrix of {spec.layout.replace('-', ' ')}: "
        f"rows {'named by the first column' if has_ids else 'numbered from 1'}, "
        f"columns {'named by the first row' if has_header else 'numbered from 1'}."
    )
    return Entries(source.name, place, users, items, values, notes=(note,))


def _are_ids(grid: Texts, spec: DatasetSpec, what: str) -> bool:
    """Whether the grid's first row holds ids, rather than ratings."""
    corner, edge = grid[0, 0], [c for c, *below in grid[:50, 1:].T if c or any(below)]
    names_ids = plain(corner) in ("id", "name") or any(
        candidates([corner], role) for role in ("user", "item")
    )
    if any(is_word(cell) and cell != spec.missing for cell in edge):
        return True
    if len(set(edge)) < len(edge) or not all(number(cell).is_integer() for cell in edge):
        return False
    values = list(map(number, edge))
    ratings = [number(cell) for cell in set(grid[1:, 1:].ravel().tolist()) if is_number(cell)]
    if not values or len(values) > MOST_STEPS or max(values) > 2 * max(ratings, default=np.inf):
        return bool(values)
    counts_up = len(values) > 1 and set(np.diff(values)) == {1}
    if names_ids or (corner == "" and counts_up):
        return True
    if counts_up or is_blank(corner):
        raise InputError(
            f"{what} may hold ids or ratings.\nGive the matrix a first row and a first column "
            "of ids, with 'id' in the corner."
        )
    return False
