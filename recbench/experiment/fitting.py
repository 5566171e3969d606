"""Doing one fit: training, and answering its fold at each step."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.contract.recommender import nesting_setting
from recbench.contract.scorers import AS_FITTED, Steps
from recbench.contract.scoring import score_pairs, top_lists
from recbench.contract.training import fit_by_epoch, folded_in
from recbench.core.errors import FitError, InputError
from recbench.core.threads import budget
from recbench.data.interactions import Interactions
from recbench.evaluation.folds import Folds
from recbench.experiment.outcome import Failure, Outcome
from recbench.experiment.plan import Fit
from recbench.models.plugins import blame
from recbench.serving.served import Served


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
    fold, model = folds.fold(fit.fold), fit.model()
    users = np.flatnonzero(fold.test.user_counts).astype(np.int32)
    arrays: dict[str, list[NDArray[Any]]] = defaultdict(list)
    fit_seconds, predict_seconds = [], []
    training_seconds, resumed = 0.0, time.perf_counter()
    for steps in _train(model, fit, fold.train, folds.seed):
        paused = time.perf_counter()
        training_seconds += paused - resumed
        served = model if fold.revealed is None else folded_in(model, fold.revealed)
        if fit.predicts:
            scores, unaided = score_pairs(served, fold.test.pairs, steps)
            if np.isinf(scores).any():
                raise FitError(f"{model.name} gave infinite scores. To abstain, give NaN.")
            arrays["scores"].append(scores)
            arrays["unaided"].append(unaided)
        predict_seconds += [time.perf_counter() - paused] * len(steps)
        if fit.list_length:
            lists = top_lists(served, users, fit.list_length, steps)
            arrays["items"].append(lists.items)
            arrays["covered"].append(lists.covered)
        fit_seconds += [training_seconds - _seconds_after(step, model) for step in steps]
        resumed = time.perf_counter()
    joined: dict[str, Any] = {name: np.concatenate(parts) for name, parts in arrays.items()}
    return Outcome(fit_seconds, predict_seconds, budget.size, model.training_log(), **joined)


def _train(model: Served, fit: Fit, train: Interactions, seed: int) -> Iterator[Steps]:
    """Fit the model, and pause whenever it can answer some of the fit's steps.

    A step that counts epochs is answered when that epoch ends, and any other after the fit.
    """
    by_epoch = nesting_setting(model) == "epochs"
    if not by_epoch or len(fit.steps) == 1:
        model.fit(train, seed=seed, split=fit.fold.split)
        yield AS_FITTED if by_epoch else fit.steps
        return
    answered = 0
    for epoch in fit_by_epoch(model, train, seed, fit.fold.split):
        if epoch in fit.steps[:-1]:
            answered += 1
            yield AS_FITTED
    # The last step, and any that a stopping rule kept the fit from reaching.
    for _ in fit.steps[answered:]:
        yield AS_FITTED


def _seconds_after(step: int | None, model: Served) -> float:
    """A step's time leaves out what the fit went on to do after it."""
    return sum(row["seconds"] for row in model.training_log()[step:]) if step else 0
