"""Putting ratings in order, with each pair of user and item once."""

from dataclasses import replace

import numpy as np

from recbench.core.arrays import Floats, Offsets
from recbench.core.errors import InputError
from recbench.core.phrases import counted, pair_name
from recbench.data.entries import Entries
from recbench.data.interactions import Origin
from recbench.data.pairs import Pairs, pair_keys
from recbench.data.spec import Duplicates


def merge_duplicates(
    pairs: Pairs, entries: Entries, rule: Duplicates | None, origin: Origin
) -> tuple[Pairs, Floats, Origin]:
    """Sort the entries' pairs and values, and settle each repeated pair by `rule`."""
    keys = pair_keys(pairs.users, pairs.items)
    if (keys[1:] > keys[:-1]).all():
        return pairs, entries.values, origin
    order = np.argsort(keys)
    keys.sort()
    repeats = np.append(False, keys[1:] == keys[:-1])
    del keys
    if not repeats.any():
        return pairs.take(order), entries.values[order], origin

    involved = repeats | np.append(repeats[1:], False)
    rows, groups = order[involved], np.cumsum(~repeats[involved]) - 1
    if rule == "error":
        one, other = np.sort(rows[groups == 0])[:2]
        pair = pair_name(entries.users.text(one), entries.items.text(one))
        raise InputError(
            f"{entries.place(other)}: {pair} are also at {entries.place(one)}.\n"
            "Remove one, or set `duplicates` to last, first or mean."
        )
    timed = pairs.times is not None
    rule = rule or ("last" if timed else "mean")
    when = rows.astype(np.float64) if pairs.times is None else pairs.times[rows]
    distinct, settled = order[~repeats], involved[~repeats]
    merged, values = pairs.take(distinct), entries.values[distinct]
    values[settled], latest = _settle(groups, entries.values[rows], when, rule)
    if merged.times is not None:
        merged.times[settled] = latest

    count = len(pairs) - len(merged)
    kept = {"last": "latest", "first": "earliest"}.get(rule, rule) if timed else rule
    note = f"Merged {counted(count, 'repeated rating')}, keeping each pair's {kept}."
    return merged, values, replace(origin.noting(note), duplicates=count)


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
