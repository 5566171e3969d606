"""Choosing one variant's settings on one split, from validation data alone."""

from collections.abc import Mapping
from math import inf, nan
from statistics import median

import numpy as np

from recbench.config.tuning import is_grid
from recbench.contract.recommender import nesting_setting
from recbench.core.errors import InputError
from recbench.evaluation.folds import FoldKey, Folds
from recbench.experiment.axes import Axis, Tuned
from recbench.experiment.plan import Trial, Variant
from recbench.experiment.search import GridSearch, Search, TPESearch

FEWEST_RIVALS = 3
"""A candidate is pruned only at an epoch that so many earlier ones have reached."""


class Study:
    """Any search on the validation fold, and then one trial on the test fold.

    In a search of ranges, a candidate has a trial at each step of a tuned setting that nests,
    and is judged by the best of them.
    """

    def __init__(self, variant: Variant, split: int, folds: Folds) -> None:
        self.variant, self.split = variant, split
        self.fold = FoldKey(split, variant.tuning.validation, variant.train_share)
        self.winner: Trial | None = None
        self._losses: dict[Trial, float] = {}
        """Of each candidate whose fit worked."""
        self._asked: list[list[Trial]] = []
        self._curves: list[list[float]] = []
        """Each candidate's least loss up to each step that it reached."""
        self._steps: list[Tuned] = [{}]
        self._search: Search = GridSearch(variant.tune) if self._is_grid else self._ranges(folds)

    @property
    def best_loss(self) -> float:
        return min(self._losses.values(), default=inf)

    def ask(self, leading_loss: float = inf) -> list[Trial]:
        """The next candidates' trials, or else the test trial. Nothing if every candidate failed.

        `leading_loss` is the least of all studies that have the same fold and metric.
        """
        if not self.variant.tune:
            return [Trial(self.variant, self.fold.outer)]
        while not self._trails(leading_loss) and (candidates := self._search.ask()):
            self._asked = list(map(self._trials_of, candidates))
            if trials := [*steps for steps in self._asked]:
                return trials
            self.tell({})
        if not self._losses:
            return []
        self.winner = min(self._losses, key=self._losses.__getitem__)
        return [Trial(self.variant, self.fold.outer, self.winner.tuned)]

    def tell(self, scores: Mapping[Trial, float]) -> list[Trial]:
        """Take the scores of the trials that were last asked for, and return each candidate's best.

        A trial has no score if its fit failed, or stopped before it.
        """
        loss, best = self.variant.metric.loss, []
        for trials in filter(None, self._asked):
            losses = {trial: loss(scores[trial]) for trial in trials if trial in scores}
            best.append(min(losses, key=losses.__getitem__, default=trials[-1]))
            if losses:
                self._losses[best[-1]] = losses[best[-1]]
                self._curves.append(np.minimum.accumulate(list(losses.values())).tolist())
        self._search.tell(
            [min((loss(scores.get(t, nan)) for t in each), default=inf) for each in self._asked]
        )
        return best

    @property
    def _is_grid(self) -> bool:
        return is_grid(self.variant.tune)

    def _ranges(self, folds: Folds) -> Search:
        axes = {name: Axis(name, self.variant, folds, self.fold) for name in self.variant.tune}
        model = self.variant.model({n: a.value_at(a.usual_place(), {}) for n, a in axes.items()})
        if (nests := nesting_setting(model)) in axes:
            self._steps = [{str(nests): step} for step in axes.pop(str(nests)).ladder()]
        if not axes:
            return GridSearch({})
        seed = folds.seed if model.settings.seed is None else model.settings.seed
        stream = np.random.default_rng([seed, folds.cut(self.fold)])
        return TPESearch(list(axes.values()), self.variant.tuning, int(stream.integers(2**32)))

    def _trials_of(self, tuned: Tuned) -> list[Trial]:
        """None if the model refuses these settings, as it may a value past a limit of its own."""
        if self._is_grid:
            return [Trial(self.variant, self.fold, tuned)]
        try:
            self.variant.model(tuned | self._steps[-1])
        except InputError:
            return []
        return [
            Trial(self.variant, self.fold, tuned | step, self._bar(place))
            for place, step in enumerate(self._steps)
        ]

    def _bar(self, step: int) -> float:
        """The median of the earlier candidates that got so far."""
        rivals = [curve[step] for curve in self._curves if step < len(curve)]
        return median(rivals) if len(rivals) >= FEWEST_RIVALS else inf

    def _trails(self, leading_loss: float) -> bool:
        margin = self.variant.tuning.margin
        if margin is None or not self._losses:
            return False
        return self.best_loss > leading_loss + margin * abs(leading_loss)
