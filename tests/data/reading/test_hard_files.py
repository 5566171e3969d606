"""Files that tools of this kind are known to misread."""

import io
import itertools
import zipfile

import duckdb
import pytest

from recbench.core.errors import InputError
from recbench.data.loading import load, load_pairs, load_with_test
from recbench.data.spec import DatasetSpec


@pytest.fixture
def rows(save):
    return lambda text, name="ratings.csv": save(text.replace(" ", "\n") + "\n", name)


def test_gaps_that_a_damaged_parquet_file_denies_are_still_gaps(tmp_path):
    path, pairs = tmp_path / "p.parquet", "SELECT 'u' || n AS user, 7 AS item FROM range(5) t(n)"
    duckdb.sql(pairs).write_parquet(str(path), compression="uncompressed")
    five_present, five_absent = b"\x02\0\0\0\x0a\x01", b"\x02\0\0\0\x0a\x00"
    path.write_bytes(path.read_bytes().replace(five_present, five_absent, 1))
    with pytest.raises(InputError, match="an id is missing"):
        load_pairs(path)


def test_ids_are_opaque_text(rows):
    assert list(load(rows("007,a,1 7,a,5 NA,a,3")).user_ids.labels) == ["007", "7", "NA"]


@pytest.mark.parametrize("odd", ["007", "7.0", "7e0", "+7", "-7", "0x7", "1_0", "99999999999"])
def test_a_late_odd_id_or_fraction_is_kept(save, triples, odd):
    clean = "".join(f"{user},1,{1 + user % 5}\n" for user in range(30_000))
    ratings = load(save(f"{clean}{odd},1,3.5\n"))
    assert ratings.n_users == 30_001
    assert (odd, "1", 3.5) in triples(ratings)


def test_integer_ids_sort_as_numbers(rows):
    ratings = load(rows("10,10,1 9,x,2 100,9,3"))
    assert list(ratings.user_ids.labels) == ["9", "10", "100"]
    assert list(ratings.item_ids.labels) == ["10", "9", "x"]


def test_reformatted_ids_are_pointed_out(rows):
    assert "'#.#' looks like a reformatted" in str(load(rows("1,a,1 1.0,a,2")).origin.notes)


def test_files_that_share_no_user(rows):
    spec = DatasetSpec.of(rows("1,a,4 2,a,3 2,b,1"))
    with pytest.raises(InputError, match=r"share no user.*'1\.0'"):
        load_with_test(spec, rows("1.0,b,4 2.0,b,3", "test.csv"))


def test_zero_is_a_rating(rows):
    ratings = load(rows("u1,a,0 u1,b,0 u2,a,4 u2,b,0"))
    assert (len(ratings), ratings.mean) == (4, 1)


def test_a_rating_outside_the_scale(rows):
    with pytest.raises(InputError, match=r"ratings\.csv, line 2: the rating 9 is outside"):
        load(rows("u1,a,4 u1,b,9"), scale=[1, 5])


@pytest.mark.parametrize("value", ["inf", "-Infinity", "four", "1e999", "#DIV/0!", "4/5"])
@pytest.mark.parametrize("line", [1, 3])
def test_a_rating_that_is_no_number(rows, value, line):
    lines = ["u1,a,4", "u2,a,3"]
    lines.insert(line - 1, f"u3,b,{value}")
    with pytest.raises(InputError, match=rf"ratings\.csv, line {line}: the rating '{value}'"):
        load(rows(" ".join(lines)))


def test_lines_are_counted_as_an_editor_does(save):
    text = 'Export\n\nuser,item,rating,note\nu1,a,4,"two\nlines"\n\n  \n,,,\nu2,a,,\nu2,b,9,\n'
    with pytest.raises(InputError, match="line 10: the rating 9"):
        load(save(text), scale=(1, 5))


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "NaN", "null"])
def test_an_empty_rating_is_skipped_and_counted(rows, triples, blank):
    ratings = load(rows(f"u0,z,{blank} u1,a,4 u1,b,{blank} u2,a,3"))
    assert triples(ratings) == [("u1", "a", 4), ("u2", "a", 3)]
    assert (ratings.n_users, ratings.n_items) == (2, 1)
    assert "Skipped 2 rows with no rating." in ratings.origin.notes


def test_rows_with_no_user_are_skipped_and_counted(rows, triples):
    ratings = load(rows("u1,a,4 ,b,3 u2,a,2 ,,3"))
    assert triples(ratings) == [("u1", "a", 4), ("u2", "a", 2)]
    assert "Skipped 2 rows with no user id." in ratings.origin.notes


def test_a_name_that_starts_with_a_tilde(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows("u1,a,4 u2,a,2", "~ratings.csv")
    assert len(load("~ratings.csv")) == 2
    with pytest.raises(InputError, match="There is no file ~absent"):
        load("~absent.csv")


@pytest.mark.parametrize(("offset", "value"), [(8, 1), (10, 9)], ids=["locked", "Deflate64"])
def test_a_zip_that_cannot_be_unpacked(save, offset, value):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("r.csv", "u1,a,4\nu2,a,2\n")
    content = bytearray(file.getvalue())
    content[content.index(b"PK\1\2") + offset] = value
    with pytest.raises(InputError, match=r"password.*Deflate64"):
        load(save(bytes(content), "r.zip"))


@pytest.mark.parametrize(("rule", "mean"), [(None, 4), ("last", 4), ("first", 2), ("mean", 3)])
def test_duplicates_with_times(rows, rule, mean):
    for order in itertools.permutations(["u1,a,1,10", "u1,a,5,20", "u2,a,3,15"]):
        ratings = load(rows(" ".join(order)), duplicates=rule)
        assert (ratings.item_means[0], ratings.origin.duplicates) == (mean, 1)
        assert ratings.times.tolist() == [10 if rule == "first" else 20, 15]


@pytest.mark.parametrize(("rule", "value"), [(None, 3), ("last", 2), ("first", 5)])
def test_duplicates_without_times(rows, rule, value):
    ratings = load(rows("u1,a,5 u2,a,1 u1,a,2 u1,a,2"), duplicates=rule)
    assert ratings.values.tolist() == [value, 1]


def test_duplicates_of_one_instant_do_not_depend_on_row_order(rows):
    lines = ["u1,a,0.1,9", "u1,a,0.2,9", "u1,a,0.3,9", "u1,a,5,8"]
    values = {load(rows(" ".join(order))).values[0] for order in itertools.permutations(lines)}
    assert list(values) == [pytest.approx(0.2)]


def test_duplicates_as_an_error(rows):
    with pytest.raises(InputError, match=r"line 4: user 'u1' and item 'a' are also at .*line 2"):
        load(rows("u0,a, u1,a,5 u2,a,1 u1,a,2"), duplicates="error")


@pytest.mark.parametrize("suspect", [0, -1, 99])
def test_a_value_that_may_mean_not_rated(rows, suspect):
    values = [suspect] * 8 + [3, 5, 7, 10]
    path = rows(" ".join(f"u{n},a,{value}" for n, value in enumerate(values)))
    with pytest.raises(InputError, match=rf"`missing: {suspect}`.*`scale: "):
        load(path)
    assert load(path, missing=suspect).values.tolist() == [7, 10, 3, 5]
    assert len(load(path, scale=(-1, 99))) == 12


@pytest.mark.parametrize("keys", [{"feedback": "explicit"}, {"scale": (0, 5)}])
def test_every_declared_rating_equal(rows, keys):
    with pytest.raises(InputError, match="implicit feedback"):
        load(rows("u1,a,1 u1,b,1 u2,a,1"), **keys)


def test_a_huge_scale_is_read_as_it_is(rows):
    assert load(rows("u1,a,1 u1,b,5000 u2,a,5000 u2,b,1")).scale == (1, 5000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "no rows below"),
        ("user,item,rating\nu1,a,\n", "holds no ratings"),
        ("u1\nu2\n", "too few cells"),
        ("who,what,how\nu1,a,5\nu2,b,3\n", "`columns`"),
        ("user,book_id,movie_id,rating\nu1,a,b,5\n", "item column may be any of"),
        ("user,item,rating\nu,a,4\n,b,3\n,c,2\nv,a,1\n,b,2\n", "line 3: .* as in merged cells"),
        ('"u1","a","4"\n"u2","a","3"\n"u3","b","2\n', "line 3: a quote is not closed"),
        ('{"ratings": [{"user": 1, "item": 1, "rating": 4}]}', "rows nested"),
        ('"user","item","rating"\n"u","a","4","9"\n"v","a","3","8"\n', "line 2: there are 4 cells"),
        ('"1,2,3"\n"1,3,4"\n', "quotes around whole lines"),
        ("1:\n1488844,3,2005-09-06\n822109,5,2005-05-13\n", "Netflix's blocks"),
        ("u1,a,4\nu2,a,3\nuser,item,rating\nu3,a,1\n", "line 3: the rating 'rating'"),
        ('{"user": 1, "item": 1, "rating": 4}\n{"user": 2,\n', "Malformed JSON"),
        ('{"user": 1, "item": 1, "rating": "x"}', "row 1: the rating 'x'"),
        ("u1,a,4\nu2,a,3\nu3;b;3\n", "line 3: there is no item id"),
        ("u1,a,4\nu2,a,3\nu3,b,4,5\n", "line 3: there are 4 cells"),
        ("user,item,rating\nu1,Good, Bad,4\n", "line 2: there are 4 cells"),
        ('u1,a,4\nu2,a,3\nu3,"b,3\nu4,c,2\n', "line 3: a quote is not closed"),
        ('u1,a,4\nu2,a,3\nu3,"b,3\nu4,c",2\n', "line 3: .* has a line break"),
        ("user,item,rating\n1,1,4\n2,1,3\nTotal,2,7\n", "line 4: 'Total' looks like a summary"),
        ("user,item,rating\nu1,a,4\nuser,item,rating\n", "line 3: the rating 'rating'"),
        ("u1;a;1,234\nu2;a;5\n", "line 1: .* decimals or thousands"),
        ("4.5,1,1\n3,1,2\n", "fractions"),
        ("u1,a,4,10\nu2,a,3,\n", "line 2: this rating has no time"),
        ("user,item,rating,date\nu1,a,4,2020-01-05\nu2,a,3,soon\n", "line 3: 'soon' is not a time"),
        ("".join(f"{n},{n},{500 + n},{1 + n % 5}\n" for n in range(30)), "more like ratings"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        load(save(text))


@pytest.mark.parametrize("line", [2, 200, 299, 300])
@pytest.mark.parametrize("end", ["\n", ""])
def test_an_unclosed_quote_swallows_no_rows(save, line, end):
    lines = ["user,item,rating,comment", *(f"{n},a,{1 + n % 5},fine" for n in range(299))]
    lines[line - 1] = lines[line - 1].replace("fine", '"fine')
    text = "\n".join(lines) + end
    assert len(load(save(text.replace(",", "\t")))) == 299
    try:
        outcome = str(len(load(save(text))))
    except InputError as error:
        outcome = str(error)
    assert outcome == "299" or f"line {line}: a quote is not closed" in outcome


@pytest.mark.parametrize("name", ["r.csv.gz", "r.zip", "r.xlsx", "r.parquet", "r.xz"])
def test_a_damaged_file(save, name):
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        load(save(b"not what the name says\n" * 9, name))
