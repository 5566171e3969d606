"""Intervals and paired tests. The user is the unit: one user's ratings are not independent.

A user who is tested in several splits still counts once, so repeats give no false confidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recbench.core.arrays import Floats
from recbench.evaluation.evidence import Evidence
from recbench.evaluation.metrics import Metric

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Difference:
    """The first model's value minus the second's."""

    difference: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan
    users: int = 0


def interval(
    metric: Metric, top_n: int | None, splits: Sequence[Evidence]
) -> tuple[float, float, float]:
    """The mean over the splits and its interval, from each user's influence on that mean."""
    from scipy.special import stdtrit

    terms = [metric.terms(evidence, top_n) for evidence in splits]
    values = [metric.value(split) for split in terms]
    mean = float(np.mean(values))
    if np.isnan(mean) or not metric.additive:
        return mean, np.nan, np.nan
    influence, weight = np.zeros((2, splits[0].holdout.test.n_users))
    for evidence, (top, bottom), value in zip(splits, terms, values, strict=True):
        slope = 0.5 / value if metric.root and value else 1
        total = bottom.sum()
        influence[evidence.holdout.users] += slope * (top - top.sum() / total * bottom) / total
        weight[evidence.holdout.users] += bottom
    users = np.count_nonzero(weight)
    if users < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(np.sum(influence**2) * users / (users - 1)) / len(splits)
    reach = float(stdtrit(users - 1, (1 + CONFIDENCE) / 2) * error)
    return mean, max(0.0, mean - reach), mean + reach


def paired(
    metric: Metric, top_n: int | None, first: Sequence[Evidence], second: Sequence[Evidence]
) -> Difference:
    """A t-test on the users' differences. The two must have predicted the same ratings."""
    from scipy.stats import ttest_1samp

    tops, bottom = np.zeros((2, first[0].holdout.test.n_users)), 0.0
    counted = np.zeros(tops.shape[1], dtype=bool)
    for pair in zip(first, second, strict=True):
        users = pair[0].holdout.users
        (ours, shared), (theirs, _) = (metric.terms(evidence, top_n) for evidence in pair)
        tops[:, users] += ours, theirs
        counted[users] |= shared > 0
        bottom += shared.sum()
    gaps = (tops[0] - tops[1])[counted]
    if len(gaps) < 2:
        return Difference(users=len(gaps))
    # From the mean of the users' gaps to the metric's units; √a - √b = (a - b) / (√a + √b).
    scale = len(gaps) / bottom
    if metric.root:
        scale /= np.sqrt(tops.sum(axis=1) / bottom).sum() or 1
    difference = float(gaps.mean() * scale)
    if np.ptp(gaps) <= 1e-9 * tops.max():
        same = abs(gaps.mean()) <= 1e-9 * tops.max()
        return Difference(difference, difference, difference, float(same), len(gaps))
    test = ttest_1samp(gaps, 0)
    low, high = map(float, test.confidence_interval(CONFIDENCE))
    return Difference(difference, low * scale, high * scale, float(test.pvalue), len(gaps))


def holm(p_values: Sequence[float]) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is controlled."""
    p = np.array(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p
