"""The data types cannot be built wrong, and keep their columns together."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import made_up

import recbench
from recbench import InputError, Ratings
from recbench.data.interactions import ABSENT, Interactions
from recbench.data.pairs import Pairs
from recbench.data.side_info import SideInfo

DATA = made_up()


def rows(data):
    users, items = data.user_ids.labels[data.users], data.item_ids.labels[data.items]
    return list(zip(users, items, data.values, data.times, strict=True))


@given(st.lists(st.integers(0, len(DATA) - 1), unique=True))
def test_positions_in_any_order_select_sorted_data(positions):
    everything = rows(DATA)
    assert rows(DATA.select(positions)) == [everything[n] for n in sorted(positions)]


def test_a_reversed_slice_selects_sorted_data():
    assert rows(DATA.select(slice(9, None, -1))) == rows(DATA)[:10]


@pytest.mark.parametrize("keep", [[3, 3], [-1, len(DATA) - 1], np.arange(len(DATA)) % 2])
def test_a_position_cannot_be_selected_twice(keep):
    with pytest.raises(InputError, match="given twice"):
        DATA.select(keep)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"users": DATA.users[::-1].copy()}, "sorted by user"),
        ({"items": np.zeros_like(DATA.items)}, "no repeat"),
        ({"items": DATA.items + 1}, "indices of ids"),
        ({"users": DATA.users - 1}, "indices of ids"),
        ({"users": DATA.users.astype(int)}, "users: .* int32"),
        ({"values": DATA.values[1:]}, "values: should be an array"),
        ({"values": None}, "values: should be an array"),
        ({"values": DATA.values.repeat(2)[::2]}, "contiguous"),
        ({"scale": (5, 1)}, "should rise"),
        ({"values": DATA.values * np.nan}, "finite"),
        ({"times": DATA.times[1:]}, "times: should be an array"),
        ({"item_info": SideInfo(features=np.ones((3, 2)))}, "a row for each id"),
    ],
)
def test_wrong_ratings_cannot_be_built(changes, message):
    with pytest.raises(InputError, match=message):
        replace(DATA, **changes)


def test_times_stay_with_their_pairs():
    assert sorted((u, i, *rest) for i, u, *rest in rows(DATA.transposed)) == sorted(rows(DATA))
    own = [row for row in rows(DATA) if row[0] == "7"]
    assert rows(DATA.of_users(np.array([7]))) == own
    new = Ratings.from_arrays(["7", "new"], [own[0][1], 3], [1, 2], times=[5, 6])
    history = recbench.Baseline().fit(DATA).fold_in(new).served_history
    assert rows(history) == [("7", own[0][1], 1, 5), *own[1:], ("new", "3", 2, 6)]


def test_values_and_times_are_optional():
    clicks = Interactions(DATA.users, DATA.items, DATA.user_ids, DATA.item_ids)
    turned = clicks.select(DATA.values > 2).transposed
    assert (turned.values, turned.times) == (None, None)
    assert_array_equal(turned.items, DATA.select(DATA.values > 2).transposed.items)


def test_finding_pairs():
    position = {pair: n for n, pair in enumerate(zip(DATA.users, DATA.items, strict=True))}
    asked = Pairs.of(*np.indices((62, 42)).reshape(2, -1) - 1)
    expected = [position.get(pair, ABSENT) for pair in zip(asked.users, asked.items, strict=True)]
    assert_array_equal(DATA.find(asked.users, asked.items), expected)
