"""Predictions for pairs of ids."""

import warnings
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import Recommender, Side, reads_times
from recbench.contract.scoring import clipped, score_pairs
from recbench.core.arrays import Indices, Reals
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed
from recbench.core.table import Table
from recbench.core.threads import serial_blas
from recbench.data.ids import UNKNOWN, as_array
from recbench.data.pairs import Pairs
from recbench.serving.lookup import unknown_ids
lazy from recbench.data.assembly.in_memory import seconds


def asked_pairs(
    model: Recommender, user_ids: ArrayLike, item_ids: ArrayLike, times: ArrayLike | None
) -> Pairs:
    users, items = model.served_history.user_ids.find(user_ids), model.train.item_ids.find(item_ids)
    lengths = {"user": len(users), "item": len(items)}
    if times is not None:
        times = seconds(given := np.atleast_1d(as_array(times)), None)
        lengths["time"] = len(given)
    if len({*lengths.values()} - {1}) > 1:
        counts = " and ".join(counted(length, noun) for noun, length in lengths.items())
        raise InputError(f"{counts} do not pair up.")
    _warn_of_unknown("user", user_ids, users)
    _warn_of_unknown("item", item_ids, items)
    return Pairs.of(users, items, times)


def predictions(model: Recommender, pairs: Pairs) -> Reals:
    return clipped(model, score_pairs(model, pairs).scores[0])


def intervals(model: Recommender, pairs: Pairs, level: float) -> Table:
    """The central part of a normal distribution around each score, cut to the scale."""
    if not 0 < level < 1:
        raise InputError(f"interval: should lie between 0 and 1, such as 0.9, not {level!r}.")
    if not predicts_ratings(model):
        raise InputError(f"{model.name} only ranks, so it has no intervals. Use bayesian-svdpp.")
    if pairs.times is not None:  # a time that the score ignores makes it no surer
        used = reads_times(model) & (pairs.items != UNKNOWN)
        pairs = replace(pairs, times=np.where(used, pairs.times, np.nan))
    with serial_blas:
        reach = NormalDist().inv_cdf((1 + level) / 2) * model.estimate_deviation(pairs)
    scores = score_pairs(model, pairs).scores[0]
    columns = {"prediction": scores, "low": scores - reach, "high": scores + reach}
    return Table(**{name: clipped(model, column) for name, column in columns.items()})


def _warn_of_unknown(side: Side, ids: ArrayLike, found: Indices) -> None:
    if count := np.count_nonzero(found == UNKNOWN):
        examples = listed(list(dict.fromkeys(map(str, unknown_ids(ids, found)[:100])))[:5])
        warnings.warn(
            f"{count:,} of {len(found):,} pairs have an unknown {side}: {examples}. "
            "They get what the model can say without it, or nothing.",
            stacklevel=4,
        )
