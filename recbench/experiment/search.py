"""Choosing settings on validation data, by a search that is asked and told."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, Protocol

from recbench.config.entries import Grid, combinations
from recbench.evaluation.folds import FoldKey
from recbench.experiment.plan import Trial, Variant


class Search(Protocol):
    def ask(self) -> list[dict[str, Any]]:
        """The settings to try next, side by side. An empty list ends the search."""

    def tell(self, losses: Sequence[float]) -> None:
        """How those did, in order. Lower is better, and no score at all is infinite."""


class GridSearch:
    """Tries every combination, all at once."""

    def __init__(self, grid: Grid) -> None:
        self._untried = combinations(grid)

    def ask(self) -> list[dict[str, Any]]:
        return self._untried

    def tell(self, losses: Sequence[float]) -> None:
        self._untried = []


class Study:
    """One variant on one split: any search on its validation fold, then one trial on its test."""

    def __init__(self, variant: Variant, split: int) -> None:
        self.variant, self.split, self._metric = variant, split, variant.metric
        self._search: Search = GridSearch(variant.tune)
        self._scores: dict[Trial, float] = {}
        """The validation score of each candidate whose fit worked."""
        self.winner: Trial | None = None

    def ask(self) -> list[Trial]:
        """The next candidates, or else the test trial. Nothing if every candidate failed."""
        test, validation = FoldKey(self.split), FoldKey(self.split, validation=True)
        if not self.variant.tune:
            return [Trial(self.variant, test)]
        if candidates := self._search.ask():
            return [Trial(self.variant, validation, tuned) for tuned in candidates]
        if not self._scores:
            return []
        self.winner = min(self._scores, key=lambda trial: self._metric.loss(self._scores[trial]))
        return [Trial(self.variant, test, self.winner.tuned)]

    def tell(self, candidates: Sequence[Trial], scores: Mapping[Trial, float]) -> None:
        """Take the scores of the candidates that were last asked for. A failed one has none."""
        self._scores |= {trial: scores[trial] for trial in candidates if trial in scores}
        self._search.tell([self._metric.loss(scores.get(trial, nan)) for trial in candidates])
