"""Running an experiment in rounds: ask each study for trials, fit them, and tell it the scores."""

from collections.abc import Iterable, Iterator
from itertools import count
from math import inf
from types import MappingProxyType

from recbench.core.progress import listener
from recbench.core.table import Row
from recbench.experiment.cache import Cache
from recbench.experiment.executors import Executor
from recbench.experiment.experiment import Experiment
from recbench.experiment.fitting import memory, validated
from recbench.experiment.outcome import Failure, Outcome, Shelf
from recbench.experiment.plan import Fit, Plan, Slot, Trial
from recbench.experiment.run import Run, Status
from recbench.experiment.study import Study


def preview(experiment: Experiment, cache: Cache) -> list[Row]:
    """The fits that a run would do. Those that wait for tuning have no settings yet."""
    run = Runner(experiment, cache, None).run()
    megabytes = {fit: memory(fit, experiment.folds) // 10**6 for fit in run.plan.fits}
    rows = [run.describe(fit) | {"memory_mb": size} for fit, size in megabytes.items()]
    tuning = [row for row in rows if (row["stage"], row["status"]) == ("validation", "to do")]
    waiting = {"stage": "test", "settings": "", "status": "after tuning"}
    return rows + list({(row["label"], row["split"]): row | waiting for row in tuning}.values())


class Runner:
    """Does the fits that the cache lacks. With no executor, it goes as far as the cache allows."""

    def __init__(self, experiment: Experiment, cache: Cache, executor: Executor | None) -> None:
        self._experiment, self._config = experiment, experiment.config
        self._cache, self._executor, self._shelf = cache, executor, Shelf()
        self._statuses: dict[Fit, Status] = {}
        self._errors: dict[Fit, str] = {}

    def run(self) -> Run:
        # In order of split, since a study may look at its fold, and only the latest is kept.
        studies = self._experiment.studies()
        going = sorted(studies, key=lambda study: study.fold)
        slots: dict[Trial, Slot] = {}
        scores: dict[Trial, float] = {}
        for number in count(1):
            asked = {study: study.ask(_leading_loss(study, studies)) for study in going}
            plan = self._carry_out((*trials for trials in asked.values()), number)
            found = dict(self._validation_scores(plan))
            going = [study for study, trials in asked.items() if self._have_scores(trials, plan)]
            asked |= {study: study.tell(found) for study in going}
            kept = [*trials for trials in asked.values()]
            slots |= {trial: plan.slots[trial] for trial in kept}
            scores |= {trial: found[trial] for trial in kept if trial in found}
            if not going:
                break
        places = {variant: place for place, variant in enumerate(self._experiment.variants)}
        in_order = sorted(slots, key=lambda trial: (places[trial.variant], trial.fold.split))
        return Run(
            self._experiment,
            Plan(MappingProxyType({trial: slots[trial] for trial in in_order})),
            statuses=MappingProxyType(self._statuses),
            errors=MappingProxyType(self._errors),
            outcome=self._shelf.get,
            validation_scores=MappingProxyType(scores),
            winners=tuple(study.winner for study in studies if study.winner),
        )

    def _have_scores(self, trials: list[Trial], plan: Plan) -> bool:
        """Whether these are candidates whose fits have all ended, so that their study goes on."""
        ended = (t.fold.validation and plan.slots[t].fit in self._statuses for t in trials)
        return bool(trials) and all(ended)

    def _carry_out(self, trials: Iterable[Trial], round_number: int) -> Plan:
        """Fit the trials. A late epoch that diverges must not take the earlier ones with it."""
        plan = Plan.of(self._config, self._experiment.threshold, trials)
        self._execute(plan, round_number)
        failed = [fit for fit in plan.fits if fit in self._errors and len(fit.steps) > 1]
        by_epoch = (fit for fit in failed if fit.model().nests == "epochs" and not fit.bars)
        again = (*plan.fits[fit] for fit in by_epoch)
        apart = Plan.of(self._config, self._experiment.threshold, again, share=False)
        self._execute(apart, round_number)
        return Plan({**plan.slots, **apart.slots})

    def _execute(self, plan: Plan, round_number: int) -> None:
        missing = [fit for fit in plan.fits if fit not in self._statuses and not self._reuse(fit)]
        if not missing or self._executor is None:
            return
        hear = listener.get()
        doing = (
            f"tuning, round {round_number}"
            if any(fit.fold.validation for fit in missing)
            else "fitting"
        )
        with hear.task(f"{self._experiment.source.stem}: {doing}", len(missing), "fit") as advance:

            def finish(fit: Fit, result: Outcome | Failure) -> None:
                if isinstance(result, Failure):
                    self._statuses[fit], self._errors[fit] = "failed", result.message
                    if plan.fits[fit][0].bar is None:
                        hear.say(f"A fit of {plan.fits[fit][0].variant.label} failed. Going on.")
                else:
                    self._cache.put(fit, result)
                    self._shelf.add(fit, result)
                    self._statuses[fit] = "done"
                advance(1)

            self._executor.run(missing, finish, one_at_a_time=self._config.timing)

    def _reuse(self, fit: Fit) -> bool:
        """Take the fit from the cache, if it is there."""
        if (outcome := self._cache.get(fit)) is None:
            return False
        if fit.goal:
            outcome = validated(outcome, self._experiment.folds.shared(fit.fold), fit.goal)
        self._shelf.add(fit, outcome)
        self._statuses[fit] = "cached"
        return True

    def _validation_scores(self, plan: Plan) -> Iterator[tuple[Trial, float]]:
        for fit, trials in plan.fits.items():
            worked = fit.goal and self._statuses.get(fit) in ("done", "cached")
            if worked and (scores := self._shelf.get(fit).validation_scores) is not None:
                steps = {trial: plan.slots[trial].step for trial in trials}
                yield from ((t, float(scores[n])) for t, n in steps.items() if n < len(scores))


def _leading_loss(study: Study, studies: Iterable[Study]) -> float:
    """The least validation loss so far, among the studies whose losses compare with its own."""
    if study.variant.tuning.margin is None:
        return inf
    task = study.fold, study.variant.metric
    return min(other.best_loss for other in studies if (other.fold, other.variant.metric) == task)
