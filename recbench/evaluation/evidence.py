"""What a metric may look at: the held-out ratings, and one model's answers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices, Mask, Offsets
from recbench.datasets.ratings import Ratings


class Holdout:
    """One split's test ratings, and the training counts that metrics need."""

    def __init__(self, data: Ratings, is_test: Mask, threshold: float) -> None:
        self.test = data.select(is_test)
        self.users: Indices = np.flatnonzero(self.test.user_counts).astype(np.int32)
        self.user_counts = data.user_counts - self.test.user_counts
        self.item_counts = data.item_counts - self.test.item_counts
        self.relevant: Mask = self.test.values >= threshold
        self.n_relevant = self.per_user(self.relevant)

    def per_user(self, values: NDArray[Any]) -> Floats:
        """Sum values, one per test rating, for each test user."""
        return self.test.user_sums(np.asarray(values, dtype=np.float64))[self.users]


@dataclass(frozen=True, eq=False)
class Evidence:
    holdout: Holdout
    scores: Floats
    """Unclipped, one per test rating. NaN where neither the model nor its fallback answered."""
    unaided: Mask
    """Which test ratings the model answered without its fallback."""
    lists: Indices
    """Test users x length: the best unseen items. Past a short list's end, no item's index."""
    covered: Offsets
    """How many unseen items have a score, per test user."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def predicted(self) -> Mask:
        return ~np.isnan(self.scores)

    @cached_property
    def n_predicted(self) -> Floats:
        return self.holdout.per_user(self.predicted)

    @cached_property
    def errors(self) -> Floats:
        """Absolute errors of the predictions clipped to the scale; 0 where there is none."""
        test = self.holdout.test
        return np.where(self.predicted, np.abs(self.scores.clip(*test.scale) - test.values), 0)

    @cached_property
    def hit_ranks(self) -> Floats:
        """Each relevant prediction's rank among its user's, from 1. Infinite for the others."""
        test = self.holdout.test
        ranks = np.empty(len(test))
        order = np.lexsort((-self.scores, test.users))  # stable, and NaN sorts last
        ranks[order] = np.arange(1, len(test) + 1) - test.starts[test.users]
        return np.where(self.predicted & self.holdout.relevant, ranks, np.inf)

    @cached_property
    def listed(self) -> Mask:
        return self.lists < self.holdout.test.n_items

    @cached_property
    def list_hits(self) -> Mask:
        """Which places in the lists hold a relevant test item."""
        test, relevant = self.holdout.test, self.holdout.relevant
        wanted = test.users[relevant].astype(np.int64) << 32 | test.items[relevant]
        offered = self.holdout.users[:, None].astype(np.int64) << 32 | self.lists
        hits: Mask = np.append(wanted, -1)[np.searchsorted(wanted, offered)] == offered
        return hits

    def shared_with(self, other: "Evidence") -> "Evidence":
        """This evidence on the test ratings that both predicted."""
        if not (self.predicted & ~other.predicted).any():
            return self
        return replace(self, scores=np.where(other.predicted, self.scores, np.nan))
