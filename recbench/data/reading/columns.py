"""Which column holds the users, the items, the ratings, the weights and the times."""

import re
import unicodedata
from collections.abc import Sequence

from recbench.core.errors import InputError
from recbench.core.phrases import listed, suggestion
from recbench.data.reading.cells import is_number, number
from recbench.data.reading.questions import DoubtError

type Roles = dict[str, int]
type Chosen = dict[str, int | str]

RATED = ("user", "item", "rating")
_NO_RATINGS = "Ratings were expected. Data without any is implicit feedback: see `feedback`."
HOW_TO_SAY = (
    "Say which is which with `columns`, by name or number.\nFor a matrix, set `layout` to "
    'users-by-items or items-by-users, and any "not rated" value as `missing`. For a user and '
    "their items on each line, set it to adjacency."
)

_USER = "(user|customer|cust|reviewer|member|client|person|rater|visitor|profile|usuario)"
_ITEM = (
    "(item|movie|film|product|book|song|track|artist|album|joke|game|anime|show|business|place"
    "|restaurant|hotel|recipe|beer|wine|app|article|course|video|pelicula|producto)"
)
_ID = "(id|ids|idx|index|no|nr|num|number|key|code)"
_DEED = "(play|listen|click|view|visit|purchase|order|watch|download|stream|checkin|dwell)"
_TOTAL = "(total|num|n|numberof|times|is|has)?"
# The roles in their usual order, each with its names from the surest to the least sure.
_NAMES = {
    "user": ["user(id)?", f"{_USER}{_ID}|id{_USER}|uid", f"{_USER}s?", f"{_USER}name"],
    "item": [
        "item(id)?",
        f"{_ITEM}{_ID}|id{_ITEM}|iid|asin|isbn|sku|stockcode",
        f"{_ITEM}s?|parentasin|isbn1[03]",
        f"{_ITEM}(name|title)|title",
    ],
    "rating": [
        "ratings?",
        f"({_USER}|{_ITEM}|my|your|star|review|overall)(rating|score)|rating(value|score)",
        "score|stars?|overall|rate|grade|vote|valoracion|puntuacion|calificacion|nota",
    ],
    "weight": [
        "weights?",
        f"quantity|qty|units|{_TOTAL}(count|cnt|freq|frequency|{_DEED}(s|ed|d|s?count))|click|(is|has){_DEED}",
        f"{_TOTAL}((hours|minutes|seconds|ms){_DEED}ed|{_DEED}(time|duration|hours|minutes))",
        f"{_TOTAL}(hours|minutes|seconds|duration|amount)|bought|purchase",
    ],
    "time": [
        "(unix|epoch)?(timestamp|datetime)(ms|utc)?|unix(review)?time|epoch|ts",
        "(rating|review)(timestamp|date|time)|(date|time)rated|rated(at|on)?",
        "date|fecha",
        "time|created(at|on)?",
    ],
}
_TIME = re.compile(r"[-+0-9.,\seE]+|\w{1,9}[-/., ]+\w{1,9}[-/., ]+[0-9]{2}.*")
# Names that say that a column is something else, wherever it stands.
_OTHER = re.compile(
    f"{_ID}?|unnamed.*|(row|session|order|transaction|event|review|rating){_ID}?|author|.*(year"
    "|month|day|date|time|genre|category|tag|type|director|actor|publisher|brand|country|city"
    f"|language|price|rank|position|gender|weight|count|play|listen|click|view|hour|minute|second"
    f"|quantity|qty|amount|duration|purchase|visit|frequency)(s|ed)?{_ID}?|age|sex"
)


class NoRatingsError(InputError):
    """The table has a column for each id, and none left for the ratings."""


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


def is_header(row: list[str], chosen: Chosen) -> bool:
    """Whether at least two cells name different roles, and no rating stands third."""
    if is_number("".join(row[2:3])):
        return False
    given = {plain(name) for name in chosen.values() if isinstance(name, str)}
    usual = [groups[0][0] for role in _NAMES if (groups := candidates(row, role))]
    return len({*usual, *(n for n, cell in enumerate(row) if cell and plain(cell) in given)}) >= 2


def find_roles(rows: list[list[str]], chosen: Chosen, where: str, needed: Sequence[str]) -> Roles:
    """Each role's column: as chosen, by name, or by place. The first row has the names, if any."""
    header = rows[0]
    roles = named(header, chosen, where, [*RATED, "time"] if "rating" in needed else needed)
    used = used_columns(rows)
    free = [n for n in used if n not in roles.values()]
    unknown = [n for n in free if not any(header) or is_unknown(header[n])]
    # Where the user is optional, an unknown column before the items may well hold several.
    has_users = len(used) > 2 and any(n < roles.get("item", len(header)) for n in unknown)
    lacking = [r for r in RATED if r not in roles and (r in needed or (r == "user" and has_users))]
    if not lacking:
        return roles
    problem = f"found no {' or '.join(lacking)} column among {listed(next(filter(any, rows)), 12)}"
    if lacking == ["rating"] and "user" not in needed and not unknown:
        raise NoRatingsError(f"{where}: {problem}.")
    if len(free) < len(lacking):
        advice = (
            _NO_RATINGS if used[1:] else "Set `separator`, or remove quotes around whole lines."
        )
        kind = NoRatingsError if lacking[len(free) :] == ["rating"] else InputError
        raise kind(f"{where}: {problem}, which are too few cells.\n{advice}")

    roles |= zip(lacking, sorted(free, key=lambda n: n not in unknown), strict=False)
    in_order = [roles[role] for role in _NAMES if role in roles] == used[: len(roles)]
    if any(header):
        is_id = lacking == ["rating"] and plain(header[free[0]]).endswith("id")
        if in_order and unknown == free[:1] == free and lacking[0] in needed and not is_id:
            return roles
    else:
        fourth = [row[free[-1]] for row in rows if row[free[-1]] and len(free) > len(lacking)]
        cause = _misfit(rows[1:], used, fourth if "rating" in needed else [])
        if not cause and (in_order or not fourth):
            is_time = 2 * sum(bool(_TIME.fullmatch(cell)) for cell in fourth) > len(fourth)
            return roles | {"time": free[-1]} if is_time and "time" not in chosen else roles
        problem = f"there is no header, and {cause or 'the order of the columns is unusual'}"
    raise DoubtError(f"{where}: {problem}.\n{HOW_TO_SAY}", answer(roles))


def used_columns(rows: list[list[str]]) -> list[int]:
    return [n for n, cells in enumerate(zip(*rows, strict=True)) if any(cells)]


def named(header: list[str], chosen: Chosen, where: str, sought: Sequence[str]) -> Roles:
    """The roles that were chosen, and those of `sought` that have a usual name."""
    roles = {role: find_column(at, header, where) for role, at in chosen.items() if at != "none"}
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{where}: `columns` gives one column two roles.")
    for role in (role for role in sought if role not in chosen):
        groups = ([n for n in g if n not in roles.values()] for g in candidates(header, role))
        if len(best := next(filter(None, groups), [])) > 1:
            problem = f"the {role} column may be any of {listed([header[n] for n in best])}."
            raise DoubtError(f"{where}: {problem}", *(answer(roles | {role: n}) for n in best))
        if best:
            roles[role] = best[0]
    return roles


def _misfit(rows: list[list[str]], used: list[int], fourth: list[str]) -> str:
    """What speaks against user, item, rating and time, in a table with no header."""
    first = [rows[0][n] for n in used]
    if len(used) > 4:
        return f"there are {len(used)} columns"
    if any(number(row[n]) % 1 > 0 for row in rows for n in used[:-1][:2]):
        return "the first columns have fractions, unlike ids"
    if first == list(map(str, range(len(used)))) or any(map(names_ids, first[:2])) or not first[0]:
        return "the first row may be meant as one. If it is, write names in it"
    if fourth and all(number(cell) <= (100 if len(rows) >= 20 else 5) for cell in fourth):
        return "the fourth column looks more like ratings than times"
    return ""


def find_column(column: int | str, header: list[str], where: str, key: str = "columns") -> int:
    if isinstance(column, int):
        if column > len(header):
            raise InputError(f"{where}: `{key}` has {column}, but there are {len(header)}.")
        return column - 1
    alike = [n for n, name in enumerate(header) if plain(name) == plain(column)]
    if len(found := [n for n in alike if header[n] == column] or alike) != 1:
        advice = "Give its number instead." if found else suggestion(column, header)
        raise InputError(f"{where}: no single column is named '{column}'. {advice}")
    return found[0]


def is_unknown(name: str) -> bool:
    return not _OTHER.fullmatch(plain(name)) and not any(candidates([name], r) for r in _NAMES)


def answer(roles: Roles) -> dict[str, str]:
    return {"columns": ",".join(f"{role}={roles[role] + 1}" for role in _NAMES if role in roles)}
