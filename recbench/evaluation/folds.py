"""Each split's training and test data, made on demand and shared between fits."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recbench.core.arrays import Floats, Mask
from recbench.core.errors import InputError
from recbench.data.interactions import Interactions
from recbench.data.summary import digest
from recbench.data.transforms import without_unit_weights, without_unrated_items
from recbench.evaluation.answers import Holdout
from recbench.evaluation.splits import Split, Whose

TRAIN_SHARE = "train_share"
"""In results, it is a swept setting that all models have."""
OUTER, INNER, THINNING = 1, 2, 3
"""Streams of random numbers, apart from each other and from the models'."""


class FoldKey(NamedTuple):
    """Names a split's own fold, or the validation fold inside its training set."""

    split: int
    validation: float = 0
    """The share of the training set that it holds out."""
    train_share: float = 1
    """How much of the split's training set there is to begin with."""

    @property
    def outer(self) -> FoldKey:
        return self._replace(validation=0)


@dataclass(frozen=True)
class Fold:
    """Parts of one dataset that share no pair, and all have its ids."""

    train: Interactions
    test: Interactions
    revealed: Interactions | None = None
    """If the test users are held out of training: their other interactions, to fold in."""
    late_repeats: int = 0
    """How many rows of training pairs were left out, as they came after a cut in time."""

    def holdout(self, threshold: float | None) -> Holdout:
        folded_in = 0 if self.revealed is None else self.revealed.user_counts
        counts = self.train.user_counts + folded_in, self.train.item_counts
        return Holdout(self.test, threshold, *counts, self.late_repeats)


class Folds:
    """Everything that a fit needs besides its model. A cluster's workers each get one copy.

    `given` marks the test sets of a split that is read, and not drawn.
    """

    def __init__(
        self,
        data: Interactions,
        split: Split,
        seed: int,
        given: Sequence[Mask] = (),
    ) -> None:
        self.data = without_unrated_items(data)
        self.split, self.seed = split, seed
        self._given = given
        self._packed_masks: dict[FoldKey, Any] = {}
        self._latest: dict[FoldKey, Fold] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Folds, (self.data, self.split, self.seed, self._given)

    def shared(self, key: FoldKey) -> Fold:
        """`divide` for fits. They come in order of fold, so only the latest is kept."""
        with self._lock:
            if key not in self._latest:
                self.release()
                self._latest[key] = self.divide(key)
            return self._latest[key]

    def release(self) -> None:
        self._latest.clear()

    def divide(self, key: FoldKey) -> Fold:
        fold = self._parts(key)
        # Only a further cut needs the repeats, which may be as large as the data.
        parts = {name: part for name, part in vars(fold).items() if isinstance(part, Interactions)}
        bare: dict[str, Any] = {
            n: replace(p, repeats=None) for n, p in parts.items() if p.repeats is not None
        }
        return replace(fold, **bare)

    def is_test(self, key: FoldKey) -> Mask:
        """Which interactions are held out: of the data, or for validation of the training set."""
        key = key if key.validation else FoldKey(key.split)
        if key not in self._packed_masks:
            mask = self._draw(key)
            if mask.all() or not mask.any():
                part = "the validation part of " if key.validation else ""
                raise InputError(
                    f"{part}split {key.split} leaves no "
                    f"{'training' if mask.any() else 'test'} {self.data.noun}s. "
                    "Change its settings."
                )
            self._packed_masks[key] = np.packbits(mask), len(mask)
        bits, count = self._packed_masks[key]
        return np.unpackbits(bits, count=count).view(np.bool_)

    def identity(self, key: FoldKey) -> list[Any]:
        """All that decides what a model sees of the fold, and its random numbers."""
        chain = [key.outer, key] if key.validation else [key]
        masks = [hashlib.sha256(np.packbits(self.is_test(k)).data).hexdigest() for k in chain]
        splits = map(self._split_of, chain)
        manners = [(split.holds_users_out, split.cut_in_time, split.is_chosen) for split in splits]
        return [
            self.data_digest,
            masks,
            manners,
            self.seed,
            key.split,
            self.cut(key),
            key.train_share,
        ]

    def cut(self, key: FoldKey) -> int:
        """The number of the split whose data it has: its own, or that of which it is a repeat."""
        return key.split % self.split.parts if self.split.is_fixed else key.split

    @cached_property
    def data_digest(self) -> str:
        return digest(self.data)

    def _split_of(self, key: FoldKey) -> Split:
        return self.split.inner(key.validation) if key.validation else self.split

    def _parts(self, key: FoldKey) -> Fold:
        fold = self._cut_out(key)
        if key.validation or key.train_share == 1:
            return fold
        # One order serves all shares, so that each holds the smaller ones.
        order = np.random.default_rng([self.seed, THINNING, self.cut(key)]).permutation(
            len(fold.train)
        )
        kept = order < max(1, round(key.train_share * len(order)))
        return replace(fold, train=fold.train.select(kept))

    def _cut_out(self, key: FoldKey) -> Fold:
        whole, is_test, split = self._whole(key), self.is_test(key), self._split_of(key)
        test = whole.select(is_test)
        if split.holds_users_out:
            held_out = (test.user_counts > 0)[whole.users]
            return Fold(whole.select(~held_out), test, revealed=whole.select(held_out & ~is_test))
        train = whole.select(~is_test)
        whose = split.cut_in_time or (split.is_chosen and whole.repeats and _cut(train, test))
        return _cut_at_test(train, test, whose) if whose else Fold(train, test)

    def _whole(self, key: FoldKey) -> Interactions:
        """What the fold divides."""
        return self._parts(key.outer).train if key.validation else self.data

    def _draw(self, key: FoldKey) -> Mask:
        if self._given and not key.validation:
            return self._given[self.cut(key)]
        stream = self.seed, INNER if key.validation else OUTER
        return self._split_of(key).draw(self._whole(key), stream, self.cut(key))


def _cut(train: Interactions, test: Interactions) -> Whose | None:
    """Whose test pairs all come after their training pairs."""
    assert train.times is not None
    assert test.times is not None
    if train.times.max() <= test.times.min():
        return "all"
    is_before = train.times <= _first_times(test)[train.users]
    return "each user" if is_before.all() else None


def _first_times(data: Interactions) -> Floats:
    assert data.times is not None
    times = np.full(data.n_users, np.inf)
    np.minimum.at(times, data.users, data.times)
    return times


def _cut_at_test(train: Interactions, test: Interactions, whose: Whose) -> Fold:
    """Without the amounts that training pairs gained from the first test interaction on."""
    if not (repeats := train.repeats):
        return Fold(without_unit_weights(train), test)
    assert train.values is not None
    assert train.times is not None
    cuts = _first_times(test)
    if whose == "all":
        cuts[:] = cuts.min()
    # A training pair may start at the very instant of the cut.
    is_first = repeats.times == train.times[repeats.positions]
    earlier = repeats.where(is_first | (repeats.times < cuts[train.users[repeats.positions]]))
    train = replace(train, values=earlier.totals(train.values), repeats=earlier)
    # Even that there are weights at all must not be known from later rows alone.
    return Fold(without_unit_weights(train), test, late_repeats=len(repeats) - len(earlier))
