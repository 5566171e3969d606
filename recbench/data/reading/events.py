"""A column that tells kinds of events, such as view, cart and purchase."""

import re

from recbench.core.arrays import first
from recbench.data.entries import Place
from recbench.data.ids import Coded
from recbench.data.reading.columns import plain
from recbench.data.reading.questions import DoubtError

_NAME = re.compile(r"(event|action|behaviou?r|interaction|activity|status)(type|name)?|type")
_INTEREST = re.compile(
    r"(page|product|item|detail)?(view|click|visit|pv)(s|ed)?|(add(ed)?(to)?)?(cart|basket|wishlist)"
    r"|(purchase|order|transaction|checkout|play|listen|watch|like|save|share|download)(s|d|ed)?"
    r"|buy|bought|read|fav|favou?rite|bookmark|completed?|delivered|shipped|paid|"
)


def names_events(name: str) -> bool:
    return bool(_NAME.fullmatch(plain(name)))


def check_events(events: Coded, name: str, place: Place) -> None:
    """All rows count alike, which would be wrong for a dislike, a refund or a mere impression."""
    if (row := first(events.where(lambda kind: not _INTEREST.fullmatch(plain(kind))))) is not None:
        raise DoubtError(
            f"{place(row)}: the {name:.40} {events.text(row)!r:.40} may not show interest in the "
            "item.\nRemove the rows that do not. If every row counts as implicit feedback, set "
            "`feedback`.",
            {"feedback": "implicit"},
        )
