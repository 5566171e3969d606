"""Top-N lists as tables of ids."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import Recommender
from recbench.contract.scoring import clipped, score_pairs, top_lists
from recbench.contract.top_n import NO_ITEM, TopN
from recbench.core.arrays import Indices, slices
from recbench.core.errors import InputError
from recbench.core.table import Table
from recbench.data.pairs import Pairs
from recbench.serving.lookup import known_indices, titles

ROWS_PER_BATCH = 500_000


def recommendations(
    model: Recommender, user_ids: ArrayLike | None, n: int, min_score: float | None
) -> Iterator[Table]:
    require_length(n)
    history = model.served_history
    everyone = np.arange(history.n_users, dtype=np.int32)
    users = everyone if user_ids is None else known_indices(history.user_ids, "user", user_ids)
    for batch in slices(len(users), max(1, ROWS_PER_BATCH // min(n, history.n_items))):
        yield _table(model, users[batch], n, min_score)


def require_length(n: int) -> None:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n: a list needs a whole length of at least 1, not {n!r:.40}.")


def _table(model: Recommender, users: Indices, n: int, min_score: float | None) -> Table:
    best, history = _best(model, users, n), model.served_history
    shown = best.items[0] != NO_ITEM
    pairs = Pairs(users.repeat(shown.sum(axis=1)), best.items[0][shown])
    values = {"score": best.scores[0][shown]}
    if predicts_ratings(model):
        scores = score_pairs(model, pairs, fallback="baseline").scores[0]
        values["prediction"] = clipped(model, scores)
    kept = np.ones(len(pairs), dtype=bool)
    if min_score is not None:
        kept = values.get("prediction", values["score"]) >= min_score
        shown[shown.nonzero()] = kept
    return Table(
        user=history.user_ids.labels[pairs.users[kept]],
        rank=shown.cumsum(axis=1)[shown],
        item=history.item_ids.labels[pairs.items[kept]],
        **{name: column[kept] for name, column in values.items()},
        **titles(history.item_info, pairs.items[kept]),
    )


def _best(model: Recommender, users: Indices, n: int) -> TopN:
    """A user of whom a model of ratings can say nothing gets the baseline's list."""
    if not predicts_ratings(model):
        return top_lists(model, users, n)
    best = top_lists(model, users, n, damping=model.usual_damping)
    if model.settings.fallback is None and (empty := best.covered[0] == 0).any():
        usual = top_lists(model, users[empty], n, fallback="baseline", damping=model.usual_damping)
        best.items[:, empty], best.scores[:, empty] = usual.items, usual.scores
    return best
