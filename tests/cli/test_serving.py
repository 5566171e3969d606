"""The serving commands' filters, visitors and files."""

import json
import subprocess
from pathlib import Path

import duckdb
import pytest
from pytest import approx
from support import COMMAND, cli, csv_rows, made_up

import recbench
from recbench.data.ids import Ids
from recbench.data.loading import load_item_ids, load_newcomers


@pytest.fixture
def model(workdir):
    ratings = made_up().with_item_info(range(40), ["=1+1", *(f'"É", {n}' for n in range(39))])
    (fitted := recbench.EASE().fit(ratings)).save("m.npz")
    return fitted


def test_filters(model):
    Path("stock.csv").write_text("SKU;In stock\n1;4\n2;1\n3;9\n5;1\n999;2\n")
    Path("banned.txt").write_text("2\n")
    filters = "--items", "stock.csv", "--exclude", "banned.txt"
    for words in (
        ["recommend", "--anonymous"],
        ["recommend", "--user", 7, "--include-seen"],
        ["similar", "--all"],
    ):
        done = cli(words[0], "m.npz", *words[1:], *filters)
        assert {row["item"] for row in csv_rows(done.stdout)} == {"1", "3", "5"}
        assert "stock.csv: the model does not know 1 item: '999'" in done.stderr


KNOWN = ["7", "08", "0", "Big", "Big Fish, The", "#9", "book", 'a 12" pan']


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("a.txt", "7\n08\t\n", ["7", "08"]),
        ("a.csv", "\ufeffitem\r\n7\r\n\r\n08", ["7", "08"]),
        ("a.csv", "Monday\n\nItem ID,n\n7,1\n08,2\n", ["Monday", "7", "08"]),
        ("a.csv", ",item\n0,7\n1,08\n", ["7", "08"]),
        ("a.csv", '"Big Fish, The";1\n7;2\n', ["Big Fish, The", "7"]),
        (
            "a.txt",
            '#9\nBig Fish, The\nbook\na 12" pan\n',
            ["#9", "Big Fish, The", "book", 'a 12" pan'],
        ),
        ("a.json", '[{"id": "7"}, {"id": "08"}]', ["7", "08"]),
        ("a.json", '[7, "08"]', ["7", "08"]),
        ("a.csv", "reason,Item ID\n08,7\nrecalled,new\n", ["7", "new"]),
        ("a.csv", "id,product\n7,Teapot\n", ["7"]),
        ("a.csv", "7,book\n08,book\n", ["7", "08"]),
        ("a.json", "[]", []),
        ("a.csv", "", []),
        ("a.csv", "item\n", []),
    ],
)
def test_lists_of_items_as_people_save_them(name, text, ids, tmp_path):
    (path := tmp_path / name).write_text(text, "utf-8")
    assert list(load_item_ids(path, Ids(KNOWN))) == ids


def test_liked_ids_may_have_spaces(tmp_path):
    (path := tmp_path / "likes.csv").write_text("item\nBig Fish\nToy Story\n")
    known = recbench.Interactions.from_arrays([1, 1, 1], ["Big Fish", "Story", "Toy Story"])
    assert list(load_newcomers(path, known).items) == [0, 2]


@pytest.mark.parametrize(
    "text",
    [
        "3\n8\n",
        "item\n3\n8\n",
        "item,title\n3,Up\n8,Heat\n",
        "user,item,plays\nana,3,40\nana,8,2\n",
        "user,item\nana,3\nana,8\n",
        "user,item,date\nana,3,2024-01-31\nana,8,2024-02-20\n",
    ],
)
def test_likes_need_no_ratings(text, tmp_path):
    (path := tmp_path / "likes.csv").write_text(text)
    likes = load_newcomers(path, made_up())
    assert (likes.n_users, list(likes.items), list(likes.values)) == (1, [3, 8], [5, 5])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_out_files_hold_the_same_table(model, suffix):
    assert (
        cli("recommend", "m.npz", "--all", "-n", 40, "--out", out := f"new/lists.{suffix}").stdout
        == ""
    )
    expected = model.recommend(n=40).rows()
    if suffix == "csv":
        assert Path(out).read_text("utf-8") == cli("recommend", "m.npz", "--all", "-n", 40).stdout
    elif suffix == "jsonl":
        assert list(map(json.loads, Path(out).read_bytes().splitlines())) == expected
    else:
        assert duckdb.sql(f"FROM '{out}'").fetchall() == [tuple(row.values()) for row in expected]
    assert [file.name for file in Path("new").iterdir()] == [Path(out).name]


def test_out_destroys_nothing(model):
    Path("lists.csv").write_text("last night's")
    cli("recommend", "m.npz", "--user", "nobody", "--out", "lists.csv", status=2)
    assert Path("lists.csv").read_text() == "last night's"
    assert (
        "reads that file"
        in cli("predict", "m.npz", "ratings.csv", "--out", "./ratings.csv", status=2).stderr
    )
    assert "should end in" in cli("similar", "m.npz", "--all", "--out", "m.npz", status=2).stderr


def test_train_without_users_and_with_a_title_column(workdir):
    Path("films.csv").write_text(
        "id,name,shown\n" + "".join(f"{n},f{n},Film {n}\n" for n in range(40))
    )
    Path("likes.csv").write_text("item\n3\n")
    titles = "--item-file", "films.csv", "--title-column", "Shown"
    cli("train", "ratings.csv", *titles, "--model", "ials", "--without-users", "--out", "m.npz")
    [row] = csv_rows(cli("recommend", "m.npz", "--ratings", "likes.csv", "-n", 1).stdout)
    whole = recbench.IALS().fit(recbench.load("ratings.csv"))
    expected = whole.fold_in(recbench.Interactions.from_arrays(["new"], [3])).recommend(n=1)
    assert (row["title"], float(row["score"])) == (
        f"Film {expected.item[0]}",
        approx(expected.score[0]),
    )
    assert "without its users" in cli("recommend", "m.npz", "--all", status=2).stderr


@pytest.mark.skipif(not Path("/dev/stdin").exists(), reason="needs /dev/stdin")
def test_likes_may_come_through_a_pipe(model):
    words = [*COMMAND, "recommend", "m.npz", "--ratings", "/dev/stdin", "-n", "1"]
    done = subprocess.run(words, input="item\n3\n", capture_output=True, text=True, check=True)
    expected = model.fold_in(recbench.Interactions.from_arrays(["new"], [3])).recommend(n=1)
    assert [row["item"] for row in csv_rows(done.stdout)] == list(expected.item)
