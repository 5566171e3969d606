"""Finding ids, however they are spelled or held."""

import numpy as np
import pandas as pd
import pytest

import recbench


@pytest.fixture
def model():
    ratings = recbench.Ratings.from_arrays([1, 1, 2], [1, 2, 2], [1, 5, 3])
    return recbench.Baseline().fit(ratings)


@pytest.mark.parametrize(
    "items", [(1, 2), range(1, 3), pd.Series([1, 2]), np.array([b"1", b"2"]), [np.float32(1), "2"]]
)
def test_ids_in_any_sequence(model, items):
    assert model.predict(1, items).tolist() == model.predict(1, [1, 2]).tolist()


@pytest.mark.parametrize(
    "items",
    [{1, 2}, frozenset([1]), {1: 2}.keys(), iter([1]), [[1, 2]], [1, [2]], np.ones((2, 1), int)],
)
def test_ids_with_no_order_or_too_many_dimensions(model, items):
    with pytest.raises(recbench.InputError, match="flat list"):
        model.predict(1, items)


def test_accents_stay_as_they_are_and_are_found_either_way(save):
    side = save("item,title\nAm\xe9lie,Found\n'=x,Guarded\n'-y,Old\n", "items.csv")
    ratings = recbench.load(save("u,Ame\u0301lie,1\nu,=x,2\nu,-y,3\n"), item_file=side)
    assert ratings.item_ids.labels.tolist() == ["-y", "=x", "Ame\u0301lie"]
    assert ratings.item_info.titles.tolist() == ["Old", "Guarded", "Found"]


def test_a_guarded_id_names_its_user(save):
    model = recbench.Baseline().fit(recbench.load(save("=x,a,1\nv,a,2\nv,b,3\n")))
    assert model.recommend("'=x").user.tolist() == ["=x"]
