"""Error by how much was known of the user or the item: cold start and popularity bias."""

from collections.abc import Iterator, Sequence

import numpy as np

from recbench.core.table import Row
from recbench.evaluation.answers import Predictions

BAND_STARTS = np.array([0, 1, 5, 20, 50, 100, 250, 1000])
"""Numbers of training ratings."""


def breakdown(splits: Sequence[Predictions]) -> Iterator[Row]:
    """MAE and RMSE in each band of training ratings, over the predictions of all splits."""
    for by in ("user", "item"):
        sums = np.zeros((3, len(BAND_STARTS)))
        for predictions in splits:
            holdout, errors = predictions.holdout, predictions.errors
            counts = holdout.user_counts if by == "user" else holdout.item_counts
            band_of = np.searchsorted(BAND_STARTS, counts, side="right") - 1
            bands = band_of[holdout.test.users if by == "user" else holdout.test.items]
            terms = predictions.predicted, errors, errors**2
            for total, weights in zip(sums, terms, strict=True):
                total += np.bincount(bands, weights, len(BAND_STARTS))
        lasts = [*(BAND_STARTS[1:] - 1).tolist(), None]
        for first, last, (count, absolute, squares) in zip(BAND_STARTS, lasts, sums.T, strict=True):
            if count:
                band = {"by": by, "from": int(first), "to": last, "count": int(count)}
                yield {**band, "mae": absolute / count, "rmse": np.sqrt(squares / count)}
