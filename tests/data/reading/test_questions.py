"""Files that could be read in more than one way get a question, and a command that answers it."""

import shlex

import pytest
from click.testing import CliRunner

from recbench.cli import recbench
from recbench.core.errors import InputError
from recbench.data.loading import load, load_newcomers, load_pairs

STARS = "".join(f"u{n},a,{1 + n % 5}\n" for n in range(400))
PLAYS = [1] * 40 + [2] * 9 + [*range(3, 20), 35, 60]
TIMED = "user,item,rating,date\n1,a,4,{}\n2,a,3,{}\n"


def lines(values):
    return "".join(f"u{n},a,{value}\n" for n, value in enumerate(values))


QUESTIONS = [
    ("1,1,1,1,5,2000-07-12\n2,2,7,2,4,2000-08-12\n3,3,17,3,3,2001-01-02\n", "there are 6 columns"),
    ("0,7,10,5\n1,7,11,3\n2,8,10,4\n", "fourth column looks more like ratings"),
    ("Title,Year,Rating\nUp,2009,5\nHeat,1995,4\nAvatar,2009,2\n", "no user column"),
    ("Year,Title,Rating\n2009,Up,5\n1995,Heat,4\n", "no user column"),
    ("Author,Title,Rating\nAusten,Emma,5\nJoyce,Ulysses,4\n", "no user column"),
    ("Book Id,Title,Author,My Rating\n1,Emma,Austen,5\n2,Ulysses,Joyce,4\n", "no user column"),
    ("id,movie,rating\n1,Up,5\n2,Heat,4\n", "no user column"),
    ("time,stars,cheese,customer\n100,5,Brie,ann\n200,4,Feta,ann\n", "no item column"),
    ("user,book_id,movie_id,rating\nu,a,b,5\nv,a,b,4\n", "item column may be any of"),
    ("user,item,review\n1,1,3\n1,2,4\n", "'review' may hold ratings"),
    ("user,item,points,quantity\n1,1,3,1\n1,2,4,2\n", "'points' may hold ratings"),
    ("user,item,date,country,fun\n1,1,2024-01-01,fr,3\n1,2,2024-01-02,fr,4\n", "'fun' may hold"),
    ("user,item,clicks,purchases\n1,1,3,1\n1,2,4,2\n", "weight column may be any of"),
    ("user,item,event\n1,1,view\n1,2,dislike\n", "line 3: .*'dislike' may not show interest"),
    ("user,item,genre,foo,bar\n1,1,War,2,7\n1,2,War,3,8\n", "'foo' may hold ratings"),
    ("shopper,thing\nu1,i1\nu2,i1\n", "no user or item column"),
    ("0,1,2\n7,10,5\n7,11,3\n8,10,4\n", "among '0', '1', '2'"),
    ("0,1,2\n0,10,5\n1,1,3\n", "first row may be meant as one"),
    ("user,1,2\n7,5,3\n8,4,1\n", "`layout`"),
    (",1,2\n7,5,3\n8,4,1\n", "`layout`"),
    ("name,m1,m2\nann,5,3\nbob,4,1\n", "`layout`"),
    (lines([4881250949, 4891717742]), "counts, ids or times"),
    (lines([13883, 11690, 3]), "implicit feedback"),
    ("user,item,value\n" + lines(PLAYS), "implicit feedback"),
    *((STARS + f"x,a,{v}\n", f"line 401: the rating {v} is far") for v in (10, 45, 1000, -45)),
    ("user,item,rating\n" + lines([4, 45, 3, 5, 1]), "line 3: the rating 45 is far"),
    (lines([0] * 8 + [3, 5, 7, 10]), "not rated"),
    (TIMED.format("2024-01-31 10:00 BST", "2024-01-31 11:00 BST"), "line 2: .*zone"),
    (TIMED.format("31012024", "15022024"), "line 2: '31012024'"),
    (TIMED.format("01/02/2024 9:30 PM", "03/04/2024 10:00 AM"), "day or the month first"),
]


@pytest.mark.parametrize(("text", "cause"), QUESTIONS, ids=range(len(QUESTIONS)))
def test_a_question_shows_the_rows_and_commands_that_work(save, text, cause):
    path = save(text, "it's a $file.csv", encoding="utf-16")
    with pytest.raises(InputError, match=f"(?s){cause}") as question:
        load(path, encoding="utf-16")
    assert ", ".join(map(repr, text.splitlines()[1].split(","))) in str(question.value)
    commands = [line for line in str(question.value).splitlines() if "recbench data info" in line]
    assert commands
    for command in commands:
        words = shlex.split(command)
        assert words[3:6] == [str(path), "--encoding", "utf-16"]
        error = CliRunner().invoke(recbench, words[1:]).exception
        # A proposal that its user has not corrected may lead on to the next doubt.
        assert error is None or ("--columns" in command and "rating" in str(error))


def test_other_questions_give_flags(save):
    with pytest.raises(InputError, match=r"\n  --columns user=1,item=2$"):
        load_pairs(save("who,what\n1,7\n2,8\n"))
    known = load(save(STARS))
    with pytest.raises(InputError, match=r"\n  --columns item=1,rating=2$"):
        load_newcomers(save("what,how\na,4\n"), known)


@pytest.mark.parametrize(
    "values",
    [
        [5] * 500 + [4] * 500 + [1],
        [1] * 500 + [5],
        [1, 2, 10],
        [*range(0, 101, 5)],
        [-9.5, -0.1, 0.02, 0.3, 9.9],
        [0.001, 0.002, 0.01],
    ],
)
def test_lopsided_ratings_get_no_question(save, values):
    assert load(save(lines(values))).scale == (min(values), max(values))


def test_a_declared_scale_settles_a_stray_value(save):
    assert load(save(STARS + "x,a,45\n"), scale=(1, 50)).values.max() == 45
