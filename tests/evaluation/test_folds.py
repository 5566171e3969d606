"""What a fold lets a model see."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit_support import purchases
from numpy.testing import assert_array_equal
from support import ids_of

from recbench import Interactions
from recbench.data.transforms import without_rare
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import NewUsers, PerUser, Random, Time

seeds = st.integers(0, 10**6)
BY_TIME = [Time(test=0.3), PerUser(by="time", n=3), PerUser(by="time", test=0.3)]


def fold_of(data, split, validation=False):
    return Folds(data, split, seed=0).divide(FoldKey(0, 0.2 * validation))


def pairs_of(data):
    return [(int(user), int(item)) for user, item in zip(*ids_of(data), strict=True)]


def cuts_of(fold, split):
    """When each user's test set begins."""
    cuts = np.full(25, fold.test.times.min() if split.kind == "time" else np.inf)
    for (user, _), time in zip(pairs_of(fold.test), fold.test.times, strict=True):
        cuts[user] = min(cuts[user], time)
    return cuts


def test_a_worked_cut():
    rows = [
        (0, 0, 2, 10),
        (0, 0, 3, 20),
        (0, 0, 50, 40),
        (1, 0, 1, 15),
        (1, 1, 7, 30),
        (1, 1, 1, 50),
    ]
    fold = fold_of(Interactions.from_arrays(*np.array(rows).T), Time(test=0.34))
    assert (pairs_of(fold.train), fold.train.values.tolist()) == ([(0, 0), (1, 0)], [5, 1])
    assert (pairs_of(fold.test), fold.late_repeats) == ([(1, 1)], 1)
    assert fold.train.repeats is None


@pytest.mark.parametrize("validation", [False, True])
@pytest.mark.parametrize("split", BY_TIME)
@given(seed=seeds)
def test_training_weights_are_the_sums_before_the_cut(split, validation, seed):
    log = purchases(seed)
    data = without_rare(Interactions.from_arrays(*log), 1, 12)
    fold = fold_of(data, split, validation)
    # A user with nothing to validate on is still cut where their test set begins.
    cuts = np.minimum(cuts_of(fold, split), cuts_of(fold_of(data, split), split))
    sums = Counter()
    firsts = dict(zip(pairs_of(fold.train), fold.train.times, strict=True))
    for user, item, amount, time in zip(*log, strict=True):
        if time < cuts[user] or time == firsts.get((user, item)):
            sums[user, item] += amount
    assert fold.train.values == pytest.approx([sums[pair] for pair in firsts])


@pytest.mark.parametrize("validation", [False, True])
@pytest.mark.parametrize("split", BY_TIME)
@given(seed=seeds)
def test_amounts_after_the_cut_change_no_training_value(split, validation, seed):
    users, items, amounts, times = purchases(seed)
    fold = fold_of(Interactions.from_arrays(users, items, amounts, times), split, validation)
    changed = np.where(times > cuts_of(fold, split)[users], 1e9 * amounts, amounts)
    other = fold_of(Interactions.from_arrays(users, items, changed, times), split, validation)
    assert_array_equal(other.train.values, fold.train.values)
    assert other.test.values.max() > 1e6


def test_later_repeats_do_not_even_give_weights():
    data = Interactions.from_arrays([0, 0, 1, 1], [0, 0, 0, 1], times=[1, 9, 2, 5])
    assert fold_of(data, Time(test=0.34)).train.values is None
    assert fold_of(data, Random(test=0.34)).train.values is not None


def test_the_cache_tells_apart_when_the_amounts_came():
    def identity(last):
        data = Interactions.from_arrays([0, 0, 1, 1], [0, 0, 0, 1], times=[1, last, 2, 5])
        return Folds(data, Time(test=0.34), 0).identity(FoldKey(0))

    assert identity(3) == identity(3) != identity(9)


@pytest.mark.parametrize("validation", [False, True])
@given(seed=seeds)
def test_new_users_train_nothing_and_reveal_something(validation, seed):
    data = Interactions.from_arrays(*purchases(seed, rows=70))
    split = NewUsers(users=0.4, test=0.5)
    whole = fold_of(data, split).train if validation else data
    fold = fold_of(data, split, validation)
    tested = set(fold.test.users)
    assert tested == set(fold.revealed.users)
    assert not tested & set(fold.train.users)
    assert len(tested) == round((0.2 if validation else 0.4) * (whole.user_counts > 1).sum())
    parts = pairs_of(fold.train) + pairs_of(fold.revealed) + pairs_of(fold.test)
    assert sorted(parts) == pairs_of(whole)
