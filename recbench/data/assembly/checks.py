"""From entries as they were given to interactions: the checks that every source goes through."""

import re
from itertools import compress

import numpy as np

from recbench.core.arrays import Indices, Mask, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.data.assembly.duplicates import merge_duplicates
from recbench.data.entries import Entries
from recbench.data.ids import Coded, Ids
from recbench.data.interactions import Interactions, Origin
from recbench.data.pairs import Pairs, take
from recbench.data.reading.cells import number
from recbench.data.spec import DatasetSpec
from recbench.kernels import loops

_REFORMATTED = re.compile(r"(?m)^([0-9]+\.0+|[0-9]{1,3}([,.\xa0 ][0-9]{3})+|[0-9.]+E\+[0-9]+)$")


def assemble(entries: Entries, spec: DatasetSpec) -> Interactions:
    """Check, index and sort the entries, of which only the rated ones remain afterwards."""
    notes = list(entries.notes)
    rated = _rated(entries, notes)
    if spec.missing is not None:
        marked = entries.values == number(str(spec.missing))
        rated &= ~marked
        if count := np.count_nonzero(marked):
            notes.append(f"Skipped {counted(int(count), 'value')} marked as not rated.")
    if not rated.any():
        raise InputError(f"{entries.name} holds no ratings.")
    _check_values(entries, rated, spec.scale)
    if not rated.all():
        _keep(entries, rated)

    user_ids, users = _indexed(entries.users)
    item_ids, items = _indexed(entries.items)
    for role, ids in (("user", user_ids), ("item", item_ids)):
        if odd := _REFORMATTED.search("\n".join(ids.labels)):
            notes.append(f"The {role} id '{odd[0]}' looks like a reformatted number. Ids are text.")
    origin = Origin(entries.name, notes=tuple(notes))
    pairs = Pairs(users, items, entries.times)
    pairs, values, origin = merge_duplicates(pairs, entries, spec.duplicates, origin)
    return Interactions(
        pairs.users, pairs.items, user_ids, item_ids, values, pairs.times, origin=origin
    )


def _rated(entries: Entries, notes: list[str]) -> Mask:
    """Which entries have a user and a rating. The others are counted, unless they are empty."""
    no_user, no_item = entries.users.where("".__eq__), entries.items.where("".__eq__)
    no_value = np.isnan(entries.values)
    anonymous, rated = no_user & ~(no_item & no_value), ~(no_user | no_value)
    # Under the one user of a file with no such column, a row may be empty all the same.
    nameless = no_item & ~no_user & ~(no_value & (len(entries.users.labels) == 1))
    if (entry := first(nameless)) is not None:
        raise InputError(
            f"{entries.place(entry)}: there is no item id. Add it or remove the row.\n"
            "If this is a matrix of ratings, set `layout` to users-by-items or items-by-users."
        )
    if count := int(np.count_nonzero(anonymous)):
        named = entries.users.codes[rated]
        if count > len(named) > 1 and len(np.unique(named)) == len(named):
            raise InputError(
                f"{entries.place(int(anonymous.argmax()))}: there is no user id, and each user is "
                "named only once, as in merged cells.\nGive every row its user."
            )
        notes.append(f"Skipped {counted(count, 'row')} with no user id.")
    if count := int(np.count_nonzero(no_value & ~(no_user | no_item))):
        notes.append(f"Skipped {counted(count, 'row')} with no rating.")
    return rated


def _check_values(entries: Entries, rated: Mask, scale: tuple[float, float] | None) -> None:
    values, place = entries.values, entries.place
    if (entry := first(np.isinf(values))) is not None:
        raise InputError(f"{place(entry)}: the rating '{values[entry]}' is not a finite number.")
    if scale and (entry := first(rated & ((values < scale[0]) | (values > scale[1])))) is not None:
        raise InputError(
            f"{place(entry)}: the rating {values[entry]:g} is outside the scale, {scale[0]:g} to "
            f'{scale[1]:g}.\nCorrect it or the `scale`. If it means "not rated", set `missing`.'
        )
    if entries.times is None:
        return
    if (entry := first(rated & ~np.isfinite(entries.times))) is not None:
        raise InputError(
            f"{place(entry)}: this rating has no time, though others do.\n"
            "Add it, or ignore all times with `columns: {time: none}` (--columns time=none)."
        )


def _keep(entries: Entries, keep: Mask) -> None:
    place = entries.place
    entries.place = lambda entry: place(int(np.flatnonzero(keep)[entry]))
    entries.users = Coded(entries.users.labels, entries.users.codes[keep])
    entries.items = Coded(entries.items.labels, entries.items.codes[keep])
    entries.values = entries.values[keep]
    entries.times = take(entries.times, keep)


def _indexed(column: Coded) -> tuple[Ids, Indices]:
    """The ids that occur, and each entry's index among them."""
    counts = np.zeros(len(column.labels), dtype=np.int64)
    loops.count_groups(column.codes, counts)
    ids = Ids.of(compress(column.labels, counts.tolist()))
    if ids.labels.tolist() == column.labels:
        return ids, column.codes
    return ids, ids.find(column.labels)[column.codes]
