"""Each split's training and test data, made on demand and shared between fits."""

import hashlib
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recbench.core.arrays import Mask
from recbench.core.errors import InputError
from recbench.data.interactions import Interactions
from recbench.data.summary import digest
from recbench.evaluation.answers import Holdout
from recbench.evaluation.splits import Split

OUTER, INNER = 1, 2
"""Streams of random numbers, apart from each other and from the models'."""


class FoldKey(NamedTuple):
    """Names a split's own fold, or the validation fold inside its training set."""

    split: int
    validation: bool = False


@dataclass(frozen=True)
class Fold:
    """Parts of one dataset that share no pair, and all have its ids."""

    train: Interactions
    test: Interactions
    revealed: Interactions | None = None
    """If the test users are held out of training: their other interactions, to fold in."""

    def holdout(self, threshold: float) -> Holdout:
        folded_in = 0 if self.revealed is None else self.revealed.user_counts
        return Holdout(
            self.test, threshold, self.train.user_counts + folded_in, self.train.item_counts
        )


class Folds:
    """Everything that a fit needs besides its model. A cluster's workers each get one copy.

    `given` marks the test set of a split that is read, and not drawn.
    """

    def __init__(
        self,
        data: Interactions,
        split: Split,
        seed: int,
        validation: float,
        given: Mask | None = None,
    ) -> None:
        self.data, self.split, self.seed, self.validation = data, split, seed, validation
        self._given = given
        self._packed_masks: dict[FoldKey, Any] = {}
        self._latest: dict[FoldKey, Fold] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Folds, (self.data, self.split, self.seed, self.validation, self._given)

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
        whole, is_test = self._whole(key), self.is_test(key)
        test = whole.select(is_test)
        if not self._split_of(key).holds_users_out:
            return Fold(whole.select(~is_test), test)
        held_out = (test.user_counts > 0)[whole.users]
        return Fold(whole.select(~held_out), test, revealed=whole.select(held_out & ~is_test))

    def is_test(self, key: FoldKey) -> Mask:
        """Which interactions are held out: of the data, or for validation of the training set."""
        if key not in self._packed_masks:
            mask = self._draw(key)
            if mask.all() or not mask.any():
                raise InputError(
                    f"{'the validation part of ' * key.validation}split {key.split} leaves no "
                    f"{'training' if mask.any() else 'test'} ratings. Change its settings."
                )
            self._packed_masks[key] = np.packbits(mask), len(mask)
        bits, count = self._packed_masks[key]
        return np.unpackbits(bits, count=count).view(np.bool_)

    def identity(self, key: FoldKey) -> list[Any]:
        """All that decides what a model sees of the fold, and its random numbers."""
        chain = [FoldKey(key.split), key] if key.validation else [key]
        masks = [hashlib.sha256(np.packbits(self.is_test(k)).data).hexdigest() for k in chain]
        held_out = [self._split_of(k).holds_users_out for k in chain]
        return [self.data_digest, masks, held_out, self.seed, key.split]

    @cached_property
    def data_digest(self) -> str:
        return digest(self.data)

    def _split_of(self, key: FoldKey) -> Split:
        return self.split.inner(self.validation) if key.validation else self.split

    def _whole(self, key: FoldKey) -> Interactions:
        """What the fold divides."""
        return self.divide(FoldKey(key.split)).train if key.validation else self.data

    def _draw(self, key: FoldKey) -> Mask:
        if self._given is not None and not key.validation:
            return self._given
        stream = self.seed, INNER if key.validation else OUTER
        return self._split_of(key).draw(self._whole(key), stream, key.split)
