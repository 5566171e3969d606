"""Rows as a file or an array gave them, before they are checked and sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from recbench.core.arrays import Floats
from recbench.data.ids import Coded

ONLY_USER = "new"
"""The id of the one user in a file with no user column."""
Place: TypeAlias = Callable[[int], str]
"""Names where an entry came from, such as "ratings.csv, line 7"."""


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
    called_ratings: bool = False
    """Whether a header or the user said that the values are ratings."""
    names_users: bool = True
