"""What a fit leaves behind, and where that waits until the tables are made."""

import os
import pickle
import threading
import weakref
from dataclasses import dataclass
from tempfile import TemporaryFile, gettempdir

from recbench.core.arrays import Floats, Indices, Mask, Offsets
from recbench.core.errors import InputError
from recbench.core.table import Row
from recbench.evaluation.answers import Answers, Holdout, Lists, Predictions
from recbench.experiment.plan import Fit


@dataclass(frozen=True, eq=False)
class Outcome:
    """A fit's predictions, lists or both; or on a validation fold, just their scores.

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
    """A run's outcomes, in a temporary file that lasts as long as the shelf.

    Together they may exceed memory, and the cache may lose them at any time.
    """

    def __init__(self) -> None:
        self._file = TemporaryFile(prefix="recbench-")  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)  # with no flush, which a full disk would fail
        self._lock = threading.Lock()
        self._positions: dict[Fit, int] = {}

    def get(self, fit: Fit) -> Outcome:
        with self._lock:
            self._file.seek(self._positions[fit])
            outcome: Outcome = pickle.load(self._file)
        return outcome

    def add(self, fit: Fit, outcome: Outcome) -> None:
        with self._lock:
            try:
                self._positions[fit] = self._file.seek(0, os.SEEK_END)
                pickle.dump(outcome, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"{gettempdir()}: cannot write a temporary file ({error.strerror}). "
                    "Make room, or set TMPDIR to another folder."
                ) from None
