"""Putting entries in order, with each pair of user and item once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices
from recbench.core.errors import InputError
from recbench.core.phrases import counted, pair_name
from recbench.data.entries import Entries
from recbench.data.pairs import pair_keys, take
from recbench.data.repeats import Repeats
from recbench.data.spec import Duplicates

BLOCK = 4096


def settle(entries: Entries, rule: Duplicates | None) -> None:
    """Sort the entries, and give each repeated pair one value by `rule`."""
    if (repeated := _sort(entries, refuse_repeats=rule == "error")) is None:
        return
    rows, groups = repeated.rows, repeated.groups
    timed, noun = entries.times is not None, "row" if entries.ratings is None else "rating"
    rule = rule or ("last" if timed else "mean")
    when = rows.astype(np.float64) if entries.times is None else entries.times[rows]
    given = np.ones(len(rows)) if entries.values is None else entries.values[rows]
    values, times = _settle(groups, given, when, rule)
    entries.take(repeated.distinct)
    for column, settled in ((entries.values, values), (entries.times, times)):
        if column is not None:
            column[repeated.positions] = settled
    kept = {"last": "latest", "first": "earliest"}.get(rule, rule) if timed else rule
    _count(entries, repeated, noun, f"keeping each pair's {kept}")


def add_up(entries: Entries) -> Repeats | None:
    """Sort the entries, and give each repeated pair the sum of its weights and its first time.

    A row without a weight counts 1. With times, the rows of the repeated pairs are returned.
    """
    if (repeated := _sort(entries)) is None:
        return None
    times, amounts = take(entries.times, repeated.rows), take(entries.weights, repeated.rows)
    how = "counting each pair's" if amounts is None else "adding up their weights"
    entries.take(repeated.distinct)
    _count(entries, repeated, "row", how)
    positions, groups = repeated.positions, repeated.groups
    del repeated
    # Sums depend on their order, in which that of the rows must have no say.
    if keys := [key for key in (amounts, times) if key is not None]:
        order = _within(groups, keys)
        times, amounts = take(times, order), take(amounts, order)
        del keys, order
    if entries.weights is None or amounts is None:
        entries.weights, amounts = np.ones(len(entries)), np.ones(len(groups))
    entries.weights[positions] = np.bincount(groups, amounts)
    if entries.times is None or times is None:
        return None
    entries.times[positions] = times[np.append(True, groups[1:] != groups[:-1])]
    return Repeats(positions[groups], times, amounts)


class _Repeated(NamedTuple):
    distinct: Indices
    """A row of each pair, in order of user and item."""
    positions: Indices
    """Which of those pairs have several rows."""
    rows: Indices
    """All the rows of such pairs, pair after pair."""
    groups: Indices
    """For each of these rows, the number of its pair among such pairs."""


def _sort(entries: Entries, *, refuse_repeats: bool = False) -> _Repeated | None:
    """Sort the entries if no pair is repeated. Otherwise, say which are."""
    keys = pair_keys(entries.users.codes, entries.items.codes)
    if (keys[1:] > keys[:-1]).all():
        return None
    order = np.argsort(keys).astype(np.int32)
    keys.sort()
    repeats = np.append(False, keys[1:] == keys[:-1])
    del keys
    if not repeats.any():
        entries.take(order)
        return None
    involved = repeats | np.append(repeats[1:], False)
    rows, groups = order[involved], np.cumsum(~repeats[involved], dtype=np.int32) - 1
    if refuse_repeats:
        one, other = np.sort(rows[groups == 0])[:2]
        pair = pair_name(entries.users.text(one), entries.items.text(one))
        raise InputError(
            f"{entries.place(other)}: {pair} are also at {entries.place(one)}.\n"
            "Remove one, or set `duplicates` to last, first or mean."
        )
    positions = np.flatnonzero(involved[~repeats]).astype(np.int32)
    return _Repeated(order[~repeats], positions, rows, groups)


def _count(entries: Entries, repeated: _Repeated, noun: str, how: str) -> None:
    count = len(repeated.rows) - len(repeated.positions)
    entries.merged += count
    entries.note(f"Merged {counted(count, f'repeated {noun}')}, {how}.")


def _within(groups: Indices, keys: list[Floats]) -> Indices:
    """The order by group, then by the last key, and so on. Small sorts stay in the cache."""
    columns: list[NDArray[Any]] = [*keys, groups]
    order = np.empty_like(groups)
    cuts = [*np.unique(np.searchsorted(groups, groups[::BLOCK])).tolist(), len(groups)]
    for rows in map(slice, cuts[:-1], cuts[1:], strict=True):
        order[rows] = rows.start + np.lexsort([column[rows] for column in columns])
    return order


def _settle(groups: Indices, values: Floats, when: Floats, rule: str) -> tuple[Floats, Floats]:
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
