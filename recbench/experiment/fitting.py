"""Doing one fit: training, answering its fold at each step, and on validation scoring that."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from recbench.contract.recommender import nesting_setting
from recbench.contract.scorers import AS_FITTED, Steps
from recbench.contract.scoring import score_pairs, top_lists
from recbench.contract.training import factor_log, fit_by_epoch, folded_in
from recbench.core.errors import FitError, InputError
from recbench.core.threads import budget
from recbench.data.interactions import Interactions
from recbench.evaluation.folds import Fold, Folds
from recbench.evaluation.metrics import METRICS
from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit, Goal
from recbench.models.plugins import blame
from recbench.serving.examples import example_lists
from recbench.serving.served import Served

PATIENCE = 2
"""A candidate stops after so many steps that are no better than its best."""


def attempt(fit: Fit, folds: Folds) -> Outcome | Failure:
    """Do the fit. Whatever goes wrong in it must not stop the others."""
    try:
        return _perform(fit, folds)
    except CancelledError:
        raise
    except (FitError, InputError) as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        return Failure(blame(error))


def memory(fit: Fit, folds: Folds) -> int:
    """About the most bytes that the fit needs."""
    data, model = folds.data, fit.model()
    tests = int(np.count_nonzero(folds.is_test(fit.fold)))
    lists = min(tests, data.n_users) * min(fit.list_length, data.n_items)
    return model.memory(data) + len(fit.steps) * (32 * tests + 16 * lists)


def _perform(fit: Fit, folds: Folds) -> Outcome:
    fold, pauses = folds.shared(fit.fold), list[Outcome]()
    try:
        for pause in _pauses(fit, fold, folds.seed):
            pauses.append(validated(pause, fold, fit.goal) if fit.goal else pause)
            if fit.bars and _is_hopeless(fit, pauses):
                break
    except FitError:
        if not (fit.bars and pauses):  # a candidate that diverges keeps its earlier epochs
            raise
    arrays = [name for name, value in vars(pauses[-1]).items() if isinstance(value, np.ndarray)]
    joined: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in pauses]) for n in arrays}
    return replace(pauses[-1], **joined)


def _pauses(fit: Fit, fold: Fold, seed: int) -> Iterator[Outcome]:
    seconds, resumed = 0.0, time.perf_counter()
    for model, steps in _train(fit, fold.train, seed):
        seconds += time.perf_counter() - resumed
        yield _answer(model, steps, fit, fold, seconds)
        resumed = time.perf_counter()


def _is_hopeless(fit: Fit, pauses: list[Outcome]) -> bool:
    """Early stopping, and pruning."""
    assert fit.goal
    scores = np.concatenate([np.asarray(pause.validation_scores) for pause in pauses])
    losses = np.array(list(map(METRICS[fit.goal.metric].loss, scores)))
    return bool(
        len(losses) - losses.argmin() > PATIENCE or losses.min() > fit.bars[len(losses) - 1]
    )


def _train(fit: Fit, train: Interactions, seed: int) -> Iterator[tuple[Served, Steps]]:
    """Fit the model, and pause whenever it can answer some of the fit's steps.

    A step that counts epochs is answered when that epoch ends, and any other after the fit.
    """
    model, split = fit.model(), fit.fold.split
    by_epoch = nesting_setting(model) == "epochs"
    if not by_epoch or len(fit.steps) == 1:
        model.fit(train, seed=seed, split=split)
        if factor_log(model):  # one at a time, so that each has its own time
            yield from ((model, [step]) for step in fit.steps)
        else:
            yield model, AS_FITTED if by_epoch else fit.steps
        return
    answered = 0
    for epoch, so_far in enumerate(fit_by_epoch(model, train, seed, split), start=1):
        if epoch in fit.steps[:-1]:
            answered += 1
            yield so_far, AS_FITTED
    # The last step, and any that a stopping rule kept the fit from reaching.
    yield from [(model, AS_FITTED)] * (len(fit.steps) - answered)


def _answer(model: Served, steps: Steps, fit: Fit, fold: Fold, fit_seconds: float) -> Outcome:
    began = time.perf_counter()
    served = model if fold.revealed is None else folded_in(model, fold.revealed)
    answers: dict[str, Any] = {}
    if fit.predicts and fit.list_length:
        served.will_rank()
    if fit.predicts:
        answers |= score_pairs(served, fold.test.pairs, steps, fallback="baseline")._asdict()
        if np.isinf(answers["scores"]).any():
            raise FitError(f"{model.name} gave infinite scores. To abstain, give NaN.")
    predict_seconds = time.perf_counter() - began
    if fit.list_length:
        users = np.flatnonzero(fold.test.user_counts).astype(np.int32)
        lists = top_lists(served, users, fit.list_length, steps)
        answers |= {"items": lists.items, "covered": lists.covered}
    if not fit.predicts:
        predict_seconds = time.perf_counter() - began
    if fit.list_length and fit.fold.split == 0 and not fit.goal:
        with suppress(Exception):  # a model need have no similar items, and its scores stand
            answers["examples"] = example_lists(model)
    log = list(factor_log(model) or ())
    if steps[-1]:
        fit_seconds -= sum(row["seconds"] for row in log[steps[-1] :])
    # Steps that are answered together have only the time of them all, which is the largest's.
    unknown = [np.nan] * (len(steps) - 1)
    times = np.array([*unknown, fit_seconds]), np.array([*unknown, predict_seconds])
    return Outcome(*times, budget.size, log, **answers)


def validated(outcome: Outcome, fold: Fold, goal: Goal) -> Outcome:
    """With a score for each step's answers."""
    metric, holdout = METRICS[goal.metric], fold.holdout(goal.threshold)
    steps = (outcome.answers(holdout, step) for step in range(len(outcome.fit_seconds)))
    scores = np.array([metric.value(metric.terms(answers, goal.top_n)) for answers in steps])
    return replace(outcome, validation_scores=scores)
