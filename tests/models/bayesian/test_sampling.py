"""The sampler's parts against dense Gaussian algebra, and against planted answers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import from_matrix, made_up

import recbench
from recbench.models.bayesian.priors import PriorSampler, Regressors
from recbench.models.bayesian.regressors import Design
from recbench.models.bayesian.time_bins import Bins, BinVariances

WIDTHS, VARIANCES = (1, 10, 100), np.array([0.2, 0.5, 0.3])


def shared_bins(owners, times):
    """For each width, whether each two ratings share a bin."""
    return [np.equal.outer(owners, owners) & np.equal.outer(times // w, times // w) for w in WIDTHS]


def test_the_biases_in_time_are_those_of_a_gaussian_process():
    rng = np.random.default_rng(0)
    owners, times = rng.integers(2, size=40).astype(np.int32), rng.integers(-120, 60, 40) * 1.0
    errors, precisions = rng.normal(size=40), rng.uniform(0.5, 3, 40)
    prior = np.tensordot(VARIANCES, shared_bins(owners, times), 1)
    gain = prior @ np.linalg.inv(prior + np.diag(1 / precisions))
    bins = Bins.of(owners, times, WIDTHS)

    def totals(rng=None):
        return bins.biases(errors, precisions, VARIANCES, rng)[0].totals[bins.parents[0]]

    assert_allclose(totals(), gain @ errors, atol=1e-12)
    draws = np.array([totals(rng) for _ in range(8000)])
    assert_allclose(draws.mean(axis=0), gain @ errors, atol=0.03)
    assert_allclose(np.cov(draws.T), prior - gain @ prior, atol=0.03)


@pytest.mark.parametrize("planted", [(0.1, 0.2, 0.05), (0, 0.2, 0)])
def test_the_variances_of_the_bins_are_found(planted):
    rng = np.random.default_rng(0)
    times = rng.integers(40_000, size=100_000)
    errors = rng.normal(size=len(times))
    for width, variance in zip(WIDTHS, planted, strict=True):
        errors += rng.normal(0, variance**0.5, 40_000)[times // width]
    bins, found = Bins.of(np.zeros(len(times), np.int32), times * 1.0, WIDTHS), BinVariances(3)
    for _ in range(30):
        drawn = bins.biases(errors, np.ones(len(times)), found.values, rng)
        found.improve(np.array([level.evidence for level in drawn]))
    assert_allclose(found.values, planted, atol=0.025)


def test_the_prior_trusts_the_regressors_that_tell_and_finds_the_covariance():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(4000, 40))
    basis = np.linalg.qr(columns - columns.mean(axis=0))[0].astype(np.float32)
    planted = np.vstack([rng.normal(0, 10, (20, 3)), np.zeros((20, 3))])
    vectors = (1 + basis @ planted + rng.normal(0, [0.5, 1, 2], (4000, 3))).astype(np.float32)
    regressors = Regressors(basis, np.ones(40), np.repeat([1, 2], 20))
    sampler = PriorSampler(regressors, np.ones(4000, dtype=bool), rng)
    draws = [sampler.draw(vectors, 2.0) for _ in range(100)]
    center, coefficients, penalty = (np.mean(part, axis=0) for part in zip(*draws, strict=True))
    assert_allclose(center, 1, atol=0.1)
    assert_allclose(penalty, 2 * np.diag([4, 1, 0.25]), rtol=0.1, atol=0.1)
    assert np.corrcoef(coefficients[:20].ravel(), planted[:20].ravel())[0, 1] > 0.98
    assert coefficients[20:].std() < 0.25 * (basis.T @ vectors)[20:].std()


def test_the_stored_expectation_gives_the_means_that_the_chain_used():
    whole, rng = made_up(), np.random.default_rng(0)
    train, features = whole.select(whole.users > 4), whole.user_info.features
    design = Design(train, features, rng, 10)
    basis = design.regressors.basis
    assert_allclose(basis[5:].T @ basis[5:], np.eye(basis.shape[1]), atol=1e-3)
    sampler = PriorSampler(design.regressors, train.user_counts > 0, rng)
    prior = sampler.draw(rng.normal(size=(60, 3)).astype(np.float32), 1.0)
    rated, unrated = (design.expectation(prior, rated=flag) for flag in (True, False))
    means = rated.by_features(features) + rated.by_history(train, train)
    assert_allclose(means[5:], prior.means(basis)[5:], atol=1e-4)
    assert_allclose(unrated.by_features(features)[:5], prior.means(basis)[:5], atol=1e-4)


def test_noisy_users_get_low_weights_and_wide_intervals():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(100, 200)) * np.repeat([0.3, 1.0], 50)[:, None]
    ratings = from_matrix(noise + rng.normal(size=200), (-20, 20))
    model = recbench.BayesianSVDpp(factors=2).fit(replace(ratings, times=None))
    found = model.predict_interval(range(100), 0, level=0.6827)
    reach = (found.high - found.prediction).reshape(2, 50).mean(axis=1)
    assert_allclose(reach, [0.3, 1], rtol=0.1)
