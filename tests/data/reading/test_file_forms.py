"""The same ratings, saved in the ways that people and programs save them."""

import bz2
import gzip
import json
import zipfile
from datetime import UTC, datetime

import duckdb
import numpy as np
import openpyxl
import pytest

from recbench.core.errors import InputError
from recbench.core.threads import threads
from recbench.data.loading import load

RATINGS = [("1", "Amélie", 4.5), ("1", "Up", 3), ("2", "Amélie", 1), ("10", "Up", 2.5)]
DAYS = [datetime(2021, *day, tzinfo=UTC) for day in [(1, 2), (3, 25), (12, 1), (7, 4)]]
SECONDS = [day.timestamp() for day in DAYS]
HEADER = "user,item,rating,timestamp\n"
BODY = "".join(f"{u},{i},{r},{t:.0f}\n" for (u, i, r), t in zip(RATINGS, SECONDS, strict=True))


def by_line(change):
    return lambda text: "".join(f"{change(line.split(','))}\n" for line in text.splitlines())


FORMS = {
    "plain": lambda text: text,
    **{f"separator {sign!r}": by_line(sign.join) for sign in [";", "\t", " ", "|", "::", ", "]},
    "aligned": by_line(lambda cells: "".join(f"{cell:>12}" for cell in cells) + " "),
    "quoted": by_line(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
    "quoted after spaces": by_line(lambda cells: ", ".join(f'"{cell}"' for cell in cells)),
    "decimal comma": lambda text: text.replace(",", ";").replace(".", ","),
    "trailing separator": by_line(lambda cells: ",".join(cells) + ","),
    "one trailing separator": lambda text: text[:-1] + ",\n",
    "empty first column": by_line(lambda cells: "," + ",".join(cells)),
    "extra column": by_line(lambda cells: ",".join(cells) + ',"a, ""b""\nc"'),
    "backslash quotes": by_line(lambda cells: ",".join(cells) + r',"a \"b\""'),
    "bare quotes": by_line(lambda cells: "\t".join(cells) + '\t"Best" ever'),
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).replace("\n2", "\r2"),
    "no last line end": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,,\n"),
    "title": lambda text: "Our film club\n\n" + text,
    "padded title": lambda text: "Our film club,,,\n,,,\n" + text,
    "export details": lambda text: "sep=,\nExported,today\n" + text,
    "comments": lambda text: "# Ratings, 2021\n%\n" + text.replace("\n2", "\n# more, soon\n2"),
    "many comments": lambda text: "# a, b, c, d\n" * 300 + text,
    "comments among spaces": lambda text: "% 4 3 2\n# User and item\n" + text.replace(",", " "),
    "title with a quote": lambda text: '"Best" films\n' + text,
}


@pytest.fixture
def check(triples):
    def check(path, **options):
        ratings = load(path, **options)
        assert triples(ratings) == RATINGS
        assert ratings.times.tolist() == SECONDS
        return ratings

    return check


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("header", [HEADER, ""], ids=["header", "no header"])
def test_text(save, check, form, header):
    is_wide = not header and form in ("extra column", "backslash quotes", "bare quotes")
    columns = "user=1,item=2,rating=3,time=4" if is_wide else None
    check(save(FORMS[form](header + BODY)), columns=columns)


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,rating,timestamp",
        "User ID , Movie ID , Rating (1-5) , Date",
        "user_id:token,item_id:token,rating:float,timestamp:float",
        "User-ID,ISBN,Book-Rating,rated_at",
        "reviewerID,asin,overall,unixReviewTime",
        "usuario,película,valoración,fecha",
    ],
)
def test_column_names_in_any_order(save, check, header):
    check(save(f"{header}\n{BODY}"))
    check(save(by_line(lambda cells: ",".join(cells[::-1]))(f"{header}\n{BODY}")))


@pytest.mark.parametrize(
    "header", ["customer,cheese,stars,time", "judge,film,score,date", "user,item,value,time"]
)
def test_one_unknown_name_in_its_usual_place(save, check, header):
    check(save(f"{header}\n{BODY}"))


@pytest.mark.parametrize("mark", ["#", "# ", "% ", "# Format: "])
@pytest.mark.parametrize("sign", [",", " ", "\t"])
def test_a_comment_as_the_header(save, check, mark, sign):
    backwards = by_line(lambda cells: sign.join(cells[::-1]))(HEADER + BODY)
    check(save(f"# Our club\n{mark}{backwards}"))


def test_comments_that_would_fit_the_table(save, triples):
    text = "# 2,2,2\n# item user rating\n10,1,4\n11,2,3\n"
    assert triples(load(save(text))) == [("1", "10", 4), ("2", "11", 3)]


@pytest.mark.parametrize("header", ["user,item,rating\n", ""])
def test_a_marked_row_that_fits_is_data(save, triples, header):
    ratings = load(save(header + "#ann,a,4\ncy,a,3\n#bob,a,5\n#note\n%x,a,1\n"))
    assert triples(ratings) == [("#ann", "a", 4), ("#bob", "a", 5), ("%x", "a", 1), ("cy", "a", 3)]
    assert "Skipped 1 line of titles or comments." in ratings.origin.notes


@pytest.mark.parametrize(
    "text",
    [
        '"user" "item" "rating"\n"1" 196 242 3\n"2" 186 302 4\n',
        '"user","item","rating"\n"9",196,242,3\n"4",186,302,4\n',
        "user\titem\trating\n1\t196\t242\t3\n2\t186\t302\t4\n",
        "0,1,2\n196,242,3\n186,302,4\n",
    ],
)
def test_what_r_and_pandas_write(save, triples, text):
    columns = "user=1,item=2,rating=3" if text[0] == "0" else None
    assert triples(load(save(text), columns=columns)) == [("186", "302", 4), ("196", "242", 3)]


def test_ids_win_over_names_and_an_index(save, triples):
    text = ",title,user name,rating,movieId,userId\n0,Up,Ann,4,7,1\n1,Up,Ann,2,8,2\n"
    assert triples(load(save(text))) == [("1", "7", 4), ("2", "8", 2)]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("a,b,c,d e\n", "user=D E,item=c,rating=b,time=a"),
        ("a,b,c,d\n", {"user": 4, "item": 3, "rating": 2, "time": 1}),
        ("col1,col2,col3,col4\n", "user=4,item=3,rating=2,time=1"),
        ("date,score,film,judge\n", {"user": "judge"}),
        ("", "user=4,item=3,rating=2,time=1"),
    ],
)
def test_chosen_columns(save, check, header, columns):
    check(save(header + by_line(lambda cells: ",".join(cells[::-1]))(BODY)), columns=columns)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("item=itme", "Did you mean 'item'"),
        ("user=9", "there are 4"),
        ("user=1,item=1", "two roles"),
    ],
)
def test_wrong_columns(save, columns, message):
    with pytest.raises(InputError, match=message):
        load(save(HEADER + BODY), columns=columns)


@pytest.mark.parametrize("header", [HEADER, ""])
def test_times_can_be_ignored(save, header):
    assert load(save(header + BODY), columns="time=none").times is None


def test_a_separator_of_ones_own(save, check):
    check(save(BODY.replace(",", "~~")), separator="~~")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_setting(save, check, encoding):
    path = save(HEADER + BODY, encoding=encoding)
    with pytest.raises(InputError, match="`encoding`"):
        load(path)
    check(path, encoding=encoding)


def dated(spell):
    rows = zip(RATINGS, map(spell, DAYS), strict=True)
    return HEADER + "".join(f'{u},{i},{r},"{date}"\n' for (u, i, r), date in rows)


@pytest.mark.parametrize(
    "pattern",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d 05:30:00+05:30"],
        *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%m/%d/%y", "%m/%d/%Y %I:%M:%S %p"],
        *["%Y%m%d", "%Y%m%d%H%M%S", "%Y-%m-%d 02:00 +0200", "%Y-%m-%d 02:00:00 +0200"],
        *["%Y-%m-%d 00:00:00 UTC", "%Y-%m-%d 09:00:00 Asia/Tokyo", "%Y-%m-%d 12:00 AM"],
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y"],
    ],
)
def test_dates(save, check, pattern):
    check(save(dated(lambda day: day.strftime(pattern))))


def test_milliseconds_and_spreadsheet_days(save, check):
    check(save(dated(lambda day: int(day.timestamp() * 1000))))
    check(save(dated(lambda day: int(day.timestamp() * (1000 if day.month > 3 else 1)))))
    check(save(dated(lambda day: day.toordinal() - datetime(1899, 12, 30).toordinal())))


def test_dates_stay_with_their_ratings_in_a_large_file(save):
    """It spans several of the blocks that threads read side by side."""
    stamps = np.datetime64("2001-01-01T00:00:00") + np.arange(400_000).astype("m8[s]")
    rows = (f"u{n},a,{1 + n % 5},{stamp}\n" for n, stamp in enumerate(stamps.astype(str)))
    with threads(2):
        ratings = load(save(HEADER + "".join(rows)))
    order = [int(user[1:]) for user in ratings.user_ids.labels]
    assert (ratings.times == stamps[order].astype(float)).all()


def test_ambiguous_dates_need_a_format(save):
    path = save(HEADER + "1,a,4,01/01/1970\n1,b,3,02/01/1970\n")
    with pytest.raises(InputError, match=r"(?s)line 3: the date '02/01/1970'.*`date_format`"):
        load(path)
    assert load(path, date_format="%d/%m/%Y").times.tolist() == [0, 86_400]
    assert load(path, date_format="%m/%d/%Y").times.tolist() == [0, 31 * 86_400]
    with pytest.raises(InputError, match="date_format: '%Q'"):
        load(path, date_format="%Q")


def test_compressed(save, check, tmp_path):
    check(save(gzip.compress(BODY.encode()), "r.csv.GZ"))
    check(save(bz2.compress(BODY.encode()), "r.csv.bz2"))
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
        archive.writestr("folder/r.csv", BODY)
    check(tmp_path / "r.zip")


def test_a_name_is_no_pattern_and_no_path_is_kept(save, check, tmp_path):
    save("9,z,1\n9,y,2\n", "it's/a1.csv")
    origin = check(save(BODY, "it's/a[1].csv")).origin
    assert origin.name == "a[1].csv"
    assert str(tmp_path) not in str(origin)


def test_parquet(save, check, tmp_path):
    duckdb.execute(
        "COPY (SELECT to_timestamp(timestamp) AS date, rating::FLOAT AS rating, item, "
        f"user::DOUBLE AS user FROM '{save(HEADER + BODY)}') TO '{tmp_path / 'x.parquet'}'"
    )
    save("no Parquet", "a1.parquet")
    check((tmp_path / "x.parquet").rename(tmp_path / "a[1].parquet"))


def write(path, query, options="FORMAT parquet"):
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.execute(f"COPY ({query}) TO '{path}' ({options})")
    return path


def test_a_folder_above_parquet_is_no_column(save, check, tmp_path):
    query = f"SELECT * RENAME (timestamp AS date) FROM '{save(HEADER + BODY)}'"
    check(path := write(tmp_path / "all/date=2025-06-30/r/part-0.parquet", query))
    check(path.parent)
    check(path.parents[2])


def test_parquet_ids_of_any_type(triples, tmp_path):
    rows = "(VALUES (1, 'josé', 4.5), (20, 'x', 3)) t(a, b, c)"
    query = f"SELECT a::DECIMAL(38, 10) AS user, encode(b) AS item, c AS rating FROM {rows}"
    assert triples(load(write(tmp_path / "r.parquet", query))) == [
        ("1", "josé", 4.5),
        ("20", "x", 3),
    ]


@pytest.mark.parametrize("name", ["ratings.parquet", "ratings"])
def test_a_folder_of_parts(save, check, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    rows = f"FROM '{save(HEADER + BODY)}'"
    for n, user in enumerate((1, 2, 10)):
        part = f"part-0000{n}-5f1c9a7e-c000.snappy.parquet"
        write(tmp_path / name / part, f"{rows} WHERE user = {user}")
        save("checksum", f"{name}/.{part}.crc")
    save("", f"{name}/_SUCCESS")
    check(name)
    write(tmp_path / name / "test.parquet", rows)
    with pytest.raises(InputError, match=r"is a folder.*'test\.parquet'"):
        load(name)


def test_a_folder_that_is_partitioned_by_a_column(save, check, tmp_path):
    rows = f"FROM '{save(HEADER + BODY)}'"
    check(write(tmp_path / "item=x/r", rows, "FORMAT parquet, PARTITION_BY (item)"))


@pytest.mark.parametrize("name", ["r.json", "r.jsonl", "r.txt"])
@pytest.mark.parametrize("indent", [None, 1, "lines"])
def test_json(save, check, name, indent):
    records = [
        {"reviewerID": float(user), "asin": item, "overall": rating, "unixReviewTime": time}
        for (user, item, rating), time in zip(RATINGS, SECONDS, strict=True)
    ]
    records[2] = {"style": {"size": ["a,b", 2]}, **dict(reversed(records[2].items()))}
    lines = "\n".join(map(json.dumps, records))
    check(save(lines if indent == "lines" else json.dumps(records, indent=indent), name))


BANNER = "%%MatrixMarket matrix coordinate real general\n"
MARKET = BANNER + "% a b\n3 3 4\n1 1 5\n1 2 3\n2 1 4\n3 2 2\n"


def test_matrix_market(save, triples):
    expected = [("1", "1", 5), ("1", "2", 3), ("2", "1", 4), ("3", "2", 2)]
    assert triples(load(save(MARKET, "r.mtx"))) == expected
    swapped = load(save(MARKET, "r.mtx"), layout="items-by-users")
    assert triples(swapped) == sorted((item, user, rating) for user, item, rating in expected)
    for wrong, message in [
        (MARKET[:-6], "not 3 entries"),
        (MARKET.replace("general", "symmetric"), "is a matrix coordinate real symmetric"),
        (MARKET.replace("2 1 4", "2 1 x"), "line 6: the rating 'x'"),
    ]:
        with pytest.raises(InputError, match=message):
            load(save(wrong, "r.mtx"))


def test_an_error_cell_is_not_taken_for_an_empty_one(tmp_path):
    book = openpyxl.Workbook()
    for row in [["user", "item", "rating"], [1, 1, 4], [2, 1, "#DIV/0!"], [3, 1, 2]]:
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    with pytest.raises(InputError, match="row 3: the rating '#DIV/0!'"):
        load(tmp_path / "r.xlsx")


def test_excel(check, tmp_path):
    book = openpyxl.Workbook()
    for line in range(9):
        book.active.append([f"Note {line}"])
    sheet = book.create_sheet("Ratings")
    for row in [["Our film club"], [], [None, "User", "Film", "Rating", "Date"]]:
        sheet.append(row)
    for (user, item, rating), day in zip(RATINGS, DAYS, strict=True):
        sheet.append([None, float(user), item, rating, day.replace(tzinfo=None)])
    book.save(tmp_path / "r.xlsx")
    assert "'Ratings'" in check(tmp_path / "r.xlsx").origin.notes[0]
    with pytest.raises(InputError, match=r"row 4: the rating 4\.5"):
        load(tmp_path / "r.xlsx", scale=(1, 4))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "r.xlsx")
    with pytest.raises(InputError, match="sheets 'Ratings', 'Ratings Copy'"):
        load(tmp_path / "r.xlsx")


@pytest.mark.parametrize(
    ("text", "users", "items"),
    [
        ("user,a,b,c\nx,5,,3\ny,,4,3\n", "xy", "abc"),
        ("Our club\n\n;a;b;c\nx;5,0;;3\ny;NA;4;3\n", "xy", "abc"),
        ("userId,1,2,4\n7,5,,3\n9,,4,3\n", "79", "124"),
        (",1,2,3\n1,5,,3\n2,,4,3\n", "12", "123"),
        ("sep=,\n,,,,\n,id,a,b,c\n,x,5,,3\n,y,,4,3\n", "xy", "abc"),
        ("a,b,c\n5,,3\n,4,3\n", "12", "abc"),
        ("x,5,,3\ny,,4,3\n", "xy", "123"),
        ("5,,3\n,4,3\n", "12", "123"),
        ('"a" "b" "c"\n"x" 5 NA 3\n"y" NA 4 3\n', "xy", "abc"),
    ],
)
def test_matrices(save, triples, text, users, items):
    (x, y), (a, b, c) = users, items
    expected = [(x, a, 5), (x, c, 3), (y, b, 4), (y, c, 3)]
    assert triples(load(save(text), layout="users-by-items")) == expected
    swapped = sorted((item, user, rating) for user, item, rating in expected)
    assert triples(load(save(text), layout="items-by-users")) == swapped


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,ann,ann\nUp,5,1\nHeat,4,2\n", "'ann' is there twice"),
        ("id,7,7\nUp,5,1\nHeat,4,2\n", "'7' is there twice"),
        ("id,ann,bob\nUp,5,1\nUp,4,2\n", "'Up' is there twice"),
        ("id,ann,bob,Average\nUp,5,1,3\nHeat,4,2,3\n", "'Average' looks like a summary"),
        ("id,ann,bob\nUp,5,1\nHeat,4,2\nTotal,9,3\n", "'Total' looks like a summary"),
    ],
)
def test_wrong_matrices(save, text, message):
    with pytest.raises(InputError, match=message):
        load(save(text), layout="items-by-users")


def test_matrices_in_doubt(save):
    with pytest.raises(InputError, match="`layout`"):
        load(save("user,Up,Heat\nx,5,3\ny,4,1\n"))
    with pytest.raises(InputError, match="first column may hold ids or ratings"):
        load(save("1,5,5\n2,4,4\n3,1,2\n"), layout="users-by-items")
    with pytest.raises(InputError, match="line 3, column 2: the rating 'x'"):
        load(save("user,a,b\nu,5,3\nv,x,1\n"), layout="users-by-items")
