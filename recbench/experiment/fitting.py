"""Doing one fit: training, predicting the test ratings, and ranking the catalog if asked."""

import time
from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np

from recbench.core.arrays import Floats, Indices, Mask, Offsets
from recbench.core.errors import FitError, InputError
from recbench.core.table import Row
from recbench.core.threads import budget, serial_blas
from recbench.evaluation.evidence import Evidence, Holdout
from recbench.experiment.parts import Parts
from recbench.experiment.plan import Fit
from recbench.experiment.plugins import blame
from recbench.models.ranking import rank


@dataclass(frozen=True, eq=False)
class Outcome:
    """A fit's answers, from which every table is made. Arrays start with an axis of steps."""

    scores: Floats
    unaided: Mask
    lists: Indices
    covered: Offsets
    fit_seconds: list[float]
    predict_seconds: float
    threads: int
    history: list[Row]

    def evidence(self, holdout: Holdout, step: int) -> Evidence:
        answers = self.scores, self.unaided, self.lists, self.covered
        return Evidence(holdout, *(array[step] for array in answers))


@dataclass(frozen=True)
class Failure:
    message: str


def attempt(fit: Fit, parts: Parts) -> Outcome | Failure:
    """Do the fit. Whatever goes wrong in it must not stop the others."""
    try:
        return _perform(fit, parts)
    except CancelledError:
        raise
    except (FitError, InputError) as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        return Failure(blame(error))


def memory(fit: Fit, parts: Parts) -> int:
    """About the most bytes that the fit needs."""
    data, model = parts.data, fit.model()
    tests = int(np.count_nonzero(parts.is_test(fit.part)))
    lists = min(tests, data.n_users) * min(fit.list_length, data.n_items)
    return model.memory(data) + len(fit.steps) * (32 * tests + 16 * lists)


def _perform(fit: Fit, parts: Parts) -> Outcome:
    train, test = parts.divided(fit.part)
    model = fit.model()
    began = time.perf_counter()
    model.fit(train, seed=parts.seed, split=fit.part.split)
    fitted = time.perf_counter()
    with serial_blas:
        own = model.estimate_steps(test.users, test.items, fit.steps)
    if np.isinf(own).any():
        raise FitError(f"{model.name} gave infinite scores. To abstain, `estimate` gives NaN.")
    scores = model.filled(own, test.users, test.items)
    predict_seconds = time.perf_counter() - fitted
    users = np.flatnonzero(test.user_counts) if fit.list_length else np.empty(0)
    lists = rank(model, users.astype(np.int32), fit.list_length, fit.steps)
    history = model.history()
    # A step's time leaves out what the fit went on to do after it.
    later = [sum(row["seconds"] for row in history[step:]) if step else 0 for step in fit.steps]
    fit_seconds = [fitted - began - seconds for seconds in later]
    answers = scores.astype(np.float64, copy=False), ~np.isnan(own), lists.items, lists.covered
    return Outcome(*answers, fit_seconds, predict_seconds, budget.size, history)
