"""Averaging models."""

import numpy as np
from numpy.testing import assert_allclose
from support import all_scores, made_up

import recbench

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
