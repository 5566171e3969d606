"""Who met which item: the value that every layer shares, and that cannot be built wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas

from recbench.core.arrays import Floats, Indices, Offsets, freeze_arrays, offsets, read_only
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.data.ids import Ids
from recbench.data.origin import Origin
from recbench.data.pairs import Pairs, pair_keys, require_column, take
from recbench.data.repeats import Repeats
from recbench.data.side_info import SideInfo
from recbench.kernels import loops
lazy from recbench.data.assembly.in_memory import from_arrays, from_frame, from_sparse

ABSENT = -1


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Pairs sorted by user, then item, each at most once, and perhaps with a value and a time.

    `users` and `items` are indices into `user_ids` and `item_ids`. An id may have no
    interactions: a training set keeps the ids of the whole dataset. All arrays are read-only.
    Unless these are `Ratings`, they are implicit feedback, and any values are positive weights.

    >>> Interactions.from_arrays(["ann", "ann", "bob"], [7, 8, 7])
    interactions: 3 interactions by 2 users of 2 items
    """

    feedback: ClassVar[Literal["explicit", "implicit"]] = "implicit"
    noun: ClassVar[str] = "interaction"
    """What messages call one of them."""
    summarizing: ClassVar[tuple[str, ...]] = ("item_counts", "like_counts", "median", "activity")
    """What models need to know of their training set as a whole, to serve newcomers."""

    users: Indices
    items: Indices
    user_ids: Ids
    item_ids: Ids
    values: Floats | None = None
    times: Floats | None = None
    """Seconds since 1970. A pair whose weight is a sum has the time of its first part."""
    user_info: SideInfo = field(default_factory=SideInfo)
    item_info: SideInfo = field(default_factory=SideInfo)
    origin: Origin = field(default_factory=Origin)
    repeats: Repeats | None = None
    """The parts of those sums, if they have times."""
    summaries: dict[str, Any] | None = None
    """In a set whose users were removed, what the properties in `summarizing` were before."""

    def __post_init__(self) -> None:
        pairs = self.pairs  # which checks its three columns
        if self.values is not None:
            require_column("values", self.values, np.float64, len(pairs))
            if not np.isfinite(self.values).all():
                raise InputError("values: should be finite numbers.")
            if self.feedback == "implicit" and (self.values <= 0).any():
                raise InputError("values: the weights of implicit feedback should be above 0.")
        if not loops.are_sorted_pairs(pairs.users, pairs.items, self.n_users, self.n_items):
            raise InputError(
                "the pairs should be indices of ids, sorted by user, then item, with no repeat. "
                "`from_arrays` takes ids in any order."
            )
        if not (self.user_info.has_rows(self.n_users) and self.item_info.has_rows(self.n_items)):
            raise InputError("titles and features should have a row for each id.")
        vars(self).update(self.summaries or {})
        freeze_arrays(self)

    @staticmethod
    def from_arrays(
        users: ArrayLike,
        items: ArrayLike,
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
        **options: Any,
    ) -> Interactions:
        """From ids, one of each per entry. Repeats of a pair add up, and count 1 without weights.

        `options` are `duplicates`, `missing` and `date_format`, as for files.
        """
        return Interactions(**from_arrays("implicit", users, items, weights, times, **options))

    @staticmethod
    def from_sparse(
        matrix: Any,
        user_ids: ArrayLike | None = None,
        item_ids: ArrayLike | None = None,
        **options: Any,
    ) -> Interactions:
        """From a SciPy matrix of users by items, numbered from 0, whose values are weights."""
        return Interactions(**from_sparse("implicit", matrix, user_ids, item_ids, **options))

    @staticmethod
    def from_frame(frame: Any, columns: Any = None, **options: Any) -> Interactions:
        """From a data frame, whose `columns` are found or named as those of a file."""
        return Interactions(**from_frame("implicit", frame, columns, **options))

    def to_frame(self) -> Any:
        """A pandas data frame of `user`, `item`, any `rating` or `weight`, and any `time`."""
        columns = {
            "user": self.ids_as_given("user")[self.users],
            "item": self.ids_as_given("item")[self.items],
        }
        if self.values is not None:
            columns["rating" if self.feedback == "explicit" else "weight"] = self.values
        if self.times is not None:
            columns["time"] = pandas.to_datetime(self.times, unit="s")
        return pandas.DataFrame(columns)

    def ids_as_given(self, side: str) -> NDArray[Any]:
        """Integers if they came as such from Python, so that answers merge with their source."""
        ids = self.user_ids if side == "user" else self.item_ids
        return ids.integers if side in self.origin.integer_ids else ids.labels

    def __repr__(self) -> str:
        return self._described() + ("" if self.values is None else ", with weights")

    def __len__(self) -> int:
        return len(self.users)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.users, self.items, self.times)

    @cached_property
    def starts(self) -> Offsets:
        """User u's interactions are those from `starts[u]` up to `starts[u + 1]`."""
        return read_only(np.searchsorted(self.users, np.arange(self.n_users + 1, dtype=np.int32)))

    @cached_property
    def user_counts(self) -> Offsets:
        return read_only(np.diff(self.starts))

    @cached_property
    def item_counts(self) -> Offsets:
        counts = np.zeros(self.n_items, dtype=np.int64)
        loops.count_groups(self.items, counts)
        return read_only(counts)

    @cached_property
    def like_counts(self) -> Offsets:
        """How many users liked each item."""
        counts: Offsets = self.item_counts
        return counts

    @cached_property
    def popularity_ranks(self) -> Indices:
        """Each item's place from 0 by its number of interactions, and then by its index."""
        ranks = np.empty(self.n_items, dtype=np.int32)
        ranks[np.argsort(-self.item_counts, kind="stable")] = np.arange(self.n_items)
        return read_only(ranks)

    @cached_property
    def median(self) -> float:
        """The median value, which is 1 if there are none."""
        return 1.0 if self.values is None else float(np.median(self.values))

    @cached_property
    def activity(self) -> tuple[float, float, float, float]:
        """Of the users' counts above 0: the least, the most, and their logs' mean and spread."""
        counts = self.user_counts[self.user_counts > 0]
        return int(counts.min()), int(counts.max()), np.log(counts).mean(), np.log(counts).std()

    def user_sums(self, values: Floats) -> Floats:
        """Add up, for each user, `values` that are given one per interaction."""
        return group_sums(self.users, values, self.n_users)

    def item_sums(self, values: Floats) -> Floats:
        return group_sums(self.items, values, self.n_items)

    def find(self, users: Indices, items: Indices) -> Offsets:
        """The position of each of these pairs, or `ABSENT`."""
        keys, wanted = pair_keys(self.users, self.items), pair_keys(users, items)
        positions = np.searchsorted(keys, wanted)
        after_all = np.iinfo(np.int64).max
        return np.where(np.append(keys, after_all)[positions] == wanted, positions, ABSENT)

    def select(self, keep: ArrayLike | slice) -> Self:
        """Some of the interactions, still sorted and with all the same ids.

        `keep` is a mask, a slice, or positions in any order.
        """
        mask: Any = np.arange(len(self))[keep] if isinstance(keep, slice) else np.asarray(keep)
        if mask.dtype != bool:
            positions, mask = mask, np.zeros(len(self), dtype=bool)
            mask[positions if positions.size else []] = True
            if np.count_nonzero(mask) < positions.size:
                raise InputError("select: a position is given twice. A mask must be of booleans.")
        repeats = self.repeats.of_pairs(mask) if self.repeats else None
        return self._at(mask, users=self.users[mask], repeats=repeats)

    def of_users(self, users: Indices) -> Self:
        """These users' interactions alone, numbered anew in the order given, with no side info."""
        counts = self.user_counts[users]
        owners = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        positions = np.arange(len(owners)) + (self.starts[users] - offsets(counts)[:-1])[owners]
        ids, blank = Ids(self.user_ids.labels[users]), SideInfo()
        sides = {"user_ids": ids, "user_info": blank, "item_info": blank}
        return self._at(positions, users=owners, repeats=None, **sides)

    @cached_property
    def transposed(self) -> Self:
        """The same interactions with the roles of users and items swapped."""
        return self._swapped(self.times)

    @cached_property
    def by_item(self) -> Self:
        """`transposed` without the times, which take longer to move than all the rest."""
        return self._swapped(None)

    def with_item_info(
        self,
        ids: ArrayLike,
        titles: ArrayLike | None = None,
        features: ArrayLike | None = None,
        feature_names: Sequence[str] = (),
    ) -> Self:
        """With a title or a row of features, taken as given, for each of these item ids."""
        info = self.item_info.updated(self.item_ids, ids, titles, features, feature_names)
        return replace(self, item_info=info)

    def with_user_info(
        self,
        ids: ArrayLike,
        titles: ArrayLike | None = None,
        features: ArrayLike | None = None,
        feature_names: Sequence[str] = (),
    ) -> Self:
        """`with_item_info`, for users."""
        info = self.user_info.updated(self.user_ids, ids, titles, features, feature_names)
        return replace(self, user_info=replace(info, unrated=None))

    def _described(self) -> str:
        users, items = counted(self.n_users, "user"), counted(self.n_items, "item")
        return f"{self.origin.name}: {counted(len(self), self.noun)} by {users} of {items}"

    def _swapped(self, old_times: Floats | None) -> Self:
        partners = np.empty_like(self.users)
        values = None if self.values is None else np.empty_like(self.values)
        times = None if old_times is None else np.empty_like(old_times)
        starts, old = offsets(self.item_counts), (self.users, self.values, old_times)
        loops.regroup(self.items, starts, *old, partners, values, times)
        return replace(
            self,
            users=np.repeat(np.arange(self.n_items, dtype=np.int32), self.item_counts),
            items=partners,
            values=values,
            times=times,
            user_ids=self.item_ids,
            item_ids=self.user_ids,
            user_info=self.item_info,
            item_info=self.user_info,
            repeats=None,
        )

    def _at(self, which: NDArray[Any], **changes: Any) -> Self:
        values, times = take(self.values, which), take(self.times, which)
        return replace(self, items=self.items[which], values=values, times=times, **changes)


def group_sums(groups: Indices, values: Floats, count: int) -> Floats:
    sums = np.zeros(count)
    loops.sum_groups(groups, values, sums)
    return sums
