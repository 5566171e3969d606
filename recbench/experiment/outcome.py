"""What a fit leaves behind, and where that waits until the tables are made."""

import os
import pickle
import threading
import weakref
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile, gettempdir

from recbench.core.arrays import Floats, Indices, Mask, Offsets
from recbench.core.errors import InputError
from recbench.core.table import Row
from recbench.evaluation.answers import Answers, Holdout, Lists, Predictions
from recbench.experiment.plan import Fit

BYTES_IN_MEMORY = 64_000_000


@dataclass(frozen=True, eq=False)
class Outcome:
    """A fit's predictions, lists or both; and on a validation fold, their scores.

    Every array has an entry for each step.
    """

    fit_seconds: Floats
    predict_seconds: Floats
    threads: int
    factor_log: list[Row]
    validation_scores: Floats | None = None
    scores: Floats | None = None
    unaided: Mask | None = None
    items: Indices | None = None
    covered: Offsets | None = None
    examples: list[list[int]] = field(default_factory=list)
    """On the first split, a few items, each followed by those most like it."""
    files_read: dict[str, str] = field(default_factory=dict)
    """The files that a plugin had opened, each with its stamp at the time."""

    def answers(self, holdout: Holdout, step: int) -> Answers:
        predictions = lists = None
        if self.scores is not None and self.unaided is not None:
            predictions = Predictions(holdout, self.scores[step], self.unaided[step])
        if self.items is not None and self.covered is not None:
            lists = Lists(holdout, self.items[step], self.covered[step])
        return Answers(holdout, predictions, lists)


@dataclass(frozen=True)
class Failure:
    message: str


class Shelf:
    """A run's outcomes: the first in memory, and the rest in a temporary file of the shelf's own.

    Together they may exceed memory, and the cache may lose them at any time.
    """

    def __init__(self) -> None:
        self._file = TemporaryFile(prefix="recbench-")  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)  # with no flush, which a full disk would fail
        self._lock, self._room = threading.Lock(), BYTES_IN_MEMORY
        self._kept: dict[Fit, Outcome | int] = {}
        """Each outcome, or its position in the file."""

    def get(self, fit: Fit) -> Outcome:
        if isinstance(kept := self._kept[fit], Outcome):
            return kept
        with self._lock:
            self._file.seek(kept)
            outcome: Outcome = pickle.load(self._file)
        return outcome

    def add(self, fit: Fit, outcome: Outcome) -> None:
        if fit.goal:  # a candidate's scores are all that a run needs of it
            outcome = replace(outcome, scores=None, unaided=None, items=None, covered=None)
        with self._lock:
            self._room -= sum(getattr(value, "nbytes", 0) for value in vars(outcome).values())
            if self._room >= 0:
                self._kept[fit] = outcome
                return
            try:
                self._kept[fit] = self._file.seek(0, os.SEEK_END)
                pickle.dump(outcome, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"{gettempdir()}: cannot write a temporary file ({error.strerror}). "
                    "Make room, or set TMPDIR to another folder."
                ) from None
