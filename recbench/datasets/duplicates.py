"""Putting ratings in order, with each pair of user and item once."""

from dataclasses import replace

import numpy as np

from recbench.core.arrays import Floats, Indices, Offsets
from recbench.core.errors import InputError
from recbench.datasets.cells import Place, counted
from recbench.datasets.ratings import Ratings
from recbench.datasets.spec import Duplicates


def pair_keys(users: Indices, items: Indices) -> Offsets:
    """A number for each pair that sorts by user, then item."""
    keys = users.astype(np.int64)
    keys <<= 32
    keys += items
    return keys


def pair_name(ratings: Ratings, entry: int) -> str:
    user, item = ratings.users[entry], ratings.items[entry]
    return f"user '{ratings.user_ids.labels[user]}' and item '{ratings.item_ids.labels[item]}'"


def take(ratings: Ratings, order: Offsets) -> Ratings:
    times = None if ratings.times is None else ratings.times[order]
    users, items, values = ratings.users[order], ratings.items[order], ratings.values[order]
    return replace(ratings, users=users, items=items, values=values, times=times)


def merge_duplicates(unsorted: Ratings, rule: Duplicates | None, place: Place) -> Ratings:
    """Sort the ratings, and settle each repeated pair by `rule`."""
    keys = pair_keys(unsorted.users, unsorted.items)
    if (keys[1:] > keys[:-1]).all():
        return unsorted
    order = np.argsort(keys)
    keys.sort()
    repeats = np.append(False, keys[1:] == keys[:-1])
    del keys
    if not repeats.any():
        return take(unsorted, order)

    involved = repeats | np.append(repeats[1:], False)
    rows, groups = order[involved], np.cumsum(~repeats[involved]) - 1
    if rule == "error":
        one, other = np.sort(rows[groups == 0])[:2]
        raise InputError(
            f"{place(other)}: {pair_name(unsorted, one)} are also at {place(one)}.\n"
            "Remove one, or set `duplicates` to last, first or mean."
        )
    timed = unsorted.times is not None
    rule = rule or ("last" if timed else "mean")
    when = rows.astype(np.float64) if unsorted.times is None else unsorted.times[rows]
    merged, settled = take(unsorted, order[~repeats]), involved[~repeats]
    values, times = merged.values.copy(), None if merged.times is None else merged.times.copy()
    values[settled], latest = _settle(groups, unsorted.values[rows], when, rule)
    if times is not None:
        times[settled] = latest

    count = len(unsorted) - len(merged)
    kept = {"last": "latest", "first": "earliest"}.get(rule, rule) if timed else rule
    note = f"Merged {counted(count, 'repeated rating')}, keeping each pair's {kept}."
    origin = replace(merged.origin, duplicates=count, notes=(*merged.origin.notes, note))
    return replace(merged, values=values, times=times, origin=origin)


def _settle(groups: Offsets, values: Floats, when: Floats, rule: str) -> tuple[Floats, Floats]:
    """Each group's value and time. Ratings of one instant are averaged: row order has no say."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    times = (np.minimum if rule == "first" else np.maximum).reduceat(when, starts)
    if rule != "mean":
        chosen = when == times[groups]
        groups, values = groups[chosen], values[chosen]
    # Sums depend on their order, and may round to just beyond the values that they average.
    values = values[np.lexsort((values, groups))]
    counts = np.bincount(groups)
    ends = np.cumsum(counts)
    means = np.bincount(groups, values) / counts
    return np.clip(means, values[ends - counts], values[ends - 1]), times
