"""Running an experiment's fits: those that the cache lacks, tuning first."""

from collections import defaultdict
from typing import Any

import numpy as np

from recbench.core.errors import FitError
from recbench.core.progress import listener
from recbench.core.table import Row, as_text
from recbench.core.threads import spread
from recbench.evaluation.metrics import METRICS
from recbench.experiment import plan
from recbench.experiment.cache import Cache
from recbench.experiment.executors import Executor
from recbench.experiment.experiment import Experiment
from recbench.experiment.fitting import Failure, Outcome, attempt, memory
from recbench.experiment.parts import Part
from recbench.experiment.plan import Fit, Plan, Trial, Variant


class Runner:
    """Outcomes wait in the cache, not in memory, until the tables are made."""

    def __init__(self, experiment: Experiment, cache: Cache, *, fresh: bool = False) -> None:
        self.experiment, self.config = experiment, experiment.config
        self.plan: Plan = dict(experiment.first_plan)
        self.status: dict[Fit, str] = {}
        self.failures: dict[Fit, Failure] = {}
        self.validation_scores: dict[Trial, float] = {}
        self.winners: list[Trial] = []
        self._cache, self._fresh = cache, fresh or self.config.timing

    def run(self, executor: Executor) -> None:
        self._execute(executor, "fitting")
        self._choose()
        self._execute(executor, "refitting")

    def preview(self) -> list[Row]:
        """The fits that `run` would do. Those that wait for tuning have no settings yet."""
        self._look_up()
        if all(fit in self.status for fit in plan.fits_of(self.plan) if fit.part.validation):
            self._choose()
            self._look_up()
        rows = [
            {**self.describe(fit, trials), "memory_mb": memory(fit, self.experiment.parts) // 10**6}
            for fit, trials in plan.fits_of(self.plan).items()
        ]
        tuned = [row for row in rows if row["stage"] == "validation" and not self.winners]
        waiting = {"stage": "test", "settings": "", "status": "after tuning"}
        return rows + list({(r["label"], r["split"]): r | waiting for r in tuned}.values())

    def describe(self, fit: Fit, trials: list[Trial]) -> Row:
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for trial in trials:
            for name, value in (trial.variant.swept | trial.tuned).items():
                values[name][as_text(value)] = None
        return {
            "label": ", ".join(dict.fromkeys(trial.variant.label for trial in trials)),
            "split": fit.part.split,
            "stage": "validation" if fit.part.validation else "test",
            "settings": " ".join(f"{name}={_abridged(list(v))}" for name, v in values.items()),
            "status": self.status.get(fit, "to do"),
        }

    def outcome(self, fit: Fit) -> Outcome | None:
        """None if the fit failed. An entry that was deleted since is simply made again."""
        if fit in self.failures:
            return None
        outcome = self._cache.get(fit) or attempt(fit, self.experiment.parts)
        if isinstance(outcome, Failure):
            raise FitError(outcome.message)
        return outcome

    def _look_up(self) -> list[Fit]:
        """Mark the fits that are cached, and return the others."""
        new = [fit for fit in plan.fits_of(self.plan) if fit not in self.status]
        if not self._fresh:
            self.status |= {fit: "cached" for fit in new if self._cache.get(fit)}
        return [fit for fit in new if fit not in self.status]

    def _execute(self, executor: Executor, doing: str) -> None:
        if not (missing := self._look_up()):
            return
        trials_of, hear = plan.fits_of(self.plan), listener.get()
        with hear.task(f"{self.experiment.source.stem}: {doing}", len(missing), "fit") as advance:

            def finish(fit: Fit, result: Outcome | Failure) -> None:
                if isinstance(result, Failure):
                    self.status[fit], self.failures[fit] = "failed", result
                    hear.say(f"A fit of {trials_of[fit][0].variant.label} failed. Going on.")
                else:
                    self._cache.put(fit, result)
                    self.status[fit] = "done"
                advance(1)

            executor.run(missing, finish, one_at_a_time=self.config.timing)

    def _choose(self) -> None:
        """Score the candidates on their validation ratings, and plan each winner's refit."""
        metric = METRICS[self.config.tuning.metric]
        fits_by_part: dict[Part, dict[Fit, list[Trial]]] = defaultdict(dict)
        for fit, trials in plan.fits_of(self.plan).items():
            if fit.part.validation:
                fits_by_part[fit.part][fit] = trials

        def score(part: Part) -> None:
            holdout = self.experiment.holdout(part)
            for fit, trials in fits_by_part[part].items():
                if outcome := self.outcome(fit):
                    for trial in trials:
                        evidence = outcome.evidence(holdout, self.plan[trial].step)
                        terms = metric.terms(evidence, self.config.top_n[0])
                        self.validation_scores[trial] = metric.value(terms)

        spread(score, fits_by_part)
        rivals: dict[tuple[Variant, Part], list[Trial]] = defaultdict(list)
        for trial in self.plan:
            if trial in self.validation_scores:
                rivals[trial.variant, trial.part].append(trial)
        sign = -1 if metric.higher_is_better else 1
        for group in rivals.values():
            losses = [sign * self.validation_scores[trial] for trial in group]
            self.winners.append(group[np.argsort(losses, kind="stable")[0]])  # NaN sorts last
        refits = [Trial(won.variant, Part(won.part.split), won.tuned) for won in self.winners]
        self.plan |= plan.plan(self.config, refits)


def _abridged(values: list[Any]) -> str:
    return ",".join(values if len(values) <= 4 else [values[0], "...", values[-1]])
