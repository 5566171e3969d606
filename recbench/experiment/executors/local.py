"""Running fits in this process's threads, as many at once as memory allows."""

from collections.abc import Sequence

from recbench.core.memory import how_many_fit
from recbench.core.threads import budget, parallel_map
from recbench.evaluation.folds import Folds
from recbench.experiment.executors import Finish
from recbench.experiment.fitting import memory
from recbench.experiment.plan import Fit
from recbench.experiment.reads import attempt_watched

LARGE_FIT = 10**9
"""A fit of so many bytes keeps two threads busy, so a second beside it would only take memory."""


class Local:
    def __init__(self, folds: Folds) -> None:
        self._folds = folds

    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        needs = [memory(fit, self._folds) for fit in fits]
        at_once = 1 if one_at_a_time else how_many_fit(needs)
        if max(needs) > LARGE_FIT:
            at_once = min(at_once, max(1, budget.size // 2))
        parallel_map(lambda fit: finish(fit, attempt_watched(fit, self._folds)), fits, at_once)
        self._folds.release()
