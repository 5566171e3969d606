"""A model's answers as tables in the user's own ids: lists, nearest ids and explanations."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Indices, Texts, slices
from recbench.core.errors import InputError
from recbench.core.table import Table
from recbench.core.threads import serial_blas
from recbench.datasets.ids import UNKNOWN, Ids
from recbench.datasets.ratings import SideInfo
from recbench.models.ranking import NO_ITEM, rank

if TYPE_CHECKING:
    from recbench.models.base import Model

ROWS_PER_BATCH = 500_000
WELL_KNOWN = 20
"""With fewer ratings than this, a user or item is near others mostly by chance."""


def recommendations(
    model: "Model", users: ArrayLike | None, n: int, min_score: float | None
) -> Iterator[Table]:
    data = model.profiles
    _require_length(n)
    everyone = np.arange(data.n_users, dtype=np.int32)
    indices = everyone if users is None else _known(data.user_ids, "user", users)
    for batch in slices(len(indices), max(1, ROWS_PER_BATCH // min(n, data.n_items))):
        best = rank(model, indices[batch], n)
        listed = best.items[0] != NO_ITEM
        if min_score is not None:
            listed &= best.scores[0] >= min_score
        rows, places = np.nonzero(listed)
        items = best.items[0][listed]
        yield Table(
            user=data.user_ids.labels[indices[batch][rows]],
            rank=places + 1,
            item=data.item_ids.labels[items],
            score=best.scores[0][listed],
            **_titles(data.item_info, items),
        )


def nearest(model: "Model", side: str, name: object, n: int) -> Table:
    _require_length(n)
    data = model.profiles if side == "user" else model.train
    ids, counts, info = {
        "user": (data.user_ids, data.user_counts, data.user_info),
        "item": (data.item_ids, data.item_counts, data.item_info),
    }[side]
    index = int(_known(ids, side, np.array([name]))[0])
    with serial_blas:
        measure, values = model.closeness(side, index)
    eligible = ~np.isnan(values) & (counts > 0)
    eligible[index] = False
    if np.count_nonzero(eligible & (counts >= WELL_KNOWN)) >= n:
        eligible &= counts >= WELL_KNOWN
    others = np.flatnonzero(eligible).astype(np.int32)
    farness = values[others] if measure == "distance" else -values[others]
    others = others[np.argsort(farness, kind="stable")[:n]]
    found = {"rank": np.arange(1, len(others) + 1), side: ids.labels[others]}
    return Table({**found, measure: values[others], **_titles(info, others)})


def explanation(model: "Model", user: object, item: object) -> Table:
    users = _known(model.profiles.user_ids, "user", np.array([user]))
    items = _known(model.train.item_ids, "item", np.array([item]))
    with serial_blas:
        score = model.estimate(users, items)
        rows = [] if np.isnan(score[0]) else model.parts(int(users[0]), int(items[0]))
    if not rows:
        fallback = model.settings.fallback
        part = "the model abstains" if fallback == "none" else f"fallback: {fallback}"
        rows = [{"part": part, "contribution": float(model.filled(score, users, items)[0])}]
    total = sum(row["contribution"] for row in rows)
    prediction = float(model.predict(np.array([user]), np.array([item]))[0])
    if abs(prediction - total) > 1e-4:
        rows.append({"part": "clipping to the scale", "contribution": prediction - total})
    rows.append({"part": "prediction", "contribution": prediction})
    return Table.of(rows, dict.fromkeys(["part", "contribution", *(k for r in rows for k in r)]))


def warn_of_unknown(side: str, ids: ArrayLike, found: Indices) -> None:
    if len(strangers := _strangers(ids, found)):
        examples = ", ".join(map(repr, list(dict.fromkeys(map(str, strangers[:100])))[:5]))
        warnings.warn(
            f"{len(strangers):,} of {len(found):,} pairs have an unknown {side}: {examples}. "
            "They get what the model can say without it, or nothing.",
            stacklevel=3,
        )


def _strangers(ids: ArrayLike, found: Indices) -> Texts:
    unknown = found == UNKNOWN
    return (
        np.atleast_1d(np.asarray(ids, dtype=object))[unknown]
        if unknown.any()
        else np.empty(0, object)
    )


def _known(ids: Ids, side: str, wanted: ArrayLike) -> Indices:
    found = ids.find(wanted)
    if not len(found):
        raise InputError(f"no {side} was given.")
    if len(strangers := _strangers(wanted, found)):
        examples = ", ".join(map(repr, ids.labels[:3]))
        advice = " To serve a new user, fold in their ratings." if side == "user" else ""
        raise InputError(
            f"unknown {side} '{strangers[0]}'. Known ids look like {examples}.{advice}"
        )
    return found


def _require_length(n: int) -> None:
    if n < 1:
        raise InputError(f"n: a list needs a length of at least 1, not {n}.")


def _titles(info: SideInfo, indices: Indices) -> Table:
    return Table() if info.titles is None else Table(title=info.titles[indices])
