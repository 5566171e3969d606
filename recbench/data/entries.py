"""Rows as a file or an array gave them, before they are checked and sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Mask
from recbench.data.ids import Coded
from recbench.data.pairs import take

ONLY_USER = "new"
"""The id of the one user in a file with no user column."""
type Place = Callable[[int], str]
"""Names where an entry came from, such as "ratings.csv, line 7"."""


@dataclass
class Entries:
    """Unchecked rows in the order of their source. NaN stands for an empty cell."""

    name: str
    place: Place
    users: Coded
    items: Coded
    ratings: Floats | None = None
    times: Floats | None = None
    notes: tuple[str, ...] = ()
    called_ratings: bool = False
    """Whether a header or the user said that the ratings are that."""
    names_users: bool = True
    weights: Floats | None = None
    merged: int = 0
    """How many rows were merged into another of the same pair."""

    def __len__(self) -> int:
        return len(self.items.codes)

    @property
    def values(self) -> Floats | None:
        return self.weights if self.ratings is None else self.ratings

    def note(self, text: str) -> None:
        self.notes += (text,)

    def keep(self, mask: Mask) -> None:
        """Drop the other rows. Those that remain still know their place."""
        if not mask.all():
            place = self.place
            self.take(mask)
            self.place = lambda entry: place(int(np.flatnonzero(mask)[entry]))

    def take(self, which: NDArray[Any]) -> None:
        """Pick rows by a mask or by position, a column at a time. `place` does not follow."""
        self.users = Coded(self.users.labels, self.users.codes[which])
        self.items = Coded(self.items.labels, self.items.codes[which])
        for column in ("ratings", "weights", "times"):
            setattr(self, column, take(getattr(self, column), which))
