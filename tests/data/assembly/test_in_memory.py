"""Ratings from arrays, matrices and data frames."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from recbench.core.errors import InputError
from recbench.data.loading import load
from recbench.data.ratings import Ratings
from recbench.data.summary import digest


def test_arrays_and_files_agree_in_any_order(save):
    rng = np.random.default_rng(0)
    table = rng.integers(1, [30, 20, 6, 4], size=(500, 4)) * [1, 1, 1, 1000]
    from_file = load(save("".join(f"{u},{i},{r},{t}\n" for u, i, r, t in table)))
    ratings = Ratings.from_arrays(*rng.permutation(table).T)
    assert digest(ratings) == digest(from_file)
    assert len(ratings) == len({(u, i) for u, i, _, _ in table}) == 500 - ratings.origin.duplicates
    for array in (ratings.users, ratings.items, ratings.values, ratings.times):
        assert array.flags.c_contiguous
    assert (ratings.items.dtype, ratings.times.dtype) == (np.int32, np.float64)


def test_the_callers_arrays_are_not_shared():
    values = np.array([1.0, 2.0])
    ratings = Ratings.from_arrays([1, 2], [1, 1], values)
    values[0] = 9
    assert ratings.values[0] == 1


def test_nan_is_not_rated_and_float_ids_are_integers(triples):
    ratings = Ratings.from_arrays(np.array([1.0, 2, 3]), ["a", "nan", "c"], [4, 2, np.nan])
    assert triples(ratings) == [("1", "a", 4), ("2", "nan", 2)]


def test_a_declared_scale_allows_one_rating():
    assert Ratings.from_arrays(["u"], ["a"], [3], scale=(1, 5)).scale == (1, 5)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (([1, 2], ["a", np.nan], [1, 2]), "Position 1: there is no item id"),
        (([1, 2], pd.array([1, None], "Int64"), [1, 2]), "Position 1: there is no item id"),
        ((range(6), [1] * 6, [1, 2, 45, 3, 4, 5]), "Position 2: the rating 45 is far"),
        (([1, 2], [1, 2], [1, np.inf]), "'inf'"),
        (([1, 2], [1, 2], [1, "four"]), "'four'"),
        (([1, 2], [1, 2], [3, 3]), "implicit feedback"),
        (([1, 2], [1], [1, 2]), "one length"),
        (([], [], []), "no ratings"),
    ],
)
def test_wrong_arrays(arrays, message):
    with pytest.raises(InputError, match=message):
        Ratings.from_arrays(*arrays)


@pytest.mark.parametrize(
    "users", [["1", None, "2"], np.array([1, np.nan, 2]), pd.array([1, None, 2], "Int64")]
)
def test_entries_with_no_user_are_skipped_and_counted(triples, users):
    ratings = Ratings.from_arrays(users, ["a", "b", "a"], [1, 2, 3])
    assert triples(ratings) == [("1", "a", 1), ("2", "a", 3)]
    assert ratings.origin.notes == ("Skipped 1 row with no user id.",)


def test_ids_from_a_database(triples):
    ratings = Ratings.from_arrays([Decimal("1.000"), Decimal(20)], ["josé".encode(), b"x"], [1, 2])
    assert triples(ratings) == [("1", "josé", 1), ("20", "x", 2)]


def test_dates_as_digits():
    ratings = Ratings.from_arrays([1, 2], [1, 1], [1, 2], [19700102, 19700201])
    assert ratings.times.tolist() == [86_400, 31 * 86_400]


@pytest.mark.parametrize("spare", ["Year", "Author", "genre_id"])
def test_a_spare_column_of_a_frame_gets_no_role(triples, spare):
    frame = pd.DataFrame({spare: [2009, 1995], "Title": ["Up", "Heat"], "Rating": [5, 4]})
    with pytest.raises(InputError, match=r"(?s)no user column.*'2009', 'Up', '5'") as question:
        Ratings.from_frame(frame, scale=(1, 5))
    pasted = eval(str(question.value).splitlines()[-1], {"Ratings": Ratings, "frame": frame})
    assert (triples(pasted), pasted.scale) == ([("1995", "Heat", 4), ("2009", "Up", 5)], (1, 5))


def test_stored_zeros_are_ratings(triples):
    matrix = sparse.csr_array(([0.0] * 11 + [4], ([0] * 12, range(12))), shape=(2, 12))
    assert triples(Ratings.from_sparse(matrix))[-2:] == [("0", "10", 0), ("0", "11", 4)]
    named = Ratings.from_sparse(matrix, user_ids=["x", "y"], item_ids=list("lkjihgfedcba"))
    assert triples(named)[0] == ("x", "a", 4)
    with pytest.raises(InputError, match="user_ids: should be 2 different"):
        Ratings.from_sparse(matrix, user_ids=["x", "x"])


DATES = pd.Series(["1970-01-03", "1970-01-02", None])


@pytest.mark.parametrize("dates", [DATES, pd.to_datetime(DATES), pd.to_datetime(DATES, utc=True)])
def test_frames(triples, dates):
    stars = pd.array([4, 2, None], "Int64")
    frame = pd.DataFrame({"Date": dates, "Stars": stars, "Movie ID": [7, 7, 8], 0: list("bac")})
    ratings = Ratings.from_frame(frame, columns={"user": "0"})
    assert triples(ratings) == [("a", "7", 2), ("b", "7", 4)]
    assert ratings.times.tolist() == [86_400, 2 * 86_400]


def test_dates_need_no_pandas():
    code = (
        "import sys; sys.modules['pandas'] = None\n"
        "from recbench.data.ratings import Ratings\n"
        "print(*Ratings.from_arrays([1, 2], [1, 1], [1, 2], ['1970-01-02', '1970-01-01']).times)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "86400.0 0.0\n"


def test_titles_and_features_follow_their_ids():
    ratings = Ratings.from_arrays([1, 1, 2], ["a", "b", "c"], [1, 2, 3])
    described = ratings.with_item_info(["c", "z", "a"], features=[[30], [99], [10]])
    info = described.with_item_info(["b"], titles=["Bee"]).item_info
    assert (list(info.titles), info.features.tolist()) == (["", "Bee", ""], [[10], [0], [30]])
    assert ratings.with_user_info([2], features=[[7]]).user_info.features.tolist() == [[0], [7]]
    for ids, message in [(["y", "z"], "None of these"), (["a", "a"], "twice"), (["a"], "1 rows")]:
        with pytest.raises(InputError, match=message):
            ratings.with_item_info(ids, features=[[1], [2]])
