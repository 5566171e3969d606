"""Which column holds the users, the items, the ratings and the times, by the columns' names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TypeAlias

from recbench.core.errors import InputError
from recbench.core.phrases import listed, suggestion
from recbench.data.reading.questions import DoubtError

Roles: TypeAlias = dict[str, int]
Chosen: TypeAlias = dict[str, int | str]
"""The `columns` that the user gave."""

RATED = ("user", "item", "rating")
USUAL_ORDER = (*RATED, "time")
IMPLICIT = "Clicks, plays and purchases are implicit feedback, which recbench does not read."

_USER = "(user|customer|cust|reviewer|member|client|person|rater|visitor|profile|usuario)"
_ITEM = (
    "(item|movie|film|product|book|song|track|artist|album|joke|game|anime|show|business|place"
    "|restaurant|hotel|recipe|beer|wine|app|article|course|video|pelicula|producto)"
)
_ID = "(id|ids|idx|index|no|nr|num|number|key|code)"
# For each role, the usual names from the surest to the least sure.
_NAMES = {
    "user": ["user(id)?", f"{_USER}{_ID}|id{_USER}|uid", f"{_USER}s?", f"{_USER}name"],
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
# Names that say that a column is something else, wherever it stands.
_OTHER = re.compile(
    f"{_ID}?|unnamed.*|(row|session|order|transaction|event|review|rating){_ID}?|author|.*(year"
    "|month|day|date|time|genre|category|tag|type|director|actor|publisher|brand|country|city"
    f"|language|price|rank|position|gender|weight|count|play|listen|click|view|hour|minute|second"
    f"|quantity|qty|amount|duration|purchase|visit|frequency)(s|ed)?{_ID}?|age|sex"
)


def plain(name: str) -> str:
    """A column's name without case, spaces, accents, a unit or a type such as `:token`."""
    bare = re.sub(r":\w+$|[(\[].*[)\]]$", "", name.strip()[:200]) or name
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare).casefold())


def candidates(header: Sequence[str], role: str) -> list[list[int]]:
    """The columns whose names are usual for `role`, in groups from the surest on."""
    names = list(map(plain, header))
    groups = ([n for n, name in enumerate(names) if re.fullmatch(p, name)] for p in _NAMES[role])
    return [group for group in groups if group]


def names_ids(name: str) -> bool:
    return plain(name) in ("id", "name") or any(candidates([name], role) for role in RATED[:2])


def is_header(row: Sequence[str], chosen: Chosen) -> bool:
    """Whether at least two cells name different roles."""
    named = {plain(name) for name in chosen.values() if isinstance(name, str)}
    usual = [groups[0][0] for role in _NAMES if (groups := candidates(row, role))]
    return len({*usual, *(n for n, cell in enumerate(row) if cell and plain(cell) in named)}) >= 2


def chosen_roles(header: Sequence[str], chosen: Chosen, where: str) -> Roles:
    roles = {}
    for role, column in chosen.items():
        if isinstance(column, int):
            if column > len(header):
                raise InputError(
                    f"{where}: `columns.{role}` is {column}, but there are {len(header)}."
                )
            roles[role] = column - 1
        elif (role, plain(column)) != ("time", "none"):
            alike = [n for n, name in enumerate(header) if plain(name) == plain(column)]
            if len(found := [n for n in alike if header[n] == column] or alike) != 1:
                advice = "Give its number instead." if found else suggestion(column, header)
                raise InputError(f"{where}: no single column is named '{column}'. {advice}")
            roles[role] = found[0]
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{where}: `columns` gives one column two roles.")
    return roles


def named_roles(header: Sequence[str], chosen: Chosen, where: str, needed: Sequence[str]) -> Roles:
    """Each role's column: as chosen, by its usual name, or by its place among the usual ones."""
    roles = chosen_roles(header, chosen, where)
    for role in (r for r in (USUAL_ORDER if "rating" in needed else needed) if r not in chosen):
        groups = ([n for n in g if n not in roles.values()] for g in candidates(header, role))
        if len(best := next(filter(None, groups), [])) > 1:
            problem = f"the {role} column may be any of {listed([header[n] for n in best])}."
            raise DoubtError(f"{where}: {problem}", *(_answer(roles | {role: n}) for n in best))
        if best:
            roles[role] = best[0]

    used = [n for n, name in enumerate(header) if name]
    spare = [n for n in used if n not in roles.values() and _is_unknown(header[n])]
    lacking = [role for role in needed if role not in roles]
    placed = roles | dict(zip(lacking, spare, strict=False))
    if not lacking and "user" not in roles and spare and spare[0] < roles["item"]:
        lacking = ["user"]  # An unknown column before the items may well hold several users.
    elif not lacking or (len(lacking) == len(spare) == 1 and _fit(placed, header, lacking)):
        return placed
    problem = f"{where}: found no {' or '.join(lacking)} column among {listed([*header], 12)}."
    raise doubt(
        f"{problem}\n{IMPLICIT}" if lacking == ["rating"] else problem, roles, lacking, used
    )


def doubt(problem: str, roles: Roles, lacking: Sequence[str], used: list[int]) -> InputError:
    """The question for columns. For the lacking roles it proposes the free ones, in order."""
    if len(free := [n for n in used if n not in roles.values()]) < len(lacking):
        return InputError(problem)
    return DoubtError(
        f"{problem}\nSay which is which with `columns`, by name or number. For a matrix, set "
        '`layout` to users-by-items or items-by-users, and any "not rated" value as `missing`.',
        _answer(roles | dict(zip(lacking, free, strict=False))),
    )


def _is_unknown(name: str) -> bool:
    return not _OTHER.fullmatch(plain(name)) and not any(candidates([name], r) for r in _NAMES)


def _fit(roles: Roles, header: Sequence[str], lacking: list[str]) -> bool:
    """Whether these are all the columns, in the usual order, with no id for a rating."""
    is_id = lacking == ["rating"] and plain(header[roles["rating"]]).endswith("id")
    in_order = [roles[role] for role in USUAL_ORDER if role in roles]
    return not is_id and in_order == [n for n, name in enumerate(header) if name]


def _answer(roles: Roles) -> dict[str, str]:
    return {"columns": ",".join(f"{r}={roles[r] + 1}" for r in USUAL_ORDER if r in roles)}
