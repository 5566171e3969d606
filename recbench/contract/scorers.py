"""Scorers: a fitted model's scores, for some pairs or for the whole catalog."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.algebra.sparse import SparseMatrix
from recbench.core.arrays import Floats, Indices, Reals, indices, slices
from recbench.core.errors import FitError
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs

type Steps = Sequence[int | None]
"""Rising values of the setting that nests. None stands for the model's own."""
type TileScores = Callable[[slice, slice], Reals]
"""From a slice of some users and one of all items, perhaps strided, to a new array of scores.

Its shape is steps x users x items.
"""
type TileShape = tuple[int, int]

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

    def as_product(self, users: Indices) -> tuple[SparseMatrix, SparseMatrix] | None:
        """If these users' scores are a product of sparse, positive matrices, the two of them.

        Lists then take no time for the items that score 0.
        """
        return None


@dataclass(frozen=True, eq=False)
class Wrapper(Scorer):
    """Changes the tiles of another scorer."""

    inner: Scorer

    @abstractmethod
    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        """The inner scorer's tile for these users and items, changed in place or anew."""

    def pairs(self, pairs: Pairs) -> Reals:
        return self.inner.pairs(pairs)

    def catalog(self, users: Indices) -> TileScores:
        score = self.inner.catalog(users)
        return lambda rows, columns: self.adjust(score(rows, columns), users[rows], columns)

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        return self.inner.tile_shape(n_users, cells)


@dataclass(frozen=True, eq=False)
class Checked(Wrapper):
    """Refuses scores of the wrong shape, which kernels would read past."""

    n_steps: int

    def pairs(self, pairs: Pairs) -> Reals:
        return _checked(self.inner.pairs(pairs), (self.n_steps, len(pairs)), "the scorer")

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        return _checked(tile, (self.n_steps, len(users), len(indices(items))), "the scorer")

    def as_product(self, users: Indices) -> tuple[SparseMatrix, SparseMatrix] | None:
        return self.inner.as_product(users)


class PairScorer(Scorer):
    """Gets all its scores from a model's `estimate`."""

    def __init__(self, estimate: Callable[[Pairs], ArrayLike]) -> None:
        self._estimate = estimate

    def pairs(self, pairs: Pairs) -> Reals:
        scores = _checked(self._estimate(pairs), (len(pairs),), "`estimate`")
        return scores[None].astype(np.float64)  # a copy, since lists use their scores up

    def catalog(self, users: Indices) -> TileScores:
        def score(rows: slice, columns: slice) -> Reals:
            items = indices(columns)
            pairs = Pairs(np.repeat(users[rows], len(items)), np.tile(items, len(users[rows])))
            return self.pairs(pairs).reshape(1, -1, len(items))

        return score


class RowScorer(Scorer):
    """Gets all its scores from a function that makes new rows of them, `fewest` or more at once."""

    def __init__(self, rows: Callable[[Indices], Reals], n_items: int, fewest: int = 1) -> None:
        self._rows, self._n_items, self._fewest = rows, n_items, fewest

    @classmethod
    def of(cls, score_items: Callable[[Indices], ArrayLike], n_items: int) -> RowScorer:
        """From a model's `score_items`, which may give anything, or an array that it keeps."""

        def rows(users: Indices) -> Reals:
            return _checked(score_items(users), (len(users), n_items), "`score_items`").copy()

        return cls(rows, n_items)

    def pairs(self, pairs: Pairs) -> Reals:
        users, row_of = np.unique(pairs.users, return_inverse=True)
        by_row = np.argsort(row_of)
        rising_rows, scores = row_of[by_row], np.empty((1, len(pairs)))

        def pick(rows: slice) -> None:
            asked = by_row[slice(*np.searchsorted(rising_rows, [rows.start, rows.stop]))]
            block = self._rows(users[rows])
            scores[0, asked] = block[row_of[asked] - rows.start, pairs.items[asked]]

        parallel_map(pick, slices(len(users), self.tile_shape(len(users), TILE_CELLS)[0]))
        return scores

    def catalog(self, users: Indices) -> TileScores:
        return lambda rows, columns: self._rows(users[rows])[None, :, columns]

    def tile_shape(self, n_users: int, cells: int) -> TileShape:
        return whole_rows(self._n_items, max(cells, self._fewest * self._n_items))


class SparseScorer(RowScorer):
    """The product of a row per user and a column per item, whose entries are all positive."""

    def __init__(self, left: SparseMatrix, right: SparseMatrix) -> None:
        super().__init__(lambda users: left[users] @ right, right.width)
        self._left, self._right = left, right

    def as_product(self, users: Indices) -> tuple[SparseMatrix, SparseMatrix]:
        return self._left[users], self._right


class SameForEveryone(Scorer):
    def __init__(self, item_scores: Floats) -> None:
        self._item_scores = item_scores

    def pairs(self, pairs: Pairs) -> Reals:
        return self._item_scores[None, pairs.items]

    def catalog(self, users: Indices) -> TileScores:
        return lambda rows, columns: np.tile(self._item_scores[columns], (1, len(users[rows]), 1))


def whole_rows(n_items: int, cells: int) -> TileShape:
    """The shape of a tile of about `cells` that spans all items."""
    return max(1, cells // n_items), n_items


def _checked(given: Any, shape: tuple[int, ...], source: str) -> Reals:
    """What a model gave, as a contiguous array of floats."""
    if (found := np.asarray(given).shape) != shape:
        what = f"the shape {found}" if np.isscalar(given) or found else type(given).__name__
        raise FitError(f"{source} gave {what}, and should give an array of the shape {shape}.")
    is_single = getattr(given, "dtype", None) == np.float32
    return np.require(given, np.float32 if is_single else np.float64, ["C", "W", "E"])
