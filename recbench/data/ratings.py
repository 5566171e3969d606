"""Ratings: interactions whose values were given on a scale."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Floats, Offsets, ratio, read_only
from recbench.core.errors import InputError
from recbench.data.interactions import Interactions
from recbench.data.pairs import require_column
from recbench.data.scale import Scale, lowest_relevant, with_slack
from recbench.kernels.arguments import SparseRows
lazy from recbench.data.assembly import in_memory


@dataclass(frozen=True, eq=False, repr=False)
class Ratings(Interactions):
    """Interactions that each have a rating. Make them with `recbench.load` or a `from_` method.

    >>> Ratings.from_arrays(["ann", "ann", "bob"], [7, 8, 7], [4, 2, 5], scale=(1, 5))
    ratings: 3 ratings by 2 users of 2 items, from 1 to 5
    """

    feedback = "explicit"
    noun = "rating"
    summarizing = (*Interactions.summarizing, "mean", "deviation", "item_means")

    values: Floats = field()  # without the inherited default
    scale: Scale = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("values", self.values, np.float64, len(self))
        if not self.scale[0] <= self.scale[1]:
            raise InputError(f"scale: should rise, unlike {self.scale}.")

    @staticmethod
    def from_arrays(  # type: ignore[override]
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        times: ArrayLike | None = None,
        **options: Any,
    ) -> Ratings:
        """From ids and ratings, one of each per entry. A rating of NaN means "not rated".

        `options` are `scale`, `duplicates`, `missing` and `date_format`, as for files.
        """
        return Ratings(**in_memory.from_arrays("explicit", users, items, ratings, times, **options))

    @staticmethod
    def from_sparse(
        matrix: Any,
        user_ids: ArrayLike | None = None,
        item_ids: ArrayLike | None = None,
        **options: Any,
    ) -> Ratings:
        """From a SciPy matrix of users by items, numbered from 0. Stored zeros are ratings."""
        return Ratings(**in_memory.from_sparse("explicit", matrix, user_ids, item_ids, **options))

    @staticmethod
    def from_frame(frame: Any, columns: Any = None, **options: Any) -> Ratings:
        """From a data frame, whose `columns` are found or named as those of a file."""
        return Ratings(**in_memory.from_frame("explicit", frame, columns, **options))

    def __repr__(self) -> str:
        return f"{self._described()}, from {self.scale[0]:g} to {self.scale[1]:g}"

    @property
    def rows(self) -> SparseRows:
        """The matrix of users by items."""
        return SparseRows(self.starts, self.items, self.values)

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def deviation(self) -> float:
        """The ratings' standard deviation, or a quarter of the scale if they are all equal."""
        return float(self.values.std()) or (self.scale[1] - self.scale[0]) / 4

    @cached_property
    def user_means(self) -> Floats:
        """Each user's mean rating; the global mean for a user with no ratings."""
        return read_only(ratio(self.user_sums(self.values), self.user_counts, self.mean))

    @cached_property
    def item_means(self) -> Floats:
        return read_only(ratio(self.item_sums(self.values), self.item_counts, self.mean))

    @cached_property
    def like_counts(self) -> Offsets:
        liked = self.values >= with_slack(lowest_relevant(None, self.scale), self.scale)
        return read_only(np.bincount(self.items[liked], minlength=self.n_items))

    def without_values(self) -> Interactions:
        """Just who rated what, and when."""
        columns = {column.name: getattr(self, column.name) for column in fields(Interactions)}
        return replace(Interactions(**columns), values=None)

    def with_values(self, values: Floats) -> Ratings:
        """The same pairs with derived numbers, such as residuals, which may leave the scale."""
        return replace(self, values=values)
