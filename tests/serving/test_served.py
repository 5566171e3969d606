"""The public methods, in users' own ids."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import from_rows, made_up, to_matrix

import recbench
from recbench import InputError

DATA = made_up()


def test_similar_items_prefers_those_with_twenty_ratings():
    model = recbench.ALS().fit(DATA)
    assert (DATA.item_counts < 20).any()
    nearest = model.similar_items(3, n=25, by="distance")
    assert (DATA.item_counts[nearest.item.astype(int)] >= 20).all()
    gaps = model.item_factors[nearest.item.astype(int)] - model.item_factors[3]
    assert_allclose(nearest.distance, np.sort(np.linalg.norm(gaps, axis=1)), rtol=1e-5)
    assert len(model.similar_items(3, n=99).item) == 39


def test_ids_are_text_in_and_out():
    model = recbench.Baseline().fit(from_rows("007,a,1 7,a,5 7,b,4 NA,c,3"))
    assert list(model.recommend(["007"], n=1).user) == ["007"]
    assert model.predict(7, "b") == model.predict("7", "b") != model.predict("007", "b")


def test_a_refit_that_fails_leaves_no_model():
    model = recbench.BiasedMF(learning_rate=0.01).fit(DATA)
    with pytest.raises(recbench.FitError):
        model.fit(made_up(users=200, scale=(1, 5000)))
    with pytest.raises(InputError, match="has not been fitted"):
        model.predict(199, 1)


def test_a_known_user_who_is_folded_in_keeps_their_ratings():
    rated, unrated = (np.flatnonzero(np.isnan(to_matrix(DATA)[7]) == gap) for gap in (False, True))
    folded = recbench.ALS().fit(DATA).fold_in(from_rows(f"7,{rated[0]},1.5 7,{unrated[0]},5"))
    assert sorted(folded.recommend(n=99).item.astype(int)) == unrated[1:].tolist()
    assert to_matrix(folded.served_history)[0, rated[0]] == 1.5


def test_predict_names_unknown_ids():
    with pytest.warns(UserWarning, match="1 of 2 pairs have an unknown item: 'x'"):
        recbench.Baseline().fit(DATA).predict(1, [1, "x"])
