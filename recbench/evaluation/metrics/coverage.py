"""How much a model answers at all."""

import numpy as np

from recbench.evaluation.answers import Lists, Predictions
from recbench.evaluation.metrics.metric import Terms, metric, user_mean


@metric("Test coverage", "coverage", descriptive=True)
def test_coverage(predictions: Predictions, n: int) -> Terms:
    """The share of test pairs that got a prediction. A model that skips the hard ones has an
    easier task.
    """
    return predictions.n_predicted, predictions.holdout.per_user(np.ones(len(predictions.scores)))


@metric("Coverage before fallback", "coverage", descriptive=True)
def unaided_coverage(predictions: Predictions, n: int) -> Terms:
    """The share of test ratings that the model predicted itself, before its fallback filled the
    gaps.
    """
    return predictions.holdout.per_user(predictions.unaided), test_coverage(predictions, n)[1]


@metric("Coverage", "coverage", descriptive=True, needs_lists=True)
def coverage(lists: Lists, n: int) -> Terms:
    """The share of a user's unseen items that the model can predict, averaged over the test
    users.
    """
    holdout = lists.holdout
    return user_mean(lists.covered, holdout.test.n_items - holdout.user_counts[holdout.users])
