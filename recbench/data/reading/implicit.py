"""Telling a table of implicit feedback from one of ratings, and finding its columns."""

import re
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from itertools import chain

from recbench.data.reading.cells import SWITCHES, is_blank, is_number, is_word, number
from recbench.data.reading.columns import (
    HOW_TO_SAY,
    RATED,
    Chosen,
    Roles,
    answer,
    candidates,
    find_roles,
    is_unknown,
    named,
    plain,
    used_columns,
)
from recbench.data.reading.events import names_events
from recbench.data.reading.questions import DoubtError
from recbench.data.spec import DatasetSpec

MOST_LEVELS = 10
_DATE = re.compile(r"([0-9]{1,4}|[A-Za-z]{3,9})([-/., ]+\w{1,9})[-/., ]+[0-9]{2}.*")
_WHEN = re.compile(r".*(date|timestamp|(event|order|purchase|click|visit|checkin)time|ed(at|on))")
_NOT_WHEN = re.compile(r"birth|dob|release|publi|regist|signup|join|expir|launch|updat")
"""Dates of the user or of the item, and not of their meeting."""
_REMARK = re.compile(r"(note|comment|remark|description|source|channel|device|platform)s?")
_ID = re.compile(r"(?i:[\W_](id|no|code|session))$|[a-z](I[dD]|No|Code)$|[a-z]{4}id$")
# Names that end as if they meant something else, such as `rating_today` or `skip_count`.
_VALUED = re.compile(
    r"rating|star(?!t)|score|grade|vote|like|rank|(?<!dis)(?<!ac)count(?!r)|play|listen|click|view"
    r"|visit|purchase|weight|quantity|qty|amount|duration|frequency|hours|minutes|seconds"
)


def find_columns(
    rows: list[list[str]], spec: DatasetSpec, where: str, needed: Sequence[str]
) -> Roles:
    """`find_roles`, but a rating is not needed where nothing could be one."""
    header, chosen = rows[0], spec.chosen
    if spec.kind == "explicit" or "rating" not in needed:
        return find_roles(rows, chosen, where, needed)
    rated = "rating" in named(header, chosen, where, ["rating"])
    if rated and not spec.kind:
        return find_roles(rows, chosen, where, needed)
    roles = named(header, chosen, where, ["user", "item", "weight", "time"])
    if "weight" in roles.keys() - chosen.keys() and _are_dates(_cells(rows, roles["weight"])):
        roles.setdefault("time", roles.pop("weight"))  # as under `purchased`
    if rated and ("weight" not in roles or "rating" in chosen or spec.min_rating is not None):
        return find_roles(rows, chosen | _pinned(roles), where, needed)
    return _find_unnamed(rows, roles, spec, where, needed)


def _find_unnamed(
    rows: list[list[str]], roles: Roles, spec: DatasetSpec, where: str, needed: Sequence[str]
) -> Roles:
    """Complete the roles of a table in which no column is called the ratings."""
    header, chosen = rows[0], spec.chosen
    lacking = _lacking_ids(rows, roles, where, needed)
    free = [n for n in used_columns(rows) if n not in roles.values()]
    free.sort(key=lambda n: not _may_be_anything(header[n]))
    ids, spare = dict(zip(lacking, free, strict=False)), free[len(lacking) :]
    if spec.kind and lacking and spare and _holds_times(rows, free[0], spec):
        time_first = dict(zip(["time", *lacking], free, strict=False))
        problem = f"{where}: the first column may hold times or ids.\n{HOW_TO_SAY}"
        raise DoubtError(problem, answer(roles | time_first), answer(roles | ids))

    known = [n for n in spare if _holds_times(rows, n, spec)]
    if len(known) == 1 and "time" not in {*chosen, *roles}:
        roles["time"] = known[0]
    if "weight" in {*chosen, *roles}:  # any other amounts are passed over
        known += chain(*candidates(header, "weight"))
    doubtful = [n for n in spare if n not in known and _may_be_ratings(rows, n, roles, spec)]
    is_settled = spec.kind and spec.min_rating is None and "weight" in {*chosen, *roles}
    if not doubtful or is_settled:
        return find_roles(rows, _pinned(roles), where, lacking or ["item"])

    # Right after the ids, a column of numbers gets its role from its place.
    are_words = any(header) and all(map(is_word, _cells(rows, doubtful[0]) or [""]))
    if "weight" not in roles and (lacking or not (are_words or (spec.kind and doubtful[1:]))):
        with nullcontext() if lacking else suppress(DoubtError):
            placed = find_roles(rows, chosen, where, needed)
            if not spec.kind or placed["rating"] in doubtful:
                return _as_declared(placed, spec)
    raise _doubt(rows, doubtful[0], ids | roles, where)


def _lacking_ids(
    rows: list[list[str]], roles: Roles, where: str, needed: Sequence[str]
) -> list[str]:
    """The ids that no name tells. A file of newcomers may be one person's, with no user column."""
    lacking = [role for role in RATED[:2] if role not in roles]
    if "user" in needed or "user" in roles:
        return lacking
    free = [n for n in used_columns(rows) if n not in roles.values()]
    if "item" in roles:
        return lacking if any(n < roles["item"] and is_unknown(rows[0][n]) for n in free) else []
    if len(free) == 2 and not any(rows[0]):
        first, second = ([row[n] for row in rows[1:]] for n in free)
        if len(set(first)) == len(first) and all(map(is_number, second)):
            meanings = (("user", "item"), ("item", "weight"), ("item", "rating"))
            raise DoubtError(
                f"{where}: there is no header, and the second column may hold items or values.",
                *(answer(dict(zip(two, free, strict=True))) for two in meanings),
            )
    return lacking if len(free) > 1 else ["item"]


def _as_declared(roles: Roles, spec: DatasetSpec) -> Roles:
    """In implicit feedback, the place of the ratings has weights, unless ratings are asked for."""
    if spec.kind and spec.min_rating is None:
        roles["weight"] = roles.pop("rating")
    return roles


def _doubt(rows: list[list[str]], column: int, roles: Roles, where: str) -> DoubtError:
    name = repr(rows[0][column]) if rows[0][column] else f"column {column + 1}"
    others = {role: n for role, n in roles.items() if role != "weight"}
    cells = {cell.lower() for cell in _cells(rows, column)}
    meanings = ["rating"] * any(map(is_number, cells)) + ["weight"] * _are_values(cells)
    ignored = answer(roles)["columns"] + ",weight=none" * bool(meanings and "weight" not in roles)
    return DoubtError(
        f"{where}: found no rating column, but {name:.40} may hold ratings. It may also hold the "
        f"weights of implicit feedback, or neither.\n{HOW_TO_SAY}",
        *(answer(others | {role: column}) for role in meanings),
        {"feedback": "implicit", "columns": ignored},
    )


def _may_be_anything(name: str) -> bool:
    """Whether a name leaves open what its column holds."""
    if _ID.search(name) or _WHEN.fullmatch(plain(name)):
        return False
    return not name or is_unknown(name) or bool(_VALUED.search(plain(name)))


def _may_be_ratings(rows: list[list[str]], n: int, roles: Roles, spec: DatasetSpec) -> bool:
    """Numbers may be ratings. So may a few words, such as good and bad, if no key says no."""
    name, cells = rows[0][n], {cell.lower() for cell in _cells(rows, n)}
    if not _may_be_anything(name) or not (cells or name):
        return False
    if _are_values(cells):
        return True
    is_other = names_events(name) or _REMARK.fullmatch(plain(name)) or len(cells) > MOST_LEVELS
    return not (spec.kind or "weight" in roles or is_other)


def _holds_times(rows: list[list[str]], n: int, spec: DatasetSpec) -> bool:
    """Dates do. So do recent seconds or milliseconds, unless they have some other name."""
    name, cells = rows[0][n], _cells(rows, n)
    is_named = bool(_WHEN.fullmatch(plain(name)))
    if not cells or _NOT_WHEN.search(plain(name)) or not (is_named or _may_be_anything(name)):
        return False
    are_recent = all(
        5e8 < value < 3e9 or 5e11 < value < 3e12 or 19_700_000 < value < 21_000_000
        for value in map(number, cells)
    )
    return _are_dates(cells) or (are_recent and bool(is_named or not name or spec.kind))


def _are_values(cells: set[str]) -> bool:
    return any(map(is_number, cells)) or (bool(cells) and cells <= SWITCHES.keys())


def _are_dates(cells: list[str]) -> bool:
    return bool(cells) and all(_DATE.fullmatch(cell) and not is_number(cell) for cell in cells)


def _cells(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows[1:] if not is_blank(row[column])]


def _pinned(roles: Roles) -> Chosen:
    return {role: column + 1 for role, column in roles.items()}
