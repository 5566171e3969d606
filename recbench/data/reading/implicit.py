"""Telling a table of implicit feedback from one of ratings, and finding its columns."""

import re
from collections.abc import Sequence

from recbench.core.phrases import listed
from recbench.data.entries import Place
from recbench.data.ids import Coded
from recbench.data.reading.cells import SWITCHES, is_blank, is_number, number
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
from recbench.data.reading.questions import DoubtError
from recbench.data.spec import DatasetSpec

IMPLICIT = {"feedback": "implicit"}
MOST_LEVELS = 10
_DATE = re.compile(r"([0-9]{1,4}|[A-Za-z]{3,9})([-/., ]+\w{1,9})[-/., ]+[0-9]{2}.*")
_WHEN = re.compile(r".*(date|timestamp|(event|order|purchase|click|visit|checkin)time|ed(at|on))")
_EVENT = re.compile(r"(event|action|behaviou?r|interaction|activity|status)(type|name)?|type")
_INTEREST = re.compile(
    r"(page|product|item|detail)?(view|click|visit|pv)(s|ed)?|(add(ed)?(to)?)?(cart|basket|wishlist)"
    r"|(purchase|order|transaction|checkout|play|listen|watch|like|save|share|download)(s|d|ed)?"
    r"|buy|bought|read|fav|favou?rite|bookmark|completed?|delivered|shipped|paid|"
)


def find_columns(
    rows: list[list[str]], spec: DatasetSpec, where: str, needed: Sequence[str]
) -> Roles:
    """`find_roles`, but a rating is not needed where nothing could be one."""
    header, chosen = rows[0], spec.chosen
    if spec.kind == "explicit" or "rating" not in needed:
        return find_roles(rows, chosen, where, needed)
    if "rating" in chosen or candidates(header, "rating"):
        roles = find_roles(rows, chosen, where, needed)
        return named(header, chosen | _pinned(roles), where, ["weight"] if spec.kind else [])
    roles = named(header, chosen, where, ["user", "item", "weight", "time"])
    lacking = _lacking_ids(rows, roles, where, needed)
    spare = [n for n in used_columns(rows) if n not in roles.values()]
    spare = sorted(spare, key=lambda n: not _may_be_anything(header[n]))[len(lacking) :]
    times = [n for n in spare if _holds_times(rows, n, spec)]
    if len(times) == 1 and not {"time"} & {*chosen, *roles}:
        roles["time"] = times[0]
    doubtful = [n for n in spare if n not in times and _may_be_ratings(rows, n, roles, spec)]
    if doubtful and "weight" not in roles and (not spec.kind or lacking or len(doubtful) == 1):
        try:
            return _by_place(rows, spec, where, needed)
        except DoubtError:
            if lacking:
                raise
    if doubtful and (not spec.kind or spec.min_rating is not None or "weight" not in roles):
        _ask_about(doubtful[0], header, roles, spec, where)
    return find_roles(rows, _pinned(roles), where, lacking or ["item"])


def event_columns(header: list[str]) -> list[int]:
    return [n for n, name in enumerate(header) if _EVENT.fullmatch(plain(name))]


def check_events(events: Coded, name: str, place: Place) -> None:
    """All rows count alike, which would be wrong for a dislike, a refund or a mere impression."""
    if odd := sorted(kind for kind in events.labels if not _INTEREST.fullmatch(plain(kind))):
        raise DoubtError(
            f"{place(int(events.where(odd.__contains__).argmax()))}: rows whose {name!r:.40} is "
            f"{listed(odd)} may not show interest in the item.\nRemove those that do not. If every "
            "row counts as implicit feedback, set `feedback`.",
            IMPLICIT,
        )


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


def _by_place(rows: list[list[str]], spec: DatasetSpec, where: str, needed: Sequence[str]) -> Roles:
    """The third column has ratings, or else weights if the user says that there are none."""
    roles = find_roles(rows, spec.chosen, where, needed)
    if not spec.kind or spec.min_rating is not None:
        return roles
    weight = {} if "weight" in spec.chosen else {"weight": roles["rating"]}
    return {role: n for role, n in (roles | weight).items() if role != "rating"}


def _ask_about(column: int, header: list[str], roles: Roles, spec: DatasetSpec, where: str) -> None:
    if "weight" in spec.chosen and spec.min_rating is None:
        return
    name = repr(header[column]) if header[column] else f"column {column + 1}"
    unweighted = {role: n for role, n in roles.items() if role != "weight"}
    ignored = answer(roles) if "weight" in roles else {"columns": "weight=none"}
    raise DoubtError(
        f"{where}: found no rating column, but {name:.40} may hold ratings, or the weights of "
        f"implicit feedback, or neither.\n{HOW_TO_SAY}",
        answer(unweighted | {"rating": column}),
        answer(unweighted | {"weight": column}),
        ignored | IMPLICIT,
    )


def _may_be_anything(name: str) -> bool:
    """Whether a name leaves open what its column holds."""
    is_id = re.search(r"(?i:[\W_](id|no|code))$|[a-z](I[dD]|No|Code)$|[a-z]{4}id$", name)
    is_other = is_id or _EVENT.fullmatch(plain(name)) or _WHEN.fullmatch(plain(name))
    return plain(name) in ("review", "rank") or not name or (is_unknown(name) and not is_other)


def _may_be_ratings(rows: list[list[str]], n: int, roles: Roles, spec: DatasetSpec) -> bool:
    """Numbers may be ratings. So may a few words, such as good and bad, if no key says no."""
    cells = {row[n].lower() for row in rows[1:] if not is_blank(row[n])}
    if not _may_be_anything(rows[0][n]) or (not cells and not rows[0][n]):
        return False
    if any(map(is_number, cells)) or (cells and cells <= SWITCHES.keys()):
        return True
    return not spec.kind and "weight" not in roles and len(cells) <= MOST_LEVELS


def _holds_times(rows: list[list[str]], n: int, spec: DatasetSpec) -> bool:
    """Dates do. So do recent seconds or milliseconds, unless they have some other name."""
    name, cells = rows[0][n], [row[n] for row in rows[1:] if not is_blank(row[n])]
    is_named = bool(_WHEN.fullmatch(plain(name))) and "birth" not in plain(name)
    if not cells or not (is_named or _may_be_anything(name)):
        return False
    if all(_DATE.fullmatch(cell) and not is_number(cell) for cell in cells):
        return True
    are_recent = all(
        5e8 < value < 3e9 or 5e11 < value < 3e12 or 1.9e7 < value < 2.1e7
        for value in map(number, cells)
    )
    return are_recent and bool(is_named or not name or spec.kind)


def _pinned(roles: Roles) -> Chosen:
    return {role: column + 1 for role, column in roles.items()}
