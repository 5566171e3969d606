"""Pieces of the sentences in messages and notes."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 5) -> str:
    shown = ", ".join(f"{name!r:.40}" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def in_words(names: list[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def pair_name(user: str, item: str) -> str:
    return f"user '{user}' and item '{item}'"


def suggestion(wrong: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `wrong`, or else all of them."""
    names = list(valid)
    by_lower = {name.lower(): name for name in names}
    nearest = get_close_matches(str(wrong).lower(), by_lower, n=1)
    return (
        f"Did you mean '{by_lower[nearest[0]]}'?"
        if nearest
        else f"Choose from: {', '.join(names)}."
    )
