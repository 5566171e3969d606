from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from support import answers, from_matrix, made_up, measure

from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import holm, interval, paired

DATA = made_up(users=150, items=30)


def noisy(rng, spread=0.7):
    """A model whose errors, as real ones do, go together within a user."""
    errors = rng.normal(0, spread, len(DATA)) + rng.normal(0, 0.4, DATA.n_users)[DATA.users]
    return answers(DATA, DATA.values + errors)


def adjusted_p_values(models):
    pairs = combinations(models, 2)
    return holm([paired(METRICS["rmse"], None, [a], [b]).p_value for a, b in pairs])


def test_holm():
    assert_allclose(holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02])
    assert_allclose(holm([0.6, 0.7]), [1, 1])


def test_eight_equally_good_models_rarely_differ():
    rng = np.random.default_rng(0)
    alarms = [adjusted_p_values([noisy(rng) for _ in range(8)]).min() < 0.05 for _ in range(300)]
    assert np.mean(alarms) <= 0.06


@pytest.mark.parametrize("luck", [0, 0.05, 0.2])
def test_five_splits_seldom_take_a_lucky_seed_for_a_better_model(luck):
    """More data is like more luck: it shrinks the variance between users, and not between fits."""
    rng = np.random.default_rng(0)

    def fits():
        return [noisy(rng, spread=0.7 + max(-0.6, rng.normal(0, luck))) for _ in range(5)]

    p_values = [paired(METRICS["rmse"], None, fits(), fits()).p_value for _ in range(400)]
    assert np.mean(np.less(p_values, 0.05)) <= 0.07


def test_a_planted_difference_is_found():
    rng = np.random.default_rng(0)
    p_values = adjusted_p_values([noisy(rng, spread=0.5), *(noisy(rng) for _ in range(7))])
    assert (p_values[:7] < 0.05).all()
    assert (p_values[7:] > 0.05).all()


@pytest.mark.parametrize("name", ["rmse", "mae", "user_mae"])
def test_intervals_cover_the_truth_as_often_as_they_claim(name):
    rng, metric = np.random.default_rng(1), METRICS[name]
    means, lows, highs = np.array([interval(metric, None, [noisy(rng)]) for _ in range(400)]).T
    assert 0.92 <= np.mean((lows <= means.mean()) & (means.mean() <= highs)) <= 0.99


def test_a_mean_per_user_gets_scipys_interval_and_test():
    rng, metric = np.random.default_rng(2), METRICS["user_mae"]
    first, second = noisy(rng), noisy(rng)
    ours, theirs = metric.terms(first, None)[0], metric.terms(second, None)[0]
    assert interval(metric, None, [first])[1:] == approx(
        stats.ttest_1samp(ours, 0).confidence_interval()
    )
    found, expected = paired(metric, None, [first], [second]), stats.ttest_rel(ours, theirs)
    assert (found.low, found.high) == approx(expected.confidence_interval())
    assert found.p_value == approx(expected.pvalue)


def test_repeating_a_split_adds_no_confidence():
    rng, metric = np.random.default_rng(3), METRICS["rmse"]
    first, second = noisy(rng), noisy(rng)
    assert interval(metric, None, [first] * 5) == approx(interval(metric, None, [first]))
    once, again = (paired(metric, None, [first] * n, [second] * n) for n in (1, 5))
    assert again.p_value == approx(once.p_value)
    assert again.difference == approx(measure("rmse", first) - measure("rmse", second))


def test_models_are_compared_on_the_ratings_that_both_predicted():
    data = from_matrix([[1, 5], [2, 5], [3, 5]])
    shy, bold = (
        answers(data, [1, np.nan, 2, np.nan, 3, np.nan]),
        answers(data, [1, 1, 2, 1, 3, 2]),
    )
    found = paired(METRICS["mae"], None, [shy.shared_with(bold)], [bold.shared_with(shy)])
    assert (found.difference, found.p_value, found.users) == (0, 1, 3)


def uneven_users(rng):
    """Test ratings whose users have from one to over a hundred."""
    counts = np.minimum(rng.lognormal(2, 1.1, 400).astype(int) + 1, 150)
    return from_matrix(np.where(np.arange(150) < counts[:, None], 0.0, np.nan), (-50, 50))


@pytest.mark.parametrize("name", ["mae", "rmse", "user_mae"])
@pytest.mark.parametrize("seed", range(3))
def test_the_paired_interval_matches_a_bootstrap_over_users(name, seed):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    data = uneven_users(rng)
    errors = rng.normal(0, 0.8, len(data)) + rng.normal(0, 0.4, 400)[data.users]
    worse = 1.1 * errors + rng.normal(0, 0.1, len(data))
    found = paired(metric, None, [answers(data, errors)], [answers(data, worse)])

    def resampled(errors, drawn):
        sums = np.bincount(data.users, np.abs(errors) ** (1 + (name == "rmse")))
        if name == "user_mae":
            return (sums / data.user_counts)[drawn].mean(axis=1)
        means = sums[drawn].sum(axis=1) / data.user_counts[drawn].sum(axis=1)
        return np.sqrt(means) if name == "rmse" else means

    drawn = rng.integers(400, size=(4000, 400))
    low, high = np.quantile(resampled(errors, drawn) - resampled(worse, drawn), [0.025, 0.975])
    assert found.high - found.low == approx(high - low, rel=0.06)
    assert found.low + found.high == approx(low + high, abs=0.2 * (high - low))


def test_errors_that_are_all_a_tenth_larger_leave_no_doubt():
    data = uneven_users(rng := np.random.default_rng(0))
    errors = rng.random(len(data))
    found = paired(METRICS["mae"], None, [answers(data, errors + 0.1)], [answers(data, errors)])
    assert (found.low, found.high, found.p_value) == approx((0.1, 0.1, 0))
