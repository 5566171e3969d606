"""Where the data starts in a table of one rating a row, and what its columns are."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.data.reading import columns
from recbench.data.reading.cells import is_number, is_word, number
from recbench.data.reading.columns import RATED, Chosen, Roles
from recbench.data.reading.tables import TextTable


def find_layout(
    table: TextTable, chosen: Chosen, needed: Sequence[str]
) -> tuple[TextTable, Roles, list[str]]:
    """The rows of data, each role's column, and any header."""
    head = table.head
    full = [n for n, row in enumerate(head) if sum(map(bool, row)) > 1] or [0]
    above_data = takewhile(lambda n: not is_number("".join(head[n][2:3])), full)
    known = next((n for n in above_data if columns.is_header(head[n], chosen)), None)
    top = 0 if table.has_names else known or full[0]
    first, rows, where = head[top], [head[n] for n in full if n > top], table.place(top)
    by_name = any(isinstance(at, str) and at.lower() != "none" for at in chosen.values())
    if has_header := table.has_names or known is not None or by_name or _heads(first, rows):
        if not any(map(any, head[top + 1 :])):
            raise InputError(f"{where}: there is a header, but no rows below it.")
        roles = columns.named_roles(first, chosen, where, needed)
    else:
        roles = _placed_roles([first, *rows], chosen, where, needed)
    skipped = table.skipped + sum(map(any, head[:top]))
    return replace(table.below(top + has_header), skipped=skipped), roles, first * has_header


def _heads(first: list[str], rows: list[list[str]]) -> bool:
    """Whether a row of unusual names is a header: unlike the rows below, it is no rating."""
    below = [(name, [row[n] for row in rows]) for n, name in enumerate(first) if name]
    if not rows or any(name in cells for name, cells in below[:2]):
        return False
    if [name for name, _ in below] == list(map(str, range(len(below)))):
        return True  # pandas numbers the columns that have no names
    # In `u1,i1,four`, unlike `col1,col2,col3`, the digits give the ids away.
    numbered = {any(map(str.isdigit, name)) for name, _ in below}
    words = all(is_word(name) and any(map(str.isalpha, name)) for name, _ in below)
    return words and len(numbered) == 1 and any(all(map(is_number, cells)) for _, cells in below)


def _placed_roles(
    rows: list[list[str]], chosen: Chosen, where: str, needed: Sequence[str]
) -> Roles:
    """With no header, the columns are user, item, rating and time, if the cells fit that."""
    used = [n for n, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    if len(used) < len(needed):
        advice = (
            "If they were not told apart, set `separator`, or remove quotes around whole lines."
        )
        problem = f"{where}: there are too few cells for {', '.join(needed)}: {listed(rows[0])}."
        raise InputError(f"{problem}\n{columns.IMPLICIT if len(used) == 2 else advice}")
    roles = columns.chosen_roles(rows[0], chosen, where)
    if all(role in roles for role in needed):
        return roles
    free = [n for n in used if n not in roles.values()]
    lacking = [
        r for r in (RATED if "rating" in needed and len(used) > 2 else needed) if r not in roles
    ]
    placed = roles | dict(zip(lacking, free, strict=False))
    ids = [number(row[n]) for row in rows for role, n in placed.items() if role != "rating"]
    last = [row[used[-1]] for row in rows if "rating" in needed and free[len(lacking) :]]
    first = [rows[0][n] for n in used]
    if len(used) > 4 or (len(free) > len(lacking) and list(roles.values()) not in ([], used[2:3])):
        cause = f"it has {len(used)} columns"
    elif any(value % 1 > 0 for value in ids):
        cause = "its first columns have fractions, unlike ids"
    elif first == list(map(str, range(len(used)))) or columns.names_ids(first[0]) or not first[0]:
        cause = "its first row may be a header, which you should then name or remove"
    elif last and all(number(cell) <= (100 if len(rows) >= 20 else 5) for cell in last):
        cause = "its fourth column looks more like ratings than times"
    else:
        is_time = 2 * sum(map(_looks_like_time, last)) > sum(map(bool, last))
        return placed | {"time": used[-1]} if is_time and "time" not in chosen else placed
    problem = f"{where}: there is no header, and this may not be {', '.join(needed)}: {cause}."
    raise columns.doubt(problem, roles, lacking, used)


def _looks_like_time(cell: str) -> bool:
    return is_number(cell) or bool(re.match(r"\w{1,9}[-/., ]+\w{1,9}[-/., ]+[0-9]{2}", cell))
