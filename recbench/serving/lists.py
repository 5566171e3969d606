"""Top-N lists as tables of ids."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.recommender import Recommender
from recbench.contract.scoring import top_lists
from recbench.contract.top_n import NO_ITEM
from recbench.core.arrays import slices
from recbench.core.errors import InputError
from recbench.core.table import Table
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
        best = top_lists(model, users[batch], n)
        shown = best.items[0] != NO_ITEM
        if min_score is not None:
            shown &= best.scores[0] >= min_score
        rows, places = np.nonzero(shown)
        items = best.items[0][shown]
        yield Table(
            user=history.user_ids.labels[users[batch][rows]],
            rank=places + 1,
            item=history.item_ids.labels[items],
            score=best.scores[0][shown],
            **titles(history.item_info, items),
        )


def require_length(n: int) -> None:
    if n < 1:
        raise InputError(f"n: a list needs a length of at least 1, not {n}.")
