"""From the ids that users give to indices, and back to titles."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.contract.recommender import Recommender, Side
from recbench.core.arrays import Indices, Mask, Texts
from recbench.core.errors import InputError
from recbench.core.table import Table
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.interactions import Interactions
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


def served_users(model: Recommender) -> Interactions:
    history: Interactions = model.served_history
    if not history.n_users:
        raise InputError(
            "this model was saved without its users. Give someone's history to fold in "
            "(--ratings), or ask for the list of an unknown visitor (--anonymous)."
        )
    return history


def allowed_items(ids: Ids, items: ArrayLike | None, exclude: ArrayLike | None) -> Mask | None:
    """Unknown ids are passed over: a shop's stock has items that are newer than its model."""
    if items is None and exclude is None:
        return None
    allowed = np.full(len(ids) + 1, items is None)  # the last place takes the unknown ones
    if items is not None:
        if not len(found := ids.find(_in_any_order(items))):
            raise InputError("items: this is empty, which leaves no item to list.")
        allowed[found] = True
        if not allowed[:-1].any():
            examples = ", ".join(map(repr, ids.labels[:3]))
            raise InputError(f"items: the model knows none of these. Its ids look like {examples}.")
    if exclude is not None:
        allowed[ids.find(_in_any_order(exclude))] = False
    if not allowed[:-1].any():
        raise InputError("exclude: this leaves no item to list.")
    return allowed[:-1]


def _in_any_order(ids: Any) -> Any:
    return list(ids) if isinstance(ids, Set) else ids


def unknown_ids(wanted: ArrayLike, found: Indices) -> Texts:
    unknown: Texts = np.atleast_1d(np.asarray(wanted, dtype=object))[found == UNKNOWN]
    return unknown


def titles(info: SideInfo, indices: Indices) -> Table:
    """A column `title`, if there are titles."""
    return Table() if info.titles is None else Table(title=info.titles[indices])
