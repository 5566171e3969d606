"""Scorers: a fitted model's scores, for some pairs or for the whole catalog."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Floats, Indices, Reals, slices
from recbench.core.errors import FitError
from recbench.data.pairs import Pairs

Steps: TypeAlias = Sequence[int | None]
"""Rising values of the setting that nests. None stands for the model's own."""
TileScores: TypeAlias = Callable[[slice, slice], Reals]
"""From a slice of some users and a slice of all items to a new array: steps x users x items."""
TileShape: TypeAlias = tuple[int, int]

AS_FITTED: Steps = (None,)
TILE_CELLS = 2**18
"""So many scores stay in the processor's cache."""


class Scorer(ABC):
    """Unclipped scores at each of some steps. NaN abstains. Several threads may ask at once."""

    @abstractmethod
    def pairs(self, pairs: Pairs) -> Reals:
        """A new array of steps x pairs."""

    @abstractmethod
    def catalog(self, users: Indices) -> TileScores:
        """Prepare to score all items for these users, a tile at a time."""

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        """How many of `n_users`, and of the items, suit a tile of about `cells`. None if any do."""
        return None


class Wrapper(Scorer):
    """Answers as `inner` does, until a subclass changes something."""

    def __init__(self, inner: Scorer) -> None:
        self.inner = inner

    def pairs(self, pairs: Pairs) -> Reals:
        return self.inner.pairs(pairs)

    def catalog(self, users: Indices) -> TileScores:
        return self.inner.catalog(users)

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        return self.inner.tile_shape(n_users, cells)


class PairScorer(Scorer):
    """Gets all its scores from a model's `estimate`."""

    def __init__(self, estimate: Callable[[Indices, Indices], ArrayLike]) -> None:
        self._estimate = estimate

    def pairs(self, pairs: Pairs) -> Reals:
        return _checked(self._estimate, (len(pairs),), pairs.users, pairs.items)[None]

    def catalog(self, users: Indices) -> TileScores:
        def score(rows: slice, columns: slice) -> Reals:
            items = np.arange(columns.start, columns.stop, dtype=np.int32)
            pairs = Pairs(np.repeat(users[rows], len(items)), np.tile(items, len(users[rows])))
            return self.pairs(pairs).reshape(1, -1, len(items))

        return score


class RowScorer(Scorer):
    """Gets all its scores from a model's `score_items`."""

    def __init__(self, score_items: Callable[[Indices], ArrayLike], n_items: int) -> None:
        self._score_items, self._n_items = score_items, n_items

    def pairs(self, pairs: Pairs) -> Reals:
        users, row_of = np.unique(pairs.users, return_inverse=True)
        by_row = np.argsort(row_of)
        rising_rows, scores = row_of[by_row], np.empty((1, len(pairs)))
        height, _ = whole_rows(self._n_items, TILE_CELLS)
        for rows in slices(len(users), height):
            asked = by_row[slice(*np.searchsorted(rising_rows, [rows.start, rows.stop]))]
            block = self._rows(users[rows])
            scores[0, asked] = block[row_of[asked] - rows.start, pairs.items[asked]]
        return scores

    def catalog(self, users: Indices) -> TileScores:
        return lambda rows, columns: self._rows(users[rows])[None, :, columns]

    def tile_shape(self, n_users: int, cells: int) -> TileShape:
        return whole_rows(self._n_items, cells)

    def _rows(self, users: Indices) -> Floats:
        return _checked(self._score_items, (len(users), self._n_items), users)


def whole_rows(n_items: int, cells: int) -> TileShape:
    """The shape of a tile of about `cells` that spans all items."""
    return max(1, cells // n_items), n_items


def _checked(method: Any, shape: tuple[int, ...], *indices: Indices) -> Floats:
    """A copy of what a model's own method gives, since lists use their scores up."""
    given = method(*indices)
    scores = np.array(given, dtype=np.float64, order="C")
    if scores.shape != shape:
        what = "None" if given is None else f"the shape {scores.shape}"
        raise FitError(f"`{method.__qualname__}` gave {what}, and should give the shape {shape}.")
    return scores
