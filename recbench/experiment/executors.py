"""Where fits run: in this process's threads. `cluster` has the other way."""

from collections.abc import Callable, Sequence
from typing import Protocol

from recbench.core.memory import how_many_fit
from recbench.core.threads import spread
from recbench.experiment.fitting import Failure, Outcome, attempt, memory
from recbench.experiment.parts import Parts
from recbench.experiment.plan import Fit

Finish = Callable[[Fit, Outcome | Failure], None]


class Executor(Protocol):
    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        """Attempt every fit, and call `finish` as each one ends."""


class Local:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        at_once = 1 if one_at_a_time else how_many_fit(memory(fit, self._parts) for fit in fits)
        spread(lambda fit: finish(fit, attempt(fit, self._parts)), fits, at_once)
        self._parts.release()
