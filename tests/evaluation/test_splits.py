from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import made_up

from recbench import InputError, Interactions
from recbench.evaluation.splits import Block, KFold, PerUser, Random, Time

DATA = made_up()
seeds = st.tuples(st.integers(0, 10**6))


@given(seeds)
def test_a_block_is_all_the_ratings_of_some_users_and_some_items(seed):
    data = made_up(density=1)
    test = Block(users=0.2, items=0.25).draw(data, seed, 0)
    assert (len(set(data.users[test])), len(set(data.items[test])), test.sum()) == (12, 10, 120)


@given(seeds)
def test_a_random_split_has_its_share_and_differs_by_repeat(seed):
    first, second = (Random(test=0.25).draw(DATA, seed, index) for index in (0, 1))
    assert first.sum() == second.sum() == round(len(DATA) / 4)
    assert (first != second).any()
    assert_array_equal(Random(test=0.25, repeats=9).draw(DATA, seed, 1), second)


@given(seeds, st.integers(2, 7))
def test_each_rating_is_in_one_fold_of_each_repeat(seed, folds):
    split = KFold(folds=folds, repeats=2)
    masks = np.array([split.draw(DATA, seed, index) for index in range(split.count)])
    assert (masks.reshape(2, folds, -1).sum(axis=1) == 1).all()
    assert np.ptp(masks.sum(axis=1)) <= 1
    assert (masks[0] != masks[folds]).any()


@pytest.mark.parametrize("by", ["random", "time"])
@given(seed=seeds, n=st.integers(1, 20))
def test_per_user_leaves_everyone_something_to_train_on(by, seed, n):
    test = PerUser(n=n, by=by).draw(DATA, seed, 0)
    assert_array_equal(DATA.select(test).user_counts, np.where(DATA.user_counts > n, n, 0))
    if by == "time":
        for user in set(DATA.users[test]):
            own = DATA.users == user
            assert DATA.times[own & test].min() > DATA.times[own & ~test].max()


@pytest.mark.parametrize("resolution", [1, 100, 600])
def test_time_cuts_at_one_instant_even_among_ties(resolution):
    data = replace(DATA, times=(DATA.times - 1e9) // resolution)
    test = Time(test=0.2).draw(data, (0,), 0)
    assert data.times[test].min() > data.times[~test].max()
    assert abs(test.sum() - len(data) / 5) <= resolution / 2


@pytest.mark.parametrize("split", [Time(), PerUser(by="time")])
def test_time_needs_times(split):
    with pytest.raises(InputError, match="needs the time of every rating"):
        split.draw(replace(DATA, times=None), (0,), 0)


def test_validation_is_cut_in_the_manner_of_the_outer_split():
    assert Block().inner(0.25) == Block(users=0.5, items=0.5)
    assert Time(test=0.3).inner(0.1) == Time(test=0.1)
    assert PerUser(n=3, by="time").inner(0.1) == PerUser(n=3, by="time")
    assert KFold().inner(0.2) == Random(test=0.2)
    assert PerUser(test=0.3, by="time").inner(0.1) == PerUser(test=0.1, by="time")


@pytest.mark.parametrize(("share", "expected"), [(0.2, [0, 1, 1, 2, 4]), (0.9, [0, 1, 2, 9, 18])])
def test_a_share_of_each_user_leaves_them_something(share, expected):
    users = np.repeat(range(5), [1, 2, 3, 10, 20])
    data = Interactions.from_arrays(users, range(len(users)))
    assert data.select(PerUser(test=share).draw(data, (0,), 0)).user_counts.tolist() == expected


def test_per_user_takes_a_share_or_a_number():
    with pytest.raises(InputError, match="either a share"):
        PerUser.parse({"n": 2, "test": 0.2})
    for split in (PerUser(), PerUser(test=0.2)):
        assert PerUser.parse(split.model_dump()) == split
