"""Which models `compare` tries, and for what it tunes them."""

from dataclasses import replace

import numpy as np
import pytest
from support import made_up

import recbench
from recbench.config.presets import preset_for
from recbench.data.ids import Ids

RELEASED = ["Popularity", "Baseline", "User k-NN", "Item k-NN", "Funk SVD", "Biased MF", "ALS"]
BOTH = ["ratings", "lists"]


def shaped(counts, n_items):
    users = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    items = np.concatenate(
        [np.sort((7 * u + np.arange(n)) % n_items) for u, n in enumerate(counts)]
    )
    ids = (Ids(map(str, range(count))) for count in (len(counts), n_items))
    return recbench.Ratings(users, items.astype(np.int32), *ids, np.ones(len(users)), scale=(1, 5))


@pytest.mark.parametrize("data", [made_up(), shaped([165] * 6040, 3706)], ids=["tiny", "a million"])
def test_each_model_is_tuned_for_its_own_goal(data):
    models = preset_for(data, BOTH).models
    assert models.keys() >= {*RELEASED, "Bayesian MF", "EASE", "iALS", "Blend"}
    assert models["Bayesian SVD++"]["times"] is False
    goals = {
        (m["tuning"]["metric"], "support_damping" in m) for m in models.values() if "tune" in m
    }
    assert goals == {("rmse", True), ("catalog_ndcg", False)}


def test_one_goal():
    assert "EASE" not in preset_for(made_up(), ["ratings"]).models
    assert "ALS" not in preset_for(made_up(), ["lists"]).models


def test_what_is_too_large_is_left_out_with_its_reason():
    preset = preset_for(shaped([30] * 50_000, 300_000), BOTH)
    assert {"EASE", "Blend", "User k-NN"} <= preset.left_out.keys()
    assert {"Popularity", "Baseline", "iALS", "Biased MF"} <= preset.models.keys()


def test_no_rating_has_a_say():
    data = made_up()
    assert preset_for(replace(data, values=6 - data.values), BOTH) == preset_for(data, BOTH)
