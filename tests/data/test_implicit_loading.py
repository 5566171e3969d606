"""Implicit feedback from Python, by name, with a test file, and for new users."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from recbench import InputError, Interactions, Ratings, load
from recbench.data.loading import load_newcomers, load_with_test, with_test_file
from recbench.data.spec import DatasetSpec
from recbench.data.summary import digest
from recbench.data.transforms import as_newcomers

PLAYS = Interactions.from_arrays(list("aabc"), list("xyxz"), [10, 20, 40, 900])
CLICKS = Interactions.from_arrays(list("aabc"), list("xyxz"))


@given(st.integers(0, 10**6))
def test_repeats_add_up_in_any_order(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack(
        [*rng.integers(40, size=(2, 6000)), rng.random(6000), rng.integers(9, size=6000)]
    )
    sums, firsts = Counter(), {}
    for user, item, amount, time in rows.tolist():
        sums[user, item] += amount
        firsts[user, item] = min(time, firsts.get((user, item), time))
    data = Interactions.from_arrays(*rows.T)
    assert data.values == pytest.approx([sums[pair] for pair in sorted(sums)])
    assert data.times.tolist() == [firsts[pair] for pair in sorted(sums)]
    assert digest(Interactions.from_arrays(*rng.permutation(rows).T)) == digest(data)


def test_frames_and_matrices(weights):
    frame = pd.DataFrame({"SKU": list("xxy"), "Customer": list("aab"), "Qty": [2, 3, -1]})
    assert weights(Interactions.from_frame(frame)) == {("a", "x"): 5}
    rated = frame.rename(columns={"Qty": "stars"})
    assert weights(Interactions.from_frame(rated[1:], min_rating=3)) == {("a", "x"): None}
    matrix = sparse.csr_array(([7.0, 0], ([0, 1], [1, 0])))
    assert weights(Interactions.from_sparse(matrix, ["a", "b"])) == {("a", "1"): 7}


def test_a_question_about_a_frame_ends_in_a_call(weights):
    frame = pd.DataFrame({"user": [1], "item": [2], "foo": [3], "bar": [4]})
    with pytest.raises(InputError, match="'foo' may hold") as question:
        Interactions.from_frame(frame)
    call = str(question.value).splitlines()[-3]
    assert weights(eval(call, {"Interactions": Interactions, "frame": frame})) == {("1", "2"): 3}


def test_the_likes_of_a_named_dataset(weights):
    ratings = load("synthetic-100k")
    likes = load("synthetic-100k", feedback="implicit", min_rating=5, min_item_ratings=10)
    best = [pair for pair, rating in weights(ratings).items() if rating == 5]
    counts = Counter(item for _, item in best)
    assert weights(likes) == {pair: None for pair in best if counts[pair[1]] >= 10}
    assert list(likes.item_info.titles) == [f"Synthetic film {i}" for i in likes.item_ids.labels]
    assert (type(likes), likes.origin.synthetic) == (Interactions, True)
    with pytest.raises(InputError, match="has no ratings"):
        load("synthetic-clicks-100k", min_rating=4)


@pytest.mark.parametrize("text", ["a,x\nb,y\n", "a,x,5\nb,y,5\nc,y,0\n"])
def test_a_test_pair_that_is_in_training_is_dropped_and_counted(save, weights, text):
    both, is_test = with_test_file(PLAYS, save(text, "test.csv"))
    assert weights(both.select(~is_test)) == weights(PLAYS)
    assert list(weights(both.select(is_test))) == [("b", "y")]
    assert "Left out 1 test pair that the training set has too." in both.origin.notes


def test_a_test_file_has_the_kind_of_the_dataset(save, weights):
    train, test = save("a,x,4\nb,y,5\nb,z,1\n"), save("a,y,5\nb,x,5\n", "test.csv")
    assert type(load_with_test(DatasetSpec.of(train), test)[0]) is Ratings
    likes = DatasetSpec.of(train, feedback="implicit", min_rating=4)
    both, is_test = load_with_test(likes, save("a,y,5\nb,x,2\n", "test.csv"))
    assert weights(both.select(is_test)) == {("a", "y"): None}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\ny\n", [30, 30]),
        ("item\nx\ny\nx\n", [60, 30]),
        ("item,title\nx,Ex\ny,Why\n", [30, 30]),
        ("new,x\nnew,y\n", [30, 30]),
        ("item,rating\nx,5\ny,4\n", [30, 30]),
        ("item,plays\nx,1\ny,1\n", [1, 1]),
        ("new,x,5\nnew,y,700\n", [5, 700]),
    ],
)
def test_newcomers_get_weights_if_the_model_had_any(save, weights, text, expected):
    pairs = [("new", "x"), ("new", "y")]
    new = load_newcomers(save(text), PLAYS)
    for again in (new, as_newcomers(new, PLAYS)):
        assert weights(again) == dict(zip(pairs, expected, strict=True))
    assert weights(load_newcomers(save(text), CLICKS)) == dict.fromkeys(pairs)


def test_a_newcomers_low_rating_is_no_like(save, weights):
    likes = load(save("a,x,4\nb,y,5\nb,z,1\n"), feedback="implicit", min_rating=4)
    rated = Ratings.from_arrays(["new", "new"], ["x", "y"], [1, 5])
    from_file = load_newcomers(save("item,rating\nx,1\ny,5\n", "me.csv"), likes)
    assert weights(from_file) == weights(as_newcomers(rated, likes)) == {("new", "y"): None}


def test_a_like_is_the_top_rating_to_a_model_of_ratings(weights):
    rated = Ratings.from_arrays(["a", "b"], ["x", "y"], [2, 4], scale=(1, 5))
    new = as_newcomers(Interactions.from_arrays(["new"], ["x"], [300]), rated)
    assert (type(new), weights(new)) == (Ratings, {("new", "x"): 5})


def test_two_unnamed_columns_of_newcomers_get_a_question(save):
    with pytest.raises(InputError, match="may hold items or values"):
        load_newcomers(save("x,3\ny,4\n"), PLAYS)
