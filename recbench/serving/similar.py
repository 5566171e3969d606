"""The users, or the items, that are nearest to one of them."""

import numpy as np

from recbench.contract.recommender import Recommender, Side
from recbench.core.table import Table
from recbench.core.threads import serial_blas
from recbench.serving.lists import require_length
from recbench.serving.lookup import known_index, titles

WELL_KNOWN = 20
"""With fewer ratings than this, a user or item is near others mostly by chance."""


def nearest(model: Recommender, side: Side, wanted: object, n: int) -> Table:
    require_length(n)
    if side == "user":
        history = model.served_history
        ids, counts, info = history.user_ids, history.user_counts, history.user_info
    else:
        ids, counts, info = model.train.item_ids, model.train.item_counts, model.train.item_info
    index = known_index(ids, side, wanted)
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
    return Table({**found, measure: values[others], **titles(info, others)})
