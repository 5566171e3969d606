"""Settings, filters, test files, new users and pairs."""

import subprocess
import sys
from pathlib import Path

import pytest

from recbench.core.errors import InputError
from recbench.data.interactions import Interactions
from recbench.data.loading import (
    load,
    load_newcomers,
    load_pairs,
    load_with_test,
    with_test_file,
)
from recbench.data.ratings import Ratings
from recbench.data.spec import DatasetSpec
from recbench.data.summary import digest, summary
from recbench.data.transforms import as_newcomers


def test_flags_spell_settings_as_text():
    flags = {"columns": "user=1,item=Movie, ID,rating=3", "scale": "-1,5", "separator": "tab"}
    columns = {"user": 1, "item": "Movie, ID", "rating": 3}
    keys = {"path": "r.csv", "columns": columns, "scale": [-1, 5], "separator": "\t"}
    assert DatasetSpec.of(Path("r.csv"), layout=None, **flags) == DatasetSpec.of(keys)


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ("ml-1n", {}, "Did you mean 'ml-1m'"),
        ({"name": "ML-100K"}, {}, "Did you mean 'ml-100k'"),
        ({"name": "ml-1m", "path": "r.csv"}, {}, "either"),
        (7, {}, "a name, a path or a mapping"),
        ("ml-1m", {"separator": ";"}, "separator: this is for files"),
        ("synthetic-100k", {"scale": "1,4"}, "from 1 to 5"),
        ("r.csv", {"seperator": ";"}, "Did you mean 'separator'"),
        ("r.csv", {"separator": "tabs"}, "separator: should be"),
        ("r.csv", {"scale": "5,1"}, "below the highest"),
        ("r.csv", {"scale": 5}, "lowest and highest"),
        ("r.csv", {"columns": "usr=1"}, "Did you mean 'user'"),
        ("r.csv", {"columns": {"usr": 1}}, "'user'"),
        ("r.csv", {"columns": "user=0"}, "numbered from 1"),
        ("r.csv", {"columns": "user,item"}, "should be like"),
        ("r.csv", {"encoding": "ansi-ish"}, "encoding: 'ansi-ish' is unknown"),
    ],
)
def test_wrong_settings(value, options, message):
    with pytest.raises(InputError, match=message):
        load(value, **options)


def test_wrong_paths(save, tmp_path):
    save("", "ratings.csv")
    with pytest.raises(InputError, match=r"Did you mean '.*ratings\.csv'"):
        load(tmp_path / "rating.csv")
    with pytest.raises(InputError, match=r"is a folder.*'ratings\.csv'"):
        load(tmp_path)


def test_importing_loads_nothing_heavy():
    code = "import sys, recbench.data.loading; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "scipy", "pandas", "requests"} & set(modules)


def test_filters_repeat_until_both_hold(save, triples):
    path = save("10,a,1\n10,b,2\n9,a,3\n9,b,4\nx,a,5\nx,c,5\ny,c,1\n")
    ratings = load(path, min_user_ratings=2, min_item_ratings=2)
    assert triples(ratings) == [("9", "a", 3), ("9", "b", 4), ("10", "a", 1), ("10", "b", 2)]
    assert ratings.origin.notes[-1].startswith("Left out 2 users and 1 item")
    with pytest.raises(InputError, match="no ratings are left"):
        load(path, min_user_ratings=3)


def test_filters_keep_titles_with_their_items():
    ratings = load("synthetic-100k", min_item_ratings=50)
    assert ratings.item_counts.min() == 50
    assert list(ratings.item_info.titles) == [
        f"Synthetic film {i}" for i in ratings.item_ids.labels
    ]


def test_a_test_file(save, triples):
    titles = save("item,title\nc,Heat\n", "items.csv")
    spec = DatasetSpec.of(save("2,a,4\n10,a,3\n10,b,2\n"), item_file=titles)
    both, is_test = load_with_test(spec, save("2,b,5\n1,c,5\n", "test.csv"))
    assert triples(both.select(is_test)) == [("1", "c", 5), ("2", "b", 5)]
    assert triples(both.select(~is_test)) == [("2", "a", 4), ("10", "a", 3), ("10", "b", 2)]
    assert (both.scale, list(both.item_info.titles)) == ((2, 5), ["", "", "Heat"])
    with pytest.raises(InputError, match="share 1 pair, such as user '10' and item 'b'"):
        load_with_test(spec, save("2,b,5\n10,b,5\n", "test.csv"))
    with pytest.raises(InputError, match="share no item"):
        load_with_test(spec, save("2,z,5\n", "test.csv"))


def test_a_joined_set_is_named_after_both_files(save):
    both, _ = load_with_test(DatasetSpec.of(save("2,a,4\n3,b,3\n")), save("2,b,5\n", "t.csv"))
    assert repr(both).startswith("ratings.csv and t.csv: 3 ratings")
    assert "2 ratings to train on, and 1 to test." in both.origin.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [("8,a,5\n9,b,1\n", "every user to test is new"), ("2,b,45\n", "line 1: the rating 45 is far")],
)
def test_wrong_test_files(save, text, message):
    with pytest.raises(InputError, match=message):
        load_with_test(DatasetSpec.of(save("2,a,4\n3,b,3\n")), save(text, "test.csv"))


def test_a_test_file_for_ratings_in_memory(save):
    train, test = save("2,a,4\n10,a,3\n10,b,2\n"), save("2,b,5\n1,c,5\n", "test.csv")
    both, is_test = with_test_file(load(train), test)
    from_files, mask = load_with_test(DatasetSpec.of(train), test)
    assert (digest(both), is_test.tolist()) == (digest(from_files), mask.tolist())
    with pytest.raises(InputError, match="line 1: the rating 5 is outside the scale"):
        with_test_file(load(train, scale=(1, 4)), test)


def test_one_of_a_kind_is_singular():
    assert "1 rating by 1 user of 1 item," in repr(Ratings.from_arrays([1], [1], [3], scale=(1, 5)))


@pytest.fixture
def known():
    ratings = Ratings.from_arrays([1, 1, 2], ["9", "10", "The End"], [1, 3, 5])
    return ratings.with_item_info(["9"], titles=["Nine"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9,4", [("new", "9", 4)]),
        ("The End,4.5\n", [("new", "The End", 4.5)]),
        ("9;4,5\n10;4,5\n;\n", [("new", "10", 4.5), ("new", "9", 4.5)]),
        ("movieId,title,rating,comment\n9,Nine,4,fine\n", [("new", "9", 4)]),
        ("1,9,4\nz,9,2\n1,10,4\n", [("1", "10", 4), ("1", "9", 4), ("z", "9", 2)]),
        ("rating,item,user\n4,9,z\n", [("z", "9", 4)]),
    ],
)
def test_newcomers(save, triples, known, text, expected):
    new = load_newcomers(save(text), known)
    assert triples(new) == expected
    assert (new.item_ids, new.scale, new.item_info) == (known.item_ids, (1, 5), known.item_info)


def test_newcomers_to_interactions_without_values(save, known):
    bare = Interactions(known.users, known.items, known.user_ids, known.item_ids)
    path = save("1,The End,70\nz,9,2\n")
    for new in (load_newcomers(path, bare), as_newcomers(load(path, scale=(0, 99)), bare)):
        assert (type(new), new.values, new.item_ids) == (Interactions, None, known.item_ids)
        assert (new.users.tolist(), new.items.tolist()) == ([0, 0, 0, 1], [0, 1, 2, 1])
        assert "4 interactions by 2 users" in summary(new)


def test_newcomers_with_unknown_items(save, triples, known):
    new = load_newcomers(save("a,9,4\na,nope,3\nb,nope,2\n"), known)
    assert (triples(new), new.n_users) == ([("a", "9", 4)], 2)
    assert "'nope'" in new.origin.notes[-2]
    assert "'b'" in new.origin.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nope,3\n", "knows none of these items: 'nope'"),
        ("9,3\n10,8\n", "line 2: the rating 8 is outside"),
        ("who,item,rating\na,9,3\n", "no user column"),
    ],
)
def test_wrong_newcomers(save, known, text, message):
    with pytest.raises(InputError, match=message):
        load_newcomers(save(text), known)


@pytest.mark.parametrize(
    "text",
    [
        "2,007\n1,7\n2,007\n",
        "2 007 4 x\n\n1 7 5 y\n2 007 1 z",
        "Pairs\nrating;Movie ID;User ID\n;007;2\n;;\n;7;1\n;007;2\n",
    ],
)
def test_pairs_keep_their_order(save, text):
    assert [list(ids) for ids in load_pairs(save(text))[:2]] == [
        ["2", "1", "2"],
        ["007", "7", "007"],
    ]


def test_a_nameless_newcomer_is_not_taken_for_a_user_called_new(save, triples):
    known = load(save("user,item,rating\nnew,a,5\nnew,b,1\nv,c,4\n"))
    newcomer = load_newcomers(save("item,rating\nc,2\n", "me.csv"), known)
    assert triples(newcomer) == [("new-2", "c", 2)]
