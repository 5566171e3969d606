"""Intervals and paired tests. The user is the unit: one user's ratings are not independent.

A user who is tested in several splits still counts once, so repeats give no false confidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recbench.core.arrays import Floats
from recbench.evaluation.answers import Answers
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
    metric: Metric, top_n: int | None, splits: Sequence[Answers]
) -> tuple[float, float, float]:
    """The mean over the splits and its interval, from each user's influence on that mean."""
    from scipy.special import stdtrit

    terms = [metric.terms(answers, top_n) for answers in splits]
    values = [metric.value(split) for split in terms]
    mean = float(np.mean(values))
    if np.isnan(mean) or not metric.additive:
        return mean, np.nan, np.nan
    influence, weight = np.zeros((2, splits[0].holdout.test.n_users))
    for answers, (top, bottom), value in zip(splits, terms, values, strict=True):
        slope = 0.5 / value if metric.root and value else 1
        total = bottom.sum()
        influence[answers.holdout.users] += slope * (top - top.sum() / total * bottom) / total
        weight[answers.holdout.users] += bottom
    users = np.count_nonzero(weight)
    if users < 2:
        return mean, np.nan, np.nan
    error = np.sqrt(np.sum(influence**2) * users / (users - 1)) / len(splits)
    reach = float(stdtrit(users - 1, (1 + CONFIDENCE) / 2) * error)
    return mean, max(0.0, mean - reach), mean + reach


def paired(
    metric: Metric, top_n: int | None, first: Sequence[Answers], second: Sequence[Answers]
) -> Difference:
    """A t-test on the users' differences. The two must have predicted the same ratings.

    Users cannot reveal a model's luck in training, which is the same for them all. Splits can,
    so their variance is added to the users', by Welch's test against a sample of mean zero.
    """
    from scipy.stats import ttest_1samp, ttest_ind

    tops, bottom = np.zeros((2, first[0].holdout.test.n_users)), 0.0
    counted, by_split = np.zeros(tops.shape[1], dtype=bool), []
    for pair in zip(first, second, strict=True):
        users = pair[0].holdout.users
        ours, theirs = (metric.terms(answers, top_n) for answers in pair)
        tops[:, users] += ours[0], theirs[0]
        counted[users] |= ours[1] > 0
        bottom += ours[1].sum()
        by_split += [metric.value(ours) - metric.value(theirs)] if ours[1].any() else []
    gaps = (tops[0] - tops[1])[counted]
    if len(gaps) < 2:
        return Difference(users=len(gaps))
    # To the metric's units; for a root, √a - √b = (a - b) / (√a + √b).
    roots = np.sqrt(tops.sum(axis=1) / bottom).sum() if metric.root else 1
    gaps *= len(gaps) / bottom / (roots or 1)
    difference, rounding = float(gaps.mean()), 1e-9 * tops.max() * len(gaps) / bottom
    if np.ptp(gaps) <= rounding:
        same = abs(difference) <= rounding
        return Difference(difference, difference, difference, float(same), len(gaps))
    luck = np.subtract(by_split, np.mean(by_split))
    test = ttest_ind(gaps, luck, equal_var=False) if np.ptp(luck) else ttest_1samp(gaps, 0)
    low, high = map(float, test.confidence_interval(CONFIDENCE))
    return Difference(difference, low, high, float(test.pvalue), len(gaps))


def holm(p_values: Sequence[float]) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is controlled."""
    p = np.array(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p
