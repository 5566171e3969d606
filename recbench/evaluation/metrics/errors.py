"""How far predictions are from the test ratings."""

import numpy as np

from recbench.evaluation.answers import Predictions
from recbench.evaluation.metrics.metric import Terms, metric, user_mean


@metric("MAE", "error")
def mae(predictions: Predictions, n: int) -> Terms:
    """How far a prediction is from the real rating, on average over all that were predicted."""
    return predictions.holdout.per_user(predictions.errors), predictions.n_predicted


@metric("RMSE", "error", root=True)
def rmse(predictions: Predictions, n: int) -> Terms:
    """How far predictions are from the real ratings, with large misses counting more. It is the
    root of the mean squared error.
    """
    return predictions.holdout.per_user(predictions.errors**2), predictions.n_predicted


@metric("MAE per user", "error")
def user_mae(predictions: Predictions, n: int) -> Terms:
    """Each user's mean absolute error, averaged over the users with a prediction."""
    return user_mean(*mae(predictions, n))


@metric("RMSE per user", "error")
def user_rmse(predictions: Predictions, n: int) -> Terms:
    """Each user's root mean squared error, averaged over the users with a prediction."""
    squares, counted = user_mean(*rmse(predictions, n))
    return np.sqrt(squares), counted
