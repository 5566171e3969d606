"""From the ids that users give to indices, and back to titles."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.recommender import Side
from recbench.core.arrays import Indices, Texts
from recbench.core.errors import InputError
from recbench.core.table import Table
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.side_info import SideInfo


def known_indices(ids: Ids, side: Side, wanted: ArrayLike) -> Indices:
    """The index of each of the `wanted` ids. An unknown one is refused."""
    found = ids.find(wanted)
    if not len(found):
        raise InputError(f"no {side} was given.")
    if (found == UNKNOWN).any():
        unknown, examples = unknown_ids(wanted, found)[0], ", ".join(map(repr, ids.labels[:3]))
        advice = " To serve a new user, fold in their ratings." if side == "user" else ""
        raise InputError(f"unknown {side} '{unknown}'. Known ids look like {examples}.{advice}")
    return found


def known_index(ids: Ids, side: Side, wanted: Any) -> int:
    found = known_indices(ids, side, wanted)
    if len(found) > 1:
        raise InputError(f"give one {side}, not {len(found):,}.")
    return int(found[0])


def unknown_ids(wanted: ArrayLike, found: Indices) -> Texts:
    unknown: Texts = np.atleast_1d(np.asarray(wanted, dtype=object))[found == UNKNOWN]
    return unknown


def titles(info: SideInfo, indices: Indices) -> Table:
    """A column `title`, if there are titles."""
    return Table() if info.titles is None else Table(title=info.titles[indices])
