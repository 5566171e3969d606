"""The one container of ratings that every layer shares."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Floats, Indices, Mask, Offsets, Texts, offsets, ratio, read_only
from recbench.datasets.ids import UNKNOWN, Ids
from recbench.kernels import loops


@dataclass(frozen=True, eq=False)
class SideInfo:
    """What is known of the users or the items besides their ratings, one row per id."""

    titles: Texts | None = None
    features: Floats | None = None
    feature_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _freeze(self)

    def moved(self, places: Indices, count: int) -> "SideInfo":
        """`count` rows, with row n at `places[n]` unless that is unknown. The rest are blank."""
        kept = places != UNKNOWN
        titles = features = None
        if self.titles is not None:
            titles = np.full(count, "", dtype=object)
            titles[places[kept]] = self.titles[kept]
        if self.features is not None:
            features = np.zeros((count, self.features.shape[1]))
            features[places[kept]] = self.features[kept]
        return SideInfo(titles, features, self.feature_names)


@dataclass(frozen=True)
class Origin:
    """Where ratings came from, and what was skipped or merged on the way."""

    name: str = "ratings"
    synthetic: bool = False
    duplicates: int = 0
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Ratings sorted by user, then item, with each pair at most once.

    `users` and `items` are indices into `user_ids` and `item_ids`. An id may have no ratings:
    a training set keeps the ids of the whole dataset.
    """

    users: Indices
    items: Indices
    values: Floats
    user_ids: Ids
    item_ids: Ids
    scale: tuple[float, float]
    times: Floats | None = None
    user_info: SideInfo = field(default_factory=SideInfo)
    item_info: SideInfo = field(default_factory=SideInfo)
    origin: Origin = field(default_factory=Origin)

    def __post_init__(self) -> None:
        _freeze(self)

    @staticmethod
    def from_arrays(
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        times: ArrayLike | None = None,
        **options: Any,
    ) -> "Ratings":
        """From ids and ratings, one of each per entry. A rating of NaN means "not rated".

        `options` are `scale`, `duplicates`, `missing` and `date_format`, as for files.
        """
        from recbench.datasets import memory

        return memory.from_arrays(users, items, ratings, times, **options)

    @staticmethod
    def from_sparse(
        matrix: Any,
        user_ids: ArrayLike | None = None,
        item_ids: ArrayLike | None = None,
        **options: Any,
    ) -> "Ratings":
        """From a SciPy matrix of users by items, numbered from 0. Stored zeros are ratings."""
        from recbench.datasets import memory

        return memory.from_sparse(matrix, user_ids, item_ids, **options)

    @staticmethod
    def from_frame(frame: Any, columns: Any = None, **options: Any) -> "Ratings":
        """From a data frame, whose `columns` are found or named as those of a file."""
        from recbench.datasets import memory

        return memory.from_frame(frame, columns, **options)

    def with_item_info(
        self,
        ids: ArrayLike,
        titles: ArrayLike | None = None,
        features: ArrayLike | None = None,
        feature_names: Sequence[str] = (),
    ) -> "Ratings":
        """With a title or a row of features, taken as given, for each of `ids`."""
        from recbench.datasets.memory import side_info

        info = side_info(self.item_ids, ids, titles, features, feature_names, self.item_info)
        return replace(self, item_info=info)

    def with_user_info(
        self,
        ids: ArrayLike,
        titles: ArrayLike | None = None,
        features: ArrayLike | None = None,
        feature_names: Sequence[str] = (),
    ) -> "Ratings":
        from recbench.datasets.memory import side_info

        info = side_info(self.user_ids, ids, titles, features, feature_names, self.user_info)
        return replace(self, user_info=info)

    def noting(self, *notes: str) -> "Ratings":
        return replace(self, origin=replace(self.origin, notes=self.origin.notes + notes))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return (
            f"{self.origin.name}: {len(self):,} ratings by {self.n_users:,} users "
            f"of {self.n_items:,} items, from {self.scale[0]:g} to {self.scale[1]:g}"
        )

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def high_rating(self) -> float:
        """Three quarters up the scale: the lowest relevant rating, unless the user says."""
        return self.scale[0] + 0.75 * (self.scale[1] - self.scale[0])

    @cached_property
    def starts(self) -> Offsets:
        """User u's ratings are those from `starts[u]` up to `starts[u + 1]`."""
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

    def user_sums(self, values: Floats) -> Floats:
        """Add up, for each user, `values` that are given one per rating."""
        return _group_sums(self.users, values, self.n_users)

    def item_sums(self, values: Floats) -> Floats:
        return _group_sums(self.items, values, self.n_items)

    def select(self, keep: Mask) -> "Ratings":
        """The ratings where `keep` is true, with all the same ids."""
        return replace(
            self,
            users=self.users[keep],
            items=self.items[keep],
            values=self.values[keep],
            times=None if self.times is None else self.times[keep],
        )

    def of_users(self, users: Indices) -> "Ratings":
        """The ratings of these users alone, who are given in rising order and numbered anew."""
        counts = self.user_counts[users]
        owners = np.repeat(np.arange(len(users), dtype=np.int32), counts)
        places = np.arange(len(owners)) + (self.starts[users] - offsets(counts)[:-1])[owners]
        ids = Ids(self.user_ids.labels[users])
        return Ratings(
            owners, self.items[places], self.values[places], ids, self.item_ids, self.scale
        )

    def with_values(self, values: Floats) -> "Ratings":
        """The same pairs with other values, such as residuals."""
        return replace(self, values=values)

    @cached_property
    def transposed(self) -> "Ratings":
        """The same ratings with the roles of users and items swapped."""
        users, values = np.empty_like(self.users), np.empty_like(self.values)
        starts = offsets(self.item_counts)
        loops.regroup(self.items, starts, self.users, self.values, users, values)
        items = np.repeat(np.arange(self.n_items, dtype=np.int32), self.item_counts)
        return Ratings(
            items,
            users,
            values,
            self.item_ids,
            self.user_ids,
            self.scale,
            user_info=self.item_info,
            item_info=self.user_info,
        )

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of everything here that can change a fit, however the file spelled it."""
        sides = self.user_info, self.item_info
        texts = [self.user_ids.labels, self.item_ids.labels, *(side.titles for side in sides)]
        words = [texts, [side.feature_names for side in sides], list(map(float, self.scale))]
        digest = hashlib.sha256(json.dumps(words, default=np.ndarray.tolist).encode())
        features = (side.features for side in sides)
        for array in (self.users, self.items, self.values, self.times, *features):
            digest.update(b"none" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()


def _freeze(record: object) -> None:
    """Fits share their ratings, so one model's `values -= mean` would corrupt the others."""
    fields = vars(record)
    fields.update({k: read_only(v) for k, v in fields.items() if isinstance(v, np.ndarray)})


def _group_sums(groups: Indices, values: Floats, count: int) -> Floats:
    sums = np.zeros(count)
    loops.sum_groups(groups, values, sums)
    return sums
