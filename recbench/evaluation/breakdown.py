"""Error by how much was known of the user or the item: cold start and popularity bias."""

from collections.abc import Iterator, Sequence

import numpy as np

from recbench.core.arrays import Floats
from recbench.core.table import Row
from recbench.evaluation.answers import Predictions
from recbench.evaluation.statistics import half_width

BAND_STARTS = np.array([0, 1, 5, 20, 50, 100, 250, 1000])
"""Numbers of training ratings."""


def breakdown(splits: Sequence[Predictions]) -> Iterator[Row]:
    """MAE and RMSE in each band of training ratings, over the predictions of all splits."""
    shape = len(BAND_STARTS), splits[0].holdout.test.n_users if splits else 0
    for by in ("user", "item"):
        sums = np.zeros((3, shape[0] * shape[1]))
        for predictions in splits:
            holdout, errors = predictions.holdout, predictions.errors
            counts = holdout.user_counts if by == "user" else holdout.item_counts
            band_of = np.searchsorted(BAND_STARTS, counts, side="right") - 1
            bands = band_of[holdout.test.users if by == "user" else holdout.test.items]
            cells, terms = (
                bands * shape[1] + holdout.test.users,
                (predictions.predicted, errors, errors**2),
            )
            for total, weights in zip(sums, terms, strict=True):
                total += np.bincount(cells, np.asarray(weights, float), len(total))
        lasts = [*(BAND_STARTS[1:] - 1).tolist(), None]
        by_band = sums.reshape(3, *shape).swapaxes(0, 1)
        for first, last, (count, absolute, squares) in zip(
            BAND_STARTS, lasts, by_band, strict=True
        ):
            if count.any():
                band = {"by": by, "from": int(first), "to": last, "count": int(count.sum())}
                yield (
                    band
                    | _estimate("mae", absolute, count, 1)
                    | _estimate("rmse", squares, count, 0.5)
                )


def _estimate(name: str, errors: Floats, counts: Floats, power: float) -> Row:
    """From each user's sums, with an interval over the users."""
    mean, total = errors.sum() / counts.sum(), counts.sum()
    reach = half_width((errors - mean * counts)[counts > 0] / total)
    low, high = np.maximum(0, mean - reach) ** power, (mean + reach) ** power
    return {name: mean**power, f"{name}_low": low, f"{name}_high": high}
