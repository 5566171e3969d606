"""Averaging models."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import all_scores, made_up

import recbench
from recbench import InputError

DATA = made_up()


def test_an_ensemble_averages_those_who_answer():
    members = [recbench.Baseline(), recbench.UserKNN(k=1, neighborhood="fixed")]
    each = [all_scores(member.fit(DATA)) for member in members]
    assert np.isnan(each[1]).any()
    assert_allclose(
        all_scores(recbench.Ensemble(members=members).fit(DATA)), np.nanmean(each, axis=0)
    )
    first, second = recbench.Ensemble(members=["biased-mf"], repeats=2).fit(DATA).members
    assert (first.user_factors != second.user_factors).all()


def test_weights_weigh_the_members_that_answer():
    members = [recbench.Baseline(), recbench.UserKNN(k=1, neighborhood="fixed")]
    usual, near = (all_scores(member.fit(DATA)) for member in members)
    weighted = recbench.Ensemble(members=members, weights=[1, 3]).fit(DATA)
    assert_allclose(all_scores(weighted), np.where(np.isnan(near), usual, (usual + 3 * near) / 4))


@pytest.mark.parametrize(("depth", "repeats"), [(5, 100), (3, 30)])
def test_nested_ensembles_past_the_limit_are_refused(depth, repeats):
    model = "baseline"
    for _ in range(depth - 1):
        model = {"model": "ensemble", "members": [model], "repeats": repeats}
    with pytest.raises(InputError, match="limit is 10,000"):
        recbench.Ensemble(members=[model], repeats=repeats)


def test_deeply_nested_ensembles_are_checked_once_a_level():
    model, began = "baseline", time.process_time()
    for _ in range(25):
        model = {"model": "ensemble", "members": [model]}
    assert len(recbench.Ensemble(members=[model]).fit(DATA).recommend(1).item) == 10
    assert time.process_time() - began < 20
