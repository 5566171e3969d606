"""The checks that the entries of every source go through."""

import numpy as np

from recbench.core.arrays import Mask, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.data.entries import Entries
from recbench.data.reading.cells import number
from recbench.data.spec import DatasetSpec


def screen(entries: Entries, spec: DatasetSpec) -> None:
    """Refuse wrong entries, and drop and count those that say nothing."""
    noun = "interaction" if entries.ratings is None else "rating"
    usable = _complete(entries)
    if spec.missing is not None and entries.values is not None:
        marked = entries.values == number(str(spec.missing))
        _skip(entries, usable, marked, "value", "marked as not rated")
    if entries.weights is not None:
        # A return is not set off against its purchase, which may lie before a cut in time.
        _skip(entries, usable, entries.weights <= 0, "weight", "of 0 or less")
    if not usable.any():
        raise InputError(" ".join([f"{entries.name} holds no {noun}s.", *entries.notes[1:]]))
    _check_numbers(entries, usable, spec, noun)
    entries.keep(usable)


def _skip(entries: Entries, usable: Mask, which: Mask, noun: str, cause: str) -> None:
    if count := int(np.count_nonzero(usable & which)):
        entries.note(f"Skipped {counted(count, noun)} {cause}.")
        usable &= ~which


def _complete(entries: Entries) -> Mask:
    """Which entries have all their cells. The others are counted, unless they are empty."""
    no_user, no_item = entries.users.where("".__eq__), entries.items.where("".__eq__)
    no_value = no_item if entries.values is None else np.isnan(entries.values)
    anonymous, usable = no_user & ~(no_item & no_value), ~(no_user | no_item)
    # Under the one user of a file with no such column, a row may be empty all the same.
    nameless = no_item & ~no_user & ~(no_value & (len(entries.users.labels) == 1))
    if (entry := first(nameless)) is not None:
        raise InputError(
            f"{entries.place(entry)}: there is no item id. Add it or remove the row.\n"
            "For a matrix, set `layout` to users-by-items or items-by-users. For a user and their "
            "items on each line, set it to adjacency."
        )
    if count := int(np.count_nonzero(anonymous)):
        named = entries.users.codes[usable & ~no_value]
        if count > len(named) > 1 and len(np.unique(named)) == len(named):
            raise InputError(
                f"{entries.place(int(anonymous.argmax()))}: there is no user id, and each user is "
                "named only once, as in merged cells.\nGive every row its user."
            )
        entries.note(f"Skipped {counted(count, 'row')} with no user id.")
    for role, values in (("rating", entries.ratings), ("weight", entries.weights)):
        if values is not None:
            _skip(entries, usable, np.isnan(values), "row", f"with no {role}")
    return usable


def _check_numbers(entries: Entries, usable: Mask, spec: DatasetSpec, noun: str) -> None:
    ratings, place = entries.ratings, entries.place
    for role, values in (("rating", ratings), ("weight", entries.weights)):
        if values is not None and (at := first(np.isinf(values))) is not None:
            raise InputError(f"{place(at)}: the {role} '{values[at]}' is not a finite number.")
    if spec.scale and ratings is not None:
        low, high = spec.scale
        if (at := first(usable & ((ratings < low) | (ratings > high)))) is not None:
            raise InputError(
                f"{place(at)}: the rating {ratings[at]:g} is outside the scale, {low:g} to "
                f'{high:g}.\nCorrect it or the `scale`. If it means "not rated", set `missing`.'
            )
    if entries.times is None:
        return
    if (at := first(usable & ~np.isfinite(entries.times))) is not None:
        raise InputError(
            f"{place(at)}: this {noun} has no time, though others do.\n"
            "Add it, or ignore all times with `columns: {time: none}` (--columns time=none)."
        )
