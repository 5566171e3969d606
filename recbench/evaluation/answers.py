"""What a metric may look at: the held-out interactions, and one model's answers to them.

All metrics share these arrays, so they are read-only.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices, Mask, Offsets, freeze_arrays, read_only
from recbench.data.interactions import ABSENT, Interactions
from recbench.data.ratings import Ratings
from recbench.data.scale import with_slack


class Holdout:
    """One fold's test interactions, and what metrics need to know of the others.

    A rating is relevant from `threshold` up. Interactions that are not ratings all are. The counts
    are of each user's interactions that the model knows, and of each item's that it trained on.
    """

    def __init__(
        self,
        test: Interactions,
        threshold: float | None,
        user_counts: Offsets,
        item_counts: Offsets,
        late_repeats: int = 0,
    ) -> None:
        self.test, self.user_counts, self.item_counts = test, user_counts, item_counts
        self.late_repeats = late_repeats
        self.users: Indices = np.flatnonzero(test.user_counts).astype(np.int32)
        self.relevant: Mask = np.ones(len(test), dtype=bool)
        if isinstance(test, Ratings) and threshold is not None:
            self.relevant = test.values >= with_slack(threshold, test.scale)
        self.n_relevant = self.per_user(self.relevant)
        freeze_arrays(self)

    def per_user(self, values: NDArray[Any]) -> Floats:
        """Sum values, one per test interaction, for each test user."""
        return self.test.user_sums(np.asarray(values, dtype=np.float64))[self.users]


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's scores of the test ratings."""

    holdout: Holdout
    scores: Floats
    """Unclipped. NaN where neither the model nor its fallback answered."""
    unaided: Mask
    """Which test ratings the model answered without its fallback."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @cached_property
    def predicted(self) -> Mask:
        return read_only(~np.isnan(self.scores))

    @cached_property
    def n_predicted(self) -> Floats:
        return read_only(self.holdout.per_user(self.predicted))

    @cached_property
    def errors(self) -> Floats:
        """Absolute errors of the predictions clipped to the scale; 0 where there is none."""
        test = self.holdout.test
        assert isinstance(test, Ratings)
        gaps = np.abs(self.scores.clip(*test.scale) - test.values)
        return read_only(np.where(self.predicted, gaps, 0))

    @cached_property
    def hit_ranks(self) -> Floats:
        """Each relevant prediction's rank among its user's, from 1. Infinite for the others."""
        test = self.holdout.test
        ranks = np.empty(len(test))
        order = np.lexsort((-self.scores, test.users))  # stable, and NaN sorts last
        ranks[order] = np.arange(1, len(test) + 1) - test.starts[test.users]
        return read_only(np.where(self.predicted & self.holdout.relevant, ranks, np.inf))


@dataclass(frozen=True, eq=False)
class Lists:
    """A model's best unseen items for each test user."""

    holdout: Holdout
    items: Indices
    """Test users x length. Past a short list's end, no item's index."""
    covered: Offsets
    """How many unseen items have a score, per test user."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @cached_property
    def occupied(self) -> Mask:
        """Which places in the lists hold an item."""
        return read_only(self.items < self.holdout.test.n_items)

    @cached_property
    def hits(self) -> Mask:
        """Which places hold a relevant test item."""
        owners = np.broadcast_to(self.holdout.users[:, None], self.items.shape)
        positions = self.holdout.test.find(owners, self.items)
        hits: Mask = (positions != ABSENT) & self.holdout.relevant[positions]
        return read_only(hits)


class Answers(NamedTuple):
    """What one model gave on one fold: predictions, lists or both, as its metrics need."""

    holdout: Holdout
    predictions: Predictions | None = None
    lists: Lists | None = None

    def shared_with(self, other: Answers) -> Answers:
        """These answers, without the predictions on which the other model abstained."""
        ours, theirs = self.predictions, other.predictions
        if ours is None or theirs is None or not (ours.predicted & ~theirs.predicted).any():
            return self
        scores = np.where(theirs.predicted, ours.scores, np.nan)
        return self._replace(predictions=replace(ours, scores=scores))
