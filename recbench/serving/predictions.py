"""Predictions for pairs of ids."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.recommender import Recommender, Side
from recbench.contract.scoring import clipped, score_pairs
from recbench.core.arrays import Indices, Reals
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed
from recbench.data.ids import UNKNOWN
from recbench.data.pairs import Pairs
from recbench.serving.lookup import unknown_ids


def predictions(model: Recommender, user_ids: ArrayLike, item_ids: ArrayLike) -> Reals:
    users, items = model.served_history.user_ids.find(user_ids), model.train.item_ids.find(item_ids)
    if len(users) != len(items) and 1 not in (len(users), len(items)):
        raise InputError(
            f"{counted(len(users), 'user')} and {counted(len(items), 'item')} do not pair up."
        )
    _warn_of_unknown("user", user_ids, users)
    _warn_of_unknown("item", item_ids, items)
    return clipped(model, score_pairs(model, Pairs.of(users, items)).scores[0])


def _warn_of_unknown(side: Side, ids: ArrayLike, found: Indices) -> None:
    if count := np.count_nonzero(found == UNKNOWN):
        examples = listed(list(dict.fromkeys(map(str, unknown_ids(ids, found)[:100])))[:5])
        warnings.warn(
            f"{count:,} of {len(found):,} pairs have an unknown {side}: {examples}. "
            "They get what the model can say without it, or nothing.",
            stacklevel=4,
        )
