"""Exports of purchases, plays and clicks, in the forms in which people have them."""

import json

import duckdb
import openpyxl
import pytest

from recbench import InputError, Interactions, Ratings, load

IMPLICIT = {"feedback": "implicit"}
DAY = 86_400
PLAIN = {("a", "x"): None, ("a", "y"): None, ("b", "x"): None}
WEIGHED = {("a", "x"): 2, ("a", "y"): 1, ("b", "x"): 30}


@pytest.fixture
def read(save):
    return lambda text, **keys: load(save(text.replace(" ", "\n") + "\n"), **keys)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("a,x a,y b,x", {}),
        ("user,item a,x a,y b,x", {}),
        ("user,item,rating a,x,5 a,y,5 b,x,5", {}),
        ("a,x,1 a,y,1 b,x,1", {}),
        ("user,item,clicked a,x,1 a,y,1 b,x,1 b,y,0", {}),
        ("user,item,is_click a,x,TRUE a,y,true b,x,yes b,y,False", {}),
        ("user,item,label a,x,1 a,y,1 b,x,1 b,y,0", IMPLICIT),
        ("user,item,event a,x,view a,y,add_to_cart b,x,Purchase", {}),
        ("user,item,Notes a,x,gift a,y, b,x,late", {}),
        ("user,item,event a,x,view a,y,hover b,x,view", IMPLICIT),
        ("user,item,session_id,storeId,genre,price a,x,1,2,War,3 a,y,1,2,War,4 b,x,2,2,War,3", {}),
        ("user,item,rating a,x,1 a,y,3 b,x,5", IMPLICIT),
        ("user,item,rating a,x,4 a,y,5 b,x,4 b,y,3 c,z,1", IMPLICIT | {"min_rating": 4}),
        ("a,x,4 a,y,5 b,x,4 b,y,3", IMPLICIT | {"min_rating": 4}),
        ("user,item,plays a,x,4 a,y,50 b,x,4 b,x,9", {"columns": "weight=none"}),
        ("a,x a,y b,x a,x", {"duplicates": "first"}),
        ("id,x,y a,1,1 b,1,0", {"layout": "users-by-items"}),
        ("id,a,b x,1,1 y,1,", {"layout": "items-by-users"}),
        ("id,x,y a,4,5 b,5,2", IMPLICIT | {"layout": "users-by-items", "min_rating": 4}),
    ],
)
def test_without_weights(read, weights, text, keys):
    data = read(text, **keys)
    assert (type(data), weights(data), data.times) == (Interactions, PLAIN, None)
    assert (data.n_users, data.n_items) == (2, 2)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        *(
            (f"user,item,{name} a,x,2 a,y,1 b,x,30", {})
            for name in ("weight", "Quantity", "qty", "play_count", "hours_played", "n_views")
        ),
        ("user,item,quantity a,x,1 a,y,1 b,x,30 a,x,1 a,x,-1 b,y,0 c,z,-2", {}),
        ("user,item,amount,quantity a,x,9.5,2 a,y,3,1 b,x,70,30", {}),
        ("a,x a,y a,x" + " b,x" * 30, {}),
        ("a,x,1 a,y,1 a,x,1" + " b,x,1" * 30, {}),
        ("a,x,2 a,y,1 b,x,30", IMPLICIT),
        ("user,item,rating a,x,2 a,y,1 b,x,30", {"columns": "weight=rating"}),
        ("user,item,rating,hours a,x,,2 a,y,0,1 b,x,5,30", IMPLICIT),
        ("user,item,stars,hours a,x,4,2 a,y,5,1 b,x,5,30 b,y,1,9", IMPLICIT | {"min_rating": 4}),
        ("user,item,plays a,x,7 a,y,1 b,x,30 a,x,2", {"duplicates": "last"}),
        ("id,x,y a,2,1 b,30,0", IMPLICIT | {"layout": "users-by-items"}),
    ],
)
def test_with_weights(read, weights, text, keys):
    data = read(text, **keys)
    assert (type(data), weights(data)) == (Interactions, WEIGHED)


@pytest.mark.parametrize(
    "header", ["", *(f"user,item,{name} " for name in ("date", "order_date", "purchased", "when"))]
)
def test_a_pair_has_the_time_when_it_was_first_met(read, header):
    data = read(f"{header}a,x,1970-01-09 b,x,1970-01-05 a,x,1970-01-03")
    assert (data.values.tolist(), data.times.tolist()) == ([2, 1], [2 * DAY, 4 * DAY])


@pytest.mark.parametrize("time", ["1700000000", "1700000000000"])
def test_a_third_column_of_timestamps_is_no_weight(read, time):
    data = read(f"1,7,{time} 2,7,{time[:-1]}1")
    assert (data.values, data.times[0]) == (None, 1.7e9)


def test_a_date_of_the_user_is_no_time(read):
    assert read("user,item,birth_date a,x,1980-01-09 b,x,1990-01-05").times is None


def test_what_was_left_out_is_counted(read):
    notes = read("user,item,quantity a,x,2 a,x,-1 a,y,0 b,x, b,y,1 b,y,1").origin.notes
    assert notes[1:] == (
        "Skipped 1 row with no weight.",
        "Skipped 2 weights of 0 or less.",
        "Merged 1 repeated row, adding up their weights.",
    )


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("user,item,rating,quantity a,x,2,7 a,y,1,7 b,x,5,9", {}),
        ("user,item,points,date a,x,2,2024-01-01 a,y,1,2024-01-01 b,x,5,2024-01-01", {}),
        ("user,item,interaction a,x,2 a,y,1 b,x,5", {}),
        ("user,item,plays a,x,2 a,y,1 b,x,5", {"columns": "rating=plays"}),
    ],
)
def test_ratings_stay_ratings(read, text, keys):
    data = read(text, **keys)
    assert (type(data), data.values.tolist()) == (Ratings, [2, 1, 5])


def test_min_rating_judges_the_rating_that_counts_and_keeps_the_scale(read, weights):
    text = "user,item,rating,time a,x,5,10 a,x,1,20 a,y,2,10 a,y,4,20 b,y,5,10"
    ratings = read(text, min_rating=4)
    assert (weights(ratings), ratings.scale) == ({("a", "y"): 4, ("b", "y"): 5}, (1, 5))
    assert list(weights(read(text, min_rating=4, **IMPLICIT))) == [("a", "y"), ("b", "y")]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("user,item,rating a,x,1 a,y,0", IMPLICIT, "line 3: the rating 0 would count as a like"),
        ("user,item a,x", {"min_rating": 4}, "no ratings for `min_rating`"),
        ("a,x,1 b,x,2", {"min_rating": 4}, "no rating reaches"),
        ("user,item,plays a,x,1 b,x,lots", {}, "line 3: the weight 'lots' is not a number"),
        ("user,item,plays a,x,0 b,x,0", {}, "holds no interactions. Skipped 2 weights"),
        ("user,item,plays a,x,1 b,x,2", {"feedback": "explicit"}, "no rating column"),
        ("a,x,1", {"feedback": "explicit", "columns": "weight=3"}, "are implicit feedback"),
        ("user,item,opinion a,x,good b,x,bad", {}, "'opinion' may hold ratings"),
        ("user,item,skip_count a,x,1 b,x,2", {}, "'skip_count' may hold ratings"),
        ("user,item,foo,bar a,x,1,2 b,x,2,3", IMPLICIT, "'foo' may hold ratings"),
        ("1700000000,a,x 1700000001,b,x", IMPLICIT, "first column may hold times or ids"),
        ("a,x,1700000000,3 b,x,1700000001,400", IMPLICIT, "column 4 may hold"),
        ("a,x a,y a,x", {"duplicates": "error"}, "line 3: user 'a' and item 'x' are also"),
        ("user,item,event" + " a,x,view" * 200 + " a,y,refund", {}, "line 202: the event 'refund'"),
    ],
)
def test_a_doubt_is_named(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


def test_other_formats(save, tmp_path, weights):
    records = [{"user": u, "item": i, "plays": w} for (u, i), w in WEIGHED.items()]
    path = save(json.dumps(records), "plays.json")
    duckdb.sql(f"COPY (FROM '{path}') TO '{tmp_path / 'plays.parquet'}'")
    book = openpyxl.Workbook()
    for row in [list(records[0]), *(list(record.values()) for record in records)]:
        book.active.append(row)
    book.save(tmp_path / "plays.xlsx")
    for suffix in (".json", ".parquet", ".xlsx"):
        assert weights(load(path.with_suffix(suffix))) == WEIGHED
    pattern = save("%%MatrixMarket matrix coordinate pattern general\n2 3 2\n1 3\n2 1\n", "m.mtx")
    assert weights(load(pattern)) == {("1", "3"): None, ("2", "1"): None}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "a x y\nb x\n"),
        ("a.txt", "\ufeff# users\r\na  x y \r\n\r\nc\r\nb x"),
        ("a.txt", "a x\nb x\na y\n"),
        ("a.csv", 'user,item 1,item 2\n"a","x", y\nb,x,\n'),
        ("a.tsv", "a\tx\ty\nb\tx\tNA\n"),
        ("a.jsonl", '{"user": "a", "items": ["x", "y"]}\n{"user": "b", "items": ["x"]}\n'),
    ],
)
def test_adjacency(save, weights, name, text):
    assert weights(load(save(text, name), layout="adjacency")) == PLAIN


def test_adjacency_keeps_a_first_row_of_numbers_and_skips_a_title(save, weights):
    data = load(save("Check-ins by user\n0 0 1\n1 007\n2 1 1\n"), layout="adjacency")
    assert weights(data) == {("0", "0"): 1, ("0", "1"): 1, ("1", "007"): 1, ("2", "1"): 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,item,rating\n1,2,3\n", "header of a long table"),
        ("1\t5 6 7\n2\t8 9\n", "line 1: the item '5 6 7' looks like several"),
        ("1 4 5\n2 8:0.5\n", "line 2: the item '8:0.5'"),
        ('1,2\n2,"3\n', "line 2: a quote is not closed"),
    ],
)
def test_wrong_adjacency(save, text, message):
    with pytest.raises(InputError, match=message):
        load(save(text), layout="adjacency")
