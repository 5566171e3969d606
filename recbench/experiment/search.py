"""Searches, which are asked for settings to try and then told how those did."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

lazy import optuna

from recbench.config.entries import combinations
from recbench.config.tuning import Tuning
from recbench.experiment.axes import Axis, Tuned

RANDOM_TRIALS = 5


class Search(Protocol):
    def ask(self) -> list[Tuned]:
        """The settings to try next, side by side. An empty list ends the search."""

    def tell(self, losses: Sequence[float]) -> None:
        """How those did, in order. Lower is better, and no score at all is infinite."""


class GridSearch:
    """Tries every combination, all at once."""

    def __init__(self, grid: dict[str, Any]) -> None:
        self._untried = combinations(grid)

    def ask(self) -> list[Tuned]:
        return self._untried

    def tell(self, losses: Sequence[float]) -> None:
        self._untried = []


class TPESearch:
    """The model's defaults, then a few random candidates, then those that Optuna's TPE favors."""

    def __init__(self, axes: Sequence[Axis], tuning: Tuning, seed: int) -> None:
        self._axes, self._at_once, self._left = axes, tuning.at_once, tuning.trials
        self._asked: list[Any] = []
        with _quiet_optuna() as optuna:
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=RANDOM_TRIALS, multivariate=True, constant_liar=True
            )
            self._study = optuna.create_study(sampler=sampler)
            self._study.enqueue_trial({axis.name: axis.usual_place() for axis in axes})

    def ask(self) -> list[Tuned]:
        count = min(self._at_once if self._asked else 1, self._left)
        self._left -= count
        with _quiet_optuna():
            self._asked = [self._study.ask() for _ in range(count)]
            return list(map(self._candidate, self._asked))

    def tell(self, losses: Sequence[float]) -> None:
        for trial, loss in zip(self._asked, losses, strict=True):
            self._study.tell(trial, loss)

    def _candidate(self, trial: Any) -> Tuned:
        tuned: Tuned = {}
        for axis in self._axes:
            if not isinstance(axis.choices, list):
                place = trial.suggest_float(axis.name, 0, 1)
            elif axis.is_ordered:
                place = trial.suggest_int(axis.name, 0, len(axis.choices) - 1)
            else:
                place = trial.suggest_categorical(axis.name, range(len(axis.choices)))
            tuned[axis.name] = axis.value_at(place, tuned)
        return tuned


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield optuna
    finally:
        optuna.logging.set_verbosity(before)
