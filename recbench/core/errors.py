"""The errors that users see as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or id is wrong. The message names it, the cause and the remedy."""


class FitError(RuntimeError):
    """A model could not be fitted. The message gives advice."""


def suggestion(wrong: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `wrong`, or else all of them."""
    names = list(valid)
    nearest = get_close_matches(str(wrong).lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
