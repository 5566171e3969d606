"""Similarities between users: each a short formula over sums on the items that two share.

For items, pass the transposed ratings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from recbench.contract.biases import Biases
from recbench.core.arrays import Floats, Indices, Mask, Offsets, aligned_zeros
from recbench.data.ratings import Ratings
from recbench.data.scale import with_slack
from recbench.kernels import loops
from recbench.kernels.arguments import SparseRows
from recbench.models.neighbors.aggregation import NeighborSettings


class SimilaritySettings(NeighborSettings):
    similarity: Literal[
        "centered-cosine",
        "full-cosine",
        "cosine",
        "pearson",
        "pearson-baseline",
        "constrained-pearson",
        "spearman",
        "msd",
        "jmsd",
        "jaccard",
        "singularities",
    ] = Field(default="centered-cosine", description="How alike two rows of ratings are")
    min_overlap: int = Field(default=1, ge=1, description="Fewest shared ratings for a similarity")
    shrinkage: float = Field(
        default=0, ge=0, description="Multiplies a similarity by shared / (shared + shrinkage)"
    )
    binarize: float | None = Field(
        default=None, description="Ratings below this do not count toward a similarity"
    )


class Totals:
    """Ratings as a measure sees them, with each user's totals."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.sizes: Floats = ratings.user_counts.astype(np.float64)
        self.norms: Floats = np.sqrt(ratings.user_sums(ratings.values**2))


@dataclass
class Overlaps:
    """Sums over the shared items of each pair of users, whose values there are x and y."""

    sums: Sequence[Floats]
    """Of 1, xy, xx and yy. For singularities: of 1, then three counts and three agreements."""
    users: Indices
    ends: Offsets
    others: Indices
    query: Totals
    pool: Totals

    @property
    def shared(self) -> Floats:
        return self.sums[0]

    def own(self, per_user: Floats) -> Floats:
        return np.repeat(per_user[self.users], np.diff(self.ends))


def msd(overlaps: Overlaps) -> Floats:
    shared, xy, xx, yy = overlaps.sums
    return 1 - (xx + yy - 2 * xy) / shared


def cosine(overlaps: Overlaps) -> Floats:
    _, xy, xx, yy = overlaps.sums
    return xy / (xx * yy) ** 0.5


def full_cosine(overlaps: Overlaps) -> Floats:
    _, xy, _, _ = overlaps.sums
    return xy / (overlaps.own(overlaps.query.norms) * overlaps.pool.norms[overlaps.others])


def jaccard(overlaps: Overlaps) -> Floats:
    both_sizes = overlaps.own(overlaps.query.sizes) + overlaps.pool.sizes[overlaps.others]
    return overlaps.shared / (both_sizes - overlaps.shared)


def singularities(overlaps: Overlaps) -> Floats:
    """The mean agreement on the items that neither, one and both found relevant."""
    counts, agreements = overlaps.sums[1:4], overlaps.sums[4:7]
    neither, one, both = (a / count.clip(1) for a, count in zip(agreements, counts, strict=True))
    mean: Floats = (neither + one + both) / 3
    return mean


def unit_scaled(ratings: Ratings) -> Floats:
    low, high = ratings.scale
    return (ratings.values - low) / (high - low)


def centered(ratings: Ratings) -> Floats:
    values = ratings.values - ratings.user_means.take(ratings.users)
    # A user who always gives 3.1 must center to zeros, not to rounding errors.
    values[np.abs(values) < 1e-12 * max(map(abs, ratings.scale))] = 0
    return values


def centered_ranks(ratings: Ratings) -> Floats:
    """Each rating's average rank among its user's ratings, minus their mean rank."""
    distinct, levels = np.unique(ratings.values, return_inverse=True)
    keys = ratings.users.astype(np.int64) * len(distinct) + levels
    _, tie_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    middles: Floats = np.cumsum(sizes) - sizes / 2
    user_middles = (ratings.starts[:-1] + ratings.starts[1:]) / 2
    return middles[tie_of] - user_middles[ratings.users]


class Measure(NamedTuple):
    transform: Callable[[Ratings], Floats]
    formula: Callable[[Overlaps], Floats]


MEASURES = {
    "centered-cosine": Measure(centered, full_cosine),
    "full-cosine": Measure(lambda ratings: ratings.values, full_cosine),
    "cosine": Measure(lambda ratings: ratings.values, cosine),
    "pearson": Measure(centered, cosine),
    "pearson-baseline": Measure(lambda residuals: residuals.values, cosine),
    "constrained-pearson": Measure(lambda ratings: ratings.values - sum(ratings.scale) / 2, cosine),
    "spearman": Measure(centered_ranks, cosine),
    "msd": Measure(unit_scaled, msd),
    "jmsd": Measure(unit_scaled, lambda overlaps: msd(overlaps) * jaccard(overlaps)),
    "jaccard": Measure(unit_scaled, jaccard),
    "singularities": Measure(unit_scaled, singularities),
}


class Similarities:
    """The similarities of the users in `query` to those in `pool`, or to those `among` them.

    A `measure` replaces that of the settings. `baselines` are first taken off the two sets.
    """

    def __init__(
        self,
        settings: SimilaritySettings,
        query: Ratings,
        pool: Ratings,
        among: Mask | None = None,
        measure: Measure | None = None,
        baselines: Sequence[Biases | None] = (None, None),
    ) -> None:
        self.settings, self._measure = settings, measure or MEASURES[settings.similarity]
        same = query.user_ids is pool.user_ids
        everyone = np.arange(pool.n_users, dtype=np.int32)
        self.selves = everyone if same else pool.user_ids.find(query.user_ids.labels)
        self.pool_size = pool.n_users
        self._pool = self._totals(pool, baselines[1])
        self._query = self._pool if query is pool else self._totals(query, baselines[0])
        candidates = self._pool.ratings
        if among is not None:
            candidates = candidates.select(among[candidates.users])
        self._raters = candidates.by_item
        low, high = pool.scale
        self._relevant = (settings.liked_from(pool.scale) - low) / (high - low)
        self._singularities = self._rarities() if settings.similarity == "singularities" else None
        mine = self._query.ratings
        co_ratings = mine.user_sums(self._raters.user_counts.astype(np.float64).take(mine.items))
        self.most_neighbors: Offsets = np.minimum(co_ratings, pool.n_users).astype(np.int64)

    def of(self, users: Indices) -> SparseRows:
        """The similarities of these users to all who share an item. NaN is undefined."""
        s, mine, raters = self.settings, self._query.ratings, self._raters
        width = 4 if self._singularities is None else 7
        room = int(self.most_neighbors[users].sum()) + 1
        ends, others = np.zeros(len(users) + 1, np.int64), np.empty(room, np.int32)
        sums, cells = np.empty((width, room)), aligned_zeros(self.pool_size, width)
        loops.co_rating_sums(
            users,
            mine.rows,
            raters.rows,
            self._singularities,
            self._relevant,
            cells,
            ends,
            others,
            sums,
        )
        sums, others = sums[:, : ends[-1]], others[: ends[-1]]
        with np.errstate(invalid="ignore", divide="ignore"):
            overlaps = Overlaps(list(sums), users, ends, others, self._query, self._pool)
            values = self._measure.formula(overlaps)
        if s.shrinkage:
            values *= sums[0] / (sums[0] + s.shrinkage)
        if s.min_overlap > 1:
            values[sums[0] < s.min_overlap] = np.nan
        return SparseRows(ends, others, values)

    def _totals(self, ratings: Ratings, baseline: Biases | None) -> Totals:
        if self.settings.binarize is not None:
            ratings = ratings.select(
                ratings.values >= with_slack(self.settings.binarize, ratings.scale)
            )
        ratings = baseline.residuals(ratings) if baseline else ratings
        values = self._measure.transform(ratings) if len(ratings) else ratings.values
        return Totals(ratings.with_values(values))

    def _rarities(self) -> Floats:
        """N and P of each item: 1 - the share of all users who rated it low, and high."""
        pool = self._pool.ratings
        high = pool.item_sums((pool.values >= self._relevant).astype(np.float64))
        rarities: Floats = 1 - np.column_stack([pool.item_counts - high, high]) / pool.n_users
        return rarities


def dense_rows(rows: SparseRows, width: int) -> Floats:
    """With NaN where there is no entry."""
    dense = np.full((len(rows.starts) - 1, width), np.nan)
    firsts = np.repeat(width * np.arange(len(dense)), np.diff(rows.starts))
    dense.ravel()[firsts + rows.columns] = rows.values
    return dense


def similarity_memory(data: Ratings) -> int:
    """The bytes for working out similarities, a block of rows at a time."""
    return 80 * len(data) + 400 * max(data.n_users, data.n_items)
