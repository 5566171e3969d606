"""From screened entries to the columns of `Ratings` or of `Interactions`."""

import re
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from recbench.core.arrays import Mask
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.data.assembly.duplicates import add_up, settle
from recbench.data.entries import Entries
from recbench.data.ids import Coded, Ids
from recbench.data.origin import Origin
from recbench.data.spec import DatasetSpec
from recbench.kernels import loops

_REFORMATTED = re.compile(r"(?m)^([0-9]+\.0+|[0-9]{1,3}([,.\xa0 ][0-9]{3})+|[0-9.]+E\+[0-9]+)$")


def assemble(entries: Entries, spec: DatasetSpec) -> dict[str, Any]:
    """The arguments of the constructor, with a `scale` if `spec` says that these are ratings.

    The entries are used up: they are indexed, merged and sorted in place, which saves memory.
    """
    is_explicit, origin = spec.kind == "explicit", Origin(entries.name)
    columns: dict[str, Any] = {}
    _index(entries)
    # Where ratings matter, one of a pair's counts. Elsewhere rows are events, which add up.
    matter = is_explicit or (spec.min_rating is not None and entries.weights is None)
    if matter and entries.ratings is not None:
        settle(entries, spec.duplicates)
    if entries.ratings is not None:
        if is_explicit:
            ends = float(entries.ratings.min()), float(entries.ratings.max())
            columns["scale"] = spec.scale or ends
        if spec.min_rating is not None:
            _drop_low(entries, entries.ratings < spec.min_rating, spec.min_rating)
            # Ids that lose their last word are sorted anew, as numbers.
            if is_explicit:
                settle(entries, None)
    if not is_explicit:
        entries.ratings, unweighted = None, entries.weights is None
        if spec.duplicates:
            settle(entries, spec.duplicates)
        else:
            columns["repeats"] = add_up(entries)
        if spec.chosen.get("weight") == "none":
            entries.weights = columns["repeats"] = None
        counts_rows = unweighted and entries.weights is not None
        origin = replace(origin, min_rating=spec.min_rating, counts_rows=counts_rows)
    for role, ids in (("user", entries.users), ("item", entries.items)):
        columns |= {f"{role}s": ids.codes, f"{role}_ids": Ids(ids.labels)}
        if odd := _REFORMATTED.search("\n".join(ids.labels)):
            shape = (
                re.sub("[0-9]", "#", odd[0]) if role == "user" else odd[0]
            )  # reports name nobody
            entries.note(f"The {role} id '{shape}' looks like a reformatted number. Ids are text.")
    origin = replace(origin, duplicates=entries.merged, notes=entries.notes)
    return columns | {"values": entries.values, "times": entries.times, "origin": origin}


def _drop_low(entries: Entries, low: Mask, least: float) -> None:
    if low.all():
        raise InputError(f"{entries.name}: no rating reaches `min_rating: {least:g}`. Lower it.")
    entries.note(f"Left out {counted(int(low.sum()), 'rating')} below {least:g}.")
    entries.keep(~low)
    _index(entries)


def _index(entries: Entries) -> None:
    entries.users, entries.items = _in_order(entries.users), _in_order(entries.items)


def _in_order(column: Coded) -> Coded:
    """With just the ids that occur, in their fixed order."""
    counts = np.zeros(len(column.labels), dtype=np.int64)
    loops.count_groups(column.codes, counts)
    ids = Ids.of(compress(column.labels, counts.tolist()))
    if (labels := ids.labels.tolist()) == column.labels:
        return column
    return Coded(labels, ids.find(column.labels)[column.codes])
