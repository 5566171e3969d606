"""The same ratings, saved in the ways that people and programs save them."""

import bz2
import gzip
import zipfile
from datetime import UTC, datetime

import duckdb
import openpyxl
import pytest

from recbench.core.errors import InputError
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
    "decomposed accents": lambda text: text.replace("é", "e\u0301"),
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
    check(save(FORMS[form](header + BODY)))


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,rating,timestamp",
        "User ID , Movie ID , Rating (1-5) , Date",
        "user_id:token,item_id:token,rating:float,timestamp:float",
        "User-ID,ISBN,Book-Rating,rated_at",
        "reviewerID,asin,overall,unixReviewTime",
        "usuario,película,valoración,fecha",
        "customer,cheese,stars,time",
    ],
)
def test_column_names_in_any_order(save, check, header):
    check(save(f"{header}\n{BODY}"))
    check(save(by_line(lambda cells: ",".join(cells[::-1]))(f"{header}\n{BODY}")))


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
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y"],
    ],
)
def test_dates(save, check, pattern):
    check(save(dated(lambda day: day.strftime(pattern))))


def test_milliseconds_and_spreadsheet_days(save, check):
    check(save(dated(lambda day: int(day.timestamp() * 1000))))
    check(save(dated(lambda day: day.toordinal() - datetime(1899, 12, 30).toordinal())))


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
        ("a,b,c\n5,,3\n,4,3\n", "12", "abc"),
        ("x,5,,3\ny,,4,3\n", "xy", "123"),
        ("5,,3\n,4,3\n", "12", "123"),
    ],
)
def test_matrices(save, triples, text, users, items):
    (x, y), (a, b, c) = users, items
    expected = [(x, a, 5), (x, c, 3), (y, b, 4), (y, c, 3)]
    assert triples(load(save(text), layout="users-by-items")) == expected
    swapped = sorted((item, user, rating) for user, item, rating in expected)
    assert triples(load(save(text), layout="items-by-users")) == swapped


def test_matrices_in_doubt(save):
    with pytest.raises(InputError, match="`layout`"):
        load(save("user,Up,Heat\nx,5,3\ny,4,1\n"))
    with pytest.raises(InputError, match="first column may hold ids or ratings"):
        load(save("1,5,5\n2,4,4\n3,1,2\n"), layout="users-by-items")
    with pytest.raises(InputError, match="line 3, column 2: the rating 'x'"):
        load(save("user,a,b\nu,5,3\nv,x,1\n"), layout="users-by-items")
