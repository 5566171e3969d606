"""Where fits run: in this process's threads. `cluster` has the other way."""

from collections.abc import Callable, Sequence
from typing import Protocol

from recbench.core.memory import MemoryGate, free_memory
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
        gate = MemoryGate(int(0.8 * free_memory()))

        def work(fit: Fit) -> None:
            with gate.holding(memory(fit, self._parts)):
                finish(fit, attempt(fit, self._parts))

        if one_at_a_time:
            for fit in fits:
                work(fit)
        else:
            spread(work, fits)
        self._parts.release()
