"""The training and test ratings of each split, made on demand and shared between fits."""

import hashlib
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from recbench.core.arrays import Mask
from recbench.core.errors import InputError
from recbench.datasets.ratings import Ratings
from recbench.evaluation.splits import Split

OUTER, INNER = 1, 2
"""Streams of random numbers, apart from each other and from the models'."""


@dataclass(frozen=True)
class Part:
    """One split, or the validation split inside its training set."""

    split: int
    validation: bool = False


class Parts:
    """Everything that a fit needs besides its model. A cluster's workers each get one copy."""

    def __init__(
        self, data: Ratings, split: Split, seed: int, validation: float, given: Mask | None = None
    ) -> None:
        self.data, self.split, self.seed, self.validation = data, split, seed, validation
        self._given = given
        self._masks: dict[Part, Any] = {}
        self._latest: tuple[Part, Ratings, Ratings] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts, (self.data, self.split, self.seed, self.validation, self._given)

    def whole(self, part: Part) -> Ratings:
        """The ratings that `part` divides."""
        return self.data.select(~self.is_test(Part(part.split))) if part.validation else self.data

    def is_test(self, part: Part) -> Mask:
        """Which ratings of `whole` are held out."""
        if part not in self._masks:
            mask = self._draw(part)
            if mask.all() or not mask.any():
                raise InputError(
                    f"{'the validation part of ' * part.validation}split {part.split} leaves no "
                    f"{'training' if mask.any() else 'test'} ratings. Change its settings."
                )
            self._masks[part] = np.packbits(mask), len(mask)
        bits, count = self._masks[part]
        return np.unpackbits(bits, count=count).view(np.bool_)

    def identity(self, part: Part) -> list[Any]:
        """All that decides what a model sees of `part`, and its random numbers."""
        chain = [Part(part.split), part] if part.validation else [part]
        masks = [hashlib.sha256(np.packbits(self.is_test(p)).data).hexdigest() for p in chain]
        return [self.data.digest, masks, self.seed, part.split]

    def divided(self, part: Part) -> tuple[Ratings, Ratings]:
        """The training and the test ratings. Fits come in order of part, so one is kept."""
        with self._lock:
            if self._latest is None or self._latest[0] != part:
                self.release()
                whole, is_test = self.whole(part), self.is_test(part)
                self._latest = part, whole.select(~is_test), whole.select(is_test)
            return self._latest[1:]

    def release(self) -> None:
        self._latest = None

    def _draw(self, part: Part) -> Mask:
        if part.validation:
            inner = self.split.inner(self.validation)
            return inner.draw(self.whole(part), (self.seed, INNER), part.split)
        if self._given is not None:
            return self._given
        return self.split.draw(self.data, (self.seed, OUTER), part.split)
