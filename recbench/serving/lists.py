"""Top-N lists as tables of ids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import Recommender
from recbench.contract.scorers import SameForEveryone
from recbench.contract.scoring import Candidates, clipped, score_pairs, top_lists
from recbench.contract.top_n import NO_ITEM, TopN, best_unseen, pattern
from recbench.core.arrays import Indices, Mask, slices
from recbench.core.errors import InputError
from recbench.core.progress import report_progress
from recbench.core.table import Table
from recbench.data.ids import UNKNOWN
from recbench.data.pairs import Pairs
from recbench.serving.lookup import known_indices, served_users, titles

ROWS_PER_BATCH = 500_000
ANONYMOUS = "anonymous"


def recommendations(
    model: Recommender, user_ids: ArrayLike | None, n: int, among: Candidates
) -> Iterator[Table]:
    require_length(n)
    history = served_users(model)
    model.will_rank()
    ids = history.user_ids
    users = (
        np.arange(len(ids), dtype=np.int32)
        if user_ids is None
        else known_indices(ids, "user", user_ids)
    )
    for batch in batches(len(users), min(n, history.n_items)):
        best = _best(model, users[batch], n, among)
        yield _table(
            model, users[batch], history.ids_as_given("user")[users[batch]], best, among.min_score
        )


def anonymous_list(model: Recommender, n: int, among: Candidates) -> Table:
    require_length(n)
    nobody = np.zeros(1, dtype=np.int32)
    nothing = pattern(np.zeros(2, dtype=np.int64), nobody[:0], model.train.n_items)
    length = n if among.min_score is None else model.train.n_items
    best, name = (
        most_liked(model, nothing, nobody, length, among.allowed),
        np.array([ANONYMOUS], object),
    )
    table = _table(model, nobody + UNKNOWN, name, best, among.min_score)
    return Table({column: cells[:n] for column, cells in table.items()})


def most_liked(
    model: Recommender, seen: SparseMatrix, rows: Indices, n: int, allowed: Mask | None
) -> TopN:
    """What to list where nothing better is known. A score is the item's number of likes."""
    train = model.train
    likes = train.like_counts if "values" in model.needs else train.item_counts
    scorer = SameForEveryone(likes.astype(np.float64))
    return best_unseen(scorer, 1, seen, rows, n, train.popularity_ranks, allowed)


def batches(count: int, length: int) -> Iterator[slice]:
    """Of so many lists of this length."""
    for batch in slices(count, max(1, ROWS_PER_BATCH // length)):
        yield batch
        report_progress(batch.stop / count)


def require_length(n: int) -> None:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n: a list needs a whole length of at least 1, not {n!r:.40}.")


def _table(
    model: Recommender, users: Indices, names: NDArray[Any], best: TopN, min_score: float | None
) -> Table:
    shown = best.items[0] != NO_ITEM
    rows = np.arange(len(users)).repeat(shown.sum(axis=1))
    pairs, values = Pairs(users[rows], best.items[0][shown]), {"score": best.scores[0][shown]}
    if predicts_ratings(model):
        scores = score_pairs(model, pairs, fallback="baseline").scores[0]
        values["prediction"] = clipped(model, scores)
    kept: Mask | slice = slice(None)
    if min_score is not None:
        kept = values.get("prediction", values["score"]) >= min_score
        shown[shown.nonzero()] = kept
    return Table(
        user=names[rows[kept]],
        rank=shown.cumsum(axis=1)[shown],
        item=model.train.ids_as_given("item")[pairs.items[kept]],
        **{name: column[kept] for name, column in values.items()},
        **titles(model.served_history.item_info, pairs.items[kept]),
    )


def _best(model: Recommender, users: Indices, n: int, among: Candidates) -> TopN:
    """Nobody is left without a list, unless the model's `fallback` or a `min_score` says so."""
    history, damping = model.served_history, model.usual_damping if predicts_ratings(model) else 0
    best = top_lists(model, users, n, damping=damping, among=among)
    may_fill = model.settings.fallback is None
    if may_fill and predicts_ratings(model) and (empty := best.items[0, :, 0] == NO_ITEM).any():
        usual = top_lists(model, users[empty], n, fallback="baseline", damping=damping, among=among)
        best.replace(empty, usual)
    if may_fill and among.min_score is None:
        # A list model gives every item 0 if it knows of nothing that the user likes.
        is_gap = best.items[0] == NO_ITEM
        is_flat = (is_gap | (best.scores[0] == 0)).all(axis=1) & (not predicts_ratings(model))
        if (blank := is_flat | is_gap[:, 0]).any():
            best.replace(
                blank, most_liked(model, among.hidden(history), users[blank], n, among.allowed)
            )
            best.scores[0, is_flat] = 0
    return best
