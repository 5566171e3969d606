"""Which column holds the users, the items, the ratings and the times."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TypeAlias

from recbench.core.errors import InputError
from recbench.core.phrases import listed, suggestion
from recbench.data.reading.cells import tidy
from recbench.data.spec import Columns

Roles: TypeAlias = dict[str, int]

RATED = ("user", "item", "rating")
HOW_TO_NAME = (
    "Say where things are with `columns` (--columns user=1,item=2,rating=3), by name or number.\n"
    "For a matrix of ratings, set `layout` (--layout users-by-items, or items-by-users)."
)

_USER = "(user|customer|cust|reviewer|member|client|person|rater|visitor|profile|usuario)"
_ITEM = (
    "(item|movie|film|product|book|song|track|artist|album|joke|game|anime|show|business|place"
    "|restaurant|hotel|recipe|beer|wine|app|article|course|video|pelicula|producto)"
)
_ID = "(id|ids|idx|index|no|nr|num|number|key|code)"
# For each role, the usual names from the surest to the least sure.
_NAMES = {
    "user": ["user(id)?", f"{_USER}{_ID}|id{_USER}|uid", f"{_USER}s?", f"{_USER}name|author(id)?"],
    "item": [
        "item(id)?",
        f"{_ITEM}{_ID}|id{_ITEM}|iid|asin|isbn|sku",
        f"{_ITEM}s?|parentasin|isbn1[03]",
        f"{_ITEM}(name|title)|title",
    ],
    "rating": [
        "ratings?",
        f"({_USER}|{_ITEM}|my|your|star|review|overall)(rating|score)|rating(value|score)",
        "score|stars?|overall|rate|grade|vote|valoracion|puntuacion|calificacion|nota",
    ],
    "time": [
        "(unix|epoch)?(timestamp|datetime)(ms|utc)?|unix(review)?time|epoch|ts",
        "(rating|review)(timestamp|date|time)|(date|time)rated|rated(at|on)?",
        "date|fecha",
        "time|created(at|on)?",
    ],
}
_PATTERNS = {role: list(map(re.compile, names)) for role, names in _NAMES.items()}


def plain(name: str) -> str:
    """A column's name without case, spaces, accents, a unit or a type such as `:token`."""
    bare = re.sub(r":\w+$|[(\[].*[)\]]$", "", name.strip()) or name
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare).casefold())


def candidates(header: Sequence[str], role: str) -> list[list[int]]:
    """The columns whose names are usual for `role`, in groups from the surest on."""
    names = list(map(plain, header))
    groups = ([n for n, name in enumerate(names) if p.fullmatch(name)] for p in _PATTERNS[role])
    return [group for group in groups if group]


def given_columns(columns: Columns | None) -> dict[str, int | str]:
    return columns.model_dump(exclude_none=True) if columns else {}


def is_header(row: Sequence[str], columns: Columns | None = None) -> bool:
    """Whether at least two cells name different roles."""
    given = given_columns(columns)
    named = {plain(name) for name in given.values() if isinstance(name, str)}
    usual = [groups[0][0] for role in _NAMES if (groups := candidates(row, role))]
    return len({*usual, *(n for n, cell in enumerate(row) if cell and plain(cell) in named)}) >= 2


def chosen_columns(header: Sequence[str], width: int, columns: Columns | None, where: str) -> Roles:
    """The columns that the user chose. `header` is empty if the file has none."""
    roles = {}
    for role, column in given_columns(columns).items():
        if isinstance(column, int):
            if column > width:
                raise InputError(f"{where}: `columns.{role}` is {column}, but there are {width}.")
            roles[role] = column - 1
        elif not (role == "time" and plain(column) == "none"):
            roles[role] = _by_name(header, column, f"{where}: `columns.{role}`")
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{where}: `columns` gives one column two roles.")
    return roles


def named_columns(
    header: Sequence[str], columns: Columns | None, where: str, needed: Sequence[str] = RATED
) -> Roles:
    """Each role's column: as chosen, or else by its usual name."""
    roles = chosen_columns(header, len(header), columns, where)
    sought = (*RATED, "time") if "rating" in needed else needed
    for role in (role for role in sought if role not in given_columns(columns)):
        groups = ([n for n in g if n not in roles.values()] for g in candidates(header, role))
        best = next(filter(None, groups), [])
        if len(best) > 1:
            raise InputError(
                f"{where}: the {role} column may be any of {listed([header[n] for n in best])}.\n"
                f"Choose one with `columns` (--columns {role}={best[0] + 1})."
            )
        if best:
            roles[role] = best[0]

    usual = {n for role in _NAMES for group in candidates(header, role) for n in group}
    spare = [n for n, name in enumerate(header) if name and n not in {*usual, *roles.values()}]
    lacking = [role for role in needed if role not in roles]
    if not lacking and "user" not in roles and spare and spare[0] < roles["item"]:
        lacking = ["user"]  # An unknown column before the items may well hold several users.
    elif len(lacking) == len(spare) == 1:
        roles[lacking.pop()] = spare[0]
    if lacking:
        raise InputError(
            f"{where}: found no {' or '.join(lacking)} column among {listed(list(header), 12)}.\n"
            + HOW_TO_NAME
        )
    return roles


def _by_name(header: Sequence[str], name: str, setting: str) -> int:
    for spelling in (tidy, plain):
        found = [n for n, cell in enumerate(header) if spelling(cell) == spelling(name)]
        if len(found) == 1:
            return found[0]
    advice = suggestion(name, header) if header and not found else "Give its number instead."
    raise InputError(
        f"{setting}: {'several columns are' if found else 'no column is'} named '{name}'. {advice}"
    )
