"""The users, or the items, that are nearest to some of them."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.recommender import Recommender, Side
from recbench.core.arrays import Floats, Indices, Mask
from recbench.core.errors import InputError
from recbench.core.phrases import suggestion
from recbench.core.table import Table
from recbench.core.threads import serial_blas
from recbench.serving.lists import require_length
from recbench.serving.lookup import known_indices, titles

By: TypeAlias = Literal["similarity", "distance"]

FEWEST_RATINGS, FEWEST_LIKES = 20, 5
"""With fewer, a user or item is near others mostly by chance. A like tells more than a rating."""


def nearest(model: Recommender, side: Side, wanted: ArrayLike, n: int, by: By) -> Table:
    require_length(n)
    if by not in get_args(By):
        raise InputError(f"by: there is no measure '{by}'. {suggestion(by, get_args(By))}")
    if side == "user":
        history = model.served_history
        ids, counts, info = history.user_ids, history.user_counts, history.user_info
    else:
        ids, counts, info = model.train.item_ids, model.train.item_counts, model.train.item_info
    closeness, tables = model.distances if by == "distance" else model.closeness, []
    well_known = counts >= (FEWEST_RATINGS if model.needs_ratings else FEWEST_LIKES)
    for index in known_indices(ids, side, wanted).tolist():
        with serial_blas:
            measure, values = closeness(side, index)
        others = _best(
            values if measure == "distance" else -values, counts > 0, well_known, index, n
        )
        found = {"rank": np.arange(1, len(others) + 1), side: ids.labels[others]}
        source = ids.labels[np.full(len(others), index)]
        tables.append(
            Table({"of": source, **found, measure: values[others]} | titles(info, others))
        )
    return Table.joined(tables)


def _best(farness: Floats, known: Mask, well_known: Mask, index: int, n: int) -> Indices:
    eligible = ~np.isnan(farness) & known
    eligible[index] = False
    if np.count_nonzero(eligible & well_known) >= n:
        eligible &= well_known
    others = np.flatnonzero(eligible).astype(np.int32)
    return others[np.argsort(farness[others], kind="stable")[:n]]
