"""From entries as they were given to interactions: the checks that every source goes through."""

import re
from itertools import compress

import numpy as np

from recbench.core.arrays import Floats, Indices, Mask, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.data.assembly.duplicates import merge_duplicates
from recbench.data.ids import Ids
from recbench.data.interactions import Interactions, Origin
from recbench.data.pairs import Pairs, take
from recbench.data.reading.cells import Coded, number
from recbench.data.reading.entries import Entries, filled_rows
from recbench.data.spec import DatasetSpec
from recbench.kernels import loops

TOO_FEW_TO_JUDGE = 10
_REFORMATTED = re.compile(r"(?m)^([0-9]+\.0+|[0-9]{1,3}([,.\xa0 ][0-9]{3})+|[0-9.]+E\+[0-9]+)$")


def assemble(entries: Entries, spec: DatasetSpec) -> Interactions:
    """Check, index and sort the entries, of which only the rated ones remain afterwards."""
    filled = filled_rows(entries.users, entries.items, entries.place, ~np.isnan(entries.values))
    rated = ~np.isnan(entries.values)
    notes = list(entries.notes)
    if empty := np.count_nonzero(filled & ~rated):
        notes.append(f"Skipped {counted(int(empty), 'row')} with no rating.")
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


def check_varied(entries: Entries) -> None:
    """Refuse assembled entries that all have one value."""
    if np.ptp(entries.values) == 0:
        raise InputError(
            f"{entries.name}: every rating is {entries.values[0]:g}. This is implicit "
            "feedback, with nothing to predict.\nrecbench needs ratings that differ; "
            "if another column has them, name it in `columns`."
        )


def check_no_placeholder(entries: Entries, spec: DatasetSpec) -> None:
    """Refuse to guess whether a value that often stands for "not rated" is a rating."""
    values = entries.values[np.isfinite(entries.values)]
    if spec.scale or spec.missing is not None or len(values) < TOO_FEW_TO_JUDGE:
        return
    low, high = values.min(), values.max()
    if low == 0 < high and _is_commonest(values, 0):
        suspect, reason = low, "both the lowest and the commonest value"
    elif low == -1 and high > 2 and values[values != low].min() >= 0:
        suspect, reason = low, "the only negative value"
    elif high == 99 and low < high and values[values != high].max() <= 20:
        suspect, reason = high, "far above all other values"
    else:
        return
    raise InputError(
        f'{entries.name}: {suspect:g} is {reason}, so it may mean "not rated".\n'
        f"If it does, set `missing: {suspect:g}` (--missing={suspect:g}). If it is a rating, "
        f"set `scale: [{low:g}, {high:g}]` (--scale={low:g},{high:g})."
    )


def _is_commonest(values: Floats, value: float) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    return bool(counts[distinct == value][0] > counts[distinct != value].max())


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
