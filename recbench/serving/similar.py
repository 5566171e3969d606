"""The users, or the items, that are nearest to some of them."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.recommender import By, Nearness, Recommender, Side, own_nearness
from recbench.contract.top_n import NO_ITEM, TopN, best_unseen, pattern
from recbench.core.arrays import Indices, Mask, offsets
from recbench.core.errors import InputError
from recbench.core.phrases import suggestion
from recbench.core.table import Table
from recbench.core.threads import serial_blas
from recbench.serving.lists import batches, most_liked, require_length
from recbench.serving.lookup import known_indices, served_users, titles

FEWEST_RATINGS, FEWEST_LIKES = 20, 5
"""With fewer, a user or item is near others mostly by chance. A like tells more than a rating."""


def nearest(
    model: Recommender, side: Side, wanted: ArrayLike | None, n: int, by: By, allowed: Mask | None
) -> Iterator[Table]:
    require_length(n)
    if by not in (measures := get_args(By.__value__)):
        raise InputError(f"by: there is no measure '{by}'. {suggestion(by, measures)}")
    data = served_users(model) if side == "user" else model.train
    ids, counts, info = (getattr(data, f"{side}_{part}") for part in ("ids", "counts", "info"))
    everyone = np.arange(len(ids), dtype=np.int32)
    asked = everyone if wanted is None else known_indices(ids, side, wanted)
    with serial_blas:
        nearness = own_nearness(model, side, by)
    known = (counts > 0) & (True if allowed is None else allowed)
    well_known = known & (counts >= (FEWEST_RATINGS if model.needs_ratings else FEWEST_LIKES))
    for batch in batches(len(asked), min(n, len(ids))):
        sources = asked[batch]
        best = nearest_among(nearness, sources, n, well_known)
        if (short := best.items[0, :, -1] == NO_ITEM).any():
            best.replace(short, nearest_among(nearness, sources[short], n, known))
        if side == "item":
            _complete(best, model, nearness, sources, known)
        shown = best.items[0] != NO_ITEM
        others, sign = best.items[0][shown], -1 if nearness.measure == "distance" else 1
        columns = {
            "of": data.ids_as_given(side)[sources.repeat(shown.sum(axis=1))],
            "rank": shown.cumsum(axis=1)[shown],
            side: data.ids_as_given(side)[others],
            nearness.measure: sign * best.scores[0][shown],
        }
        yield Table(columns | titles(info, others))


def nearest_among(nearness: Nearness, sources: Indices, n: int, among: Mask) -> TopN:
    """Ties go to the lower index."""
    ranks = np.arange(len(among), dtype=np.int32)
    with serial_blas:
        best = best_unseen(nearness.scorer, 1, _selves(len(among)), sources, n, ranks, among)
    best.items[best.scores <= nearness.floor] = NO_ITEM
    return best


def _complete(
    best: TopN, model: Recommender, nearness: Nearness, sources: Indices, among: Mask
) -> None:
    """Fill lists with the most liked items: empty ones, or all if the rest is known to score 0."""
    items, scores, length = best.items[0], best.scores[0], best.items.shape[2]
    rows = np.flatnonzero(items[:, -1 if nearness.floor == 0 else 0] == NO_ITEM)
    if not len(rows):
        return
    taken = np.column_stack([sources[rows], items[rows]])
    counts = np.count_nonzero(taken != NO_ITEM, axis=1)
    hidden = pattern(offsets(counts), taken[taken != NO_ITEM], len(among))
    liked = most_liked(model, hidden, np.arange(len(rows), dtype=np.int32), length, among).items[0]
    row, place = np.nonzero(items[rows] == NO_ITEM)
    items[rows[row], place] = liked[row, place - (counts[row] - 1)]
    scores[rows[row], place] = 0 if nearness.measure == "similarity" else np.nan


def _selves(count: int) -> SparseMatrix:
    return SparseMatrix.identity(np.arange(count, dtype=np.int32), count)
