"""Intervals and paired tests. The user is the unit: one user's ratings are not independent.

A user who is tested in several splits still counts once, so repeats give no false confidence.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import stdtrit
lazy from scipy.stats import rankdata, ttest_1samp, ttest_ind

from recbench.core.arrays import Floats
from recbench.evaluation.answers import Answers
from recbench.evaluation.metrics import METRICS, Metric

CONFIDENCE = 0.95
SHUFFLES = 19_999
FAIR_COVERAGE = 0.95
"""A model that predicts a smaller share of what a rival does has chosen its own, easier task."""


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
    values = [metric.value(metric.terms(answers, top_n)) for answers in splits]
    mean = float(np.mean(values))
    if np.isnan(mean) or not metric.additive:
        return mean, np.nan, np.nan
    if np.isnan(reach := half_width(_influence(metric, top_n, splits))):
        return mean, np.nan, np.nan
    # Only a plugin's metric can be negative.
    return (
        mean,
        max(0.0 if metric.name in METRICS.built_in else -np.inf, mean - reach),
        mean + reach,
    )


def half_width(influence: Floats) -> float:
    """Of the interval around a mean, given how far each user moves it."""
    if (users := len(influence)) < 2:
        return np.nan
    error = np.sqrt(np.sum(influence**2) * users / (users - 1))
    return float(stdtrit(users - 1, (1 + CONFIDENCE) / 2) * error)


def by_group(values: ArrayLike, groups: ArrayLike) -> Floats:
    """The mean of the splits' values in each of their `Split.groups`."""
    _, places = np.unique(groups, return_inverse=True)
    means: Floats = np.bincount(places, np.asarray(values, float)) / np.bincount(places)
    return means


def paired(
    metric: Metric,
    top_n: int | None,
    first: Sequence[Answers],
    second: Sequence[Answers],
    groups: Sequence[int] | None = None,
) -> Difference:
    """A t-test on each user's influence on the difference between the two means.

    The two must have predicted the same ratings. Users cannot reveal a model's luck in training,
    which is the same for them all. Splits can, so their variance is added to the users', by
    Welch's test against a sample of mean zero.
    """
    counts = [metric.terms(answers, top_n)[1].any() for answers in first]
    if not (shared := list(compress(zip(first, second, strict=True), counts))):
        return Difference()
    values = np.array(
        [[metric.value(metric.terms(each, top_n)) for each in pair] for pair in shared]
    )
    ours, theirs = (_influence(metric, top_n, side) for side in zip(*shared, strict=True))
    if (users := len(ours)) < 2:
        return Difference(users=users)
    by_split, rounding = values[:, 0] - values[:, 1], 1e-9 * np.abs(values).max()
    difference = float(by_split.mean())
    apart = by_group(by_split, list(compress(groups or range(len(first)), counts)))
    gaps, luck = difference + users * (ours - theirs), apart - apart.mean()
    if max(np.ptp(gaps), np.ptp(luck)) <= rounding:
        same = abs(difference) <= rounding
        return Difference(difference, difference, difference, float(same), users)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a constant sample
        test = ttest_ind(gaps, luck, equal_var=False) if np.ptp(luck) else ttest_1samp(gaps, 0)
    low, high = map(float, test.confidence_interval(CONFIDENCE))
    return Difference(difference, low, high, float(test.pvalue), users)


def _influence(metric: Metric, top_n: int | None, splits: Sequence[Answers]) -> Floats:
    """How far each counted user moves the mean over the splits, to first order.

    A value is Σ top / Σ bottom, or its root, and a user moves that ratio r by
    (top - r bottom) / Σ bottom.
    """
    influence, weight = np.zeros((2, splits[0].holdout.test.n_users))
    for answers in splits:
        top, bottom = terms = metric.terms(answers, top_n)
        value, total = metric.value(terms), bottom.sum()
        slope = 0.5 / value if metric.root and value else 1
        influence[answers.holdout.users] += slope * (top - top.sum() / total * bottom) / total
        weight[answers.holdout.users] += bottom
    counted: Floats = influence[weight > 0] / len(splits)
    return counted


def holm(p_values: Sequence[float]) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is controlled."""
    p = np.array(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p


def skippers[Rival](metric: Metric, coverages: Mapping[Rival, float]) -> set[Rival]:
    """Those who predict too few test ratings for their value of the metric to compare."""
    if metric.needs_lists or metric.descriptive:
        return set()
    most = max((share for share in coverages.values() if share >= 0), default=0)
    return {rival for rival, share in coverages.items() if share < FAIR_COVERAGE * most}


def friedman(losses: Floats) -> tuple[Floats, float]:
    """Each model's mean rank in a table of datasets x models, and how often chance spreads them so.

    The usual chi-square needs a dozen datasets, so the p-value comes from shuffled ranks instead.
    """
    ranks = rankdata(losses, axis=1)
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (SHUFFLES, 1, 1)), axis=2)
    spread, by_chance = (np.square(each.sum(axis=-2)).sum(axis=-1) for each in (ranks, shuffled))
    return ranks.mean(axis=0), float((np.count_nonzero(by_chance >= spread) + 1) / (SHUFFLES + 1))
