"""Where fits run: in this process's threads, or on a Dask cluster."""

from collections.abc import Callable, Sequence
from typing import Protocol

from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit

type Finish = Callable[[Fit, Outcome | Failure], None]


class Executor(Protocol):
    def run(self, fits: Sequence[Fit], finish: Finish, *, one_at_a_time: bool) -> None:
        """Attempt every fit, and call `finish` as each one ends."""
