"""Rows as a source gave them, before they are checked and sorted."""

from dataclasses import dataclass

from recbench.core.arrays import Floats, Mask, first
from recbench.core.errors import InputError
from recbench.data.reading.cells import Coded, Place


@dataclass
class Entries:
    """Unchecked ratings in the order of their source. A value of NaN means "not rated"."""

    name: str
    place: Place
    users: Coded
    items: Coded
    values: Floats
    times: Floats | None = None
    notes: tuple[str, ...] = ()


def filled_rows(users: Coded, items: Coded, place: Place, filled: Mask | None = None) -> Mask:
    """Which rows are not empty. Each of those must have both ids."""
    lacking = {"user": users.where("".__eq__), "item": items.where("".__eq__)}
    has_id = ~(lacking["user"] & lacking["item"])
    filled = has_id if filled is None else filled | has_id
    for role, mask in lacking.items():
        if (entry := first(mask & filled)) is not None:
            raise InputError(f"{place(entry)}: there is no {role} id. Add it or remove the row.")
    return filled
