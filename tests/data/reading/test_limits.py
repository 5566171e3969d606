"""Files that would take all memory or disk are refused, by the limit that they pass."""

import gzip
import subprocess
import sys
import zipfile

import duckdb
import openpyxl
import pytest

from recbench.core.errors import InputError
from recbench.data.loading import load

ROWS = "user,item,rating,review\n1,1,4,\n2,1,3,\n"
LIMIT = "more than 200 MB and 100 times its size"


@pytest.mark.parametrize("end", ["", "\n", "\n4,1,2,\n"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_long_line_is_read_or_named(save, end, quote):
    assert len(load(save(f"{ROWS}3,1,5,{quote}{'é' * 900_000}{quote}{end}"))) == 3 + (len(end) > 1)
    with pytest.raises(InputError, match="line 4: it is over the limit of 2 MB"):
        load(save(f"{ROWS}3,1,5,{quote}{'x' * 6_000_000}{quote}{end}"))


def test_text_that_unpacks_beyond_reason(save):
    with pytest.raises(InputError, match=LIMIT):
        load(save(gzip.compress(b"1,1,4\n" * 1_000_000) * 35, "r.csv.gz"))


def test_parquet_that_unpacks_beyond_reason(tmp_path):
    rows = "SELECT 1 AS user, 1 AS item, 4 AS rating FROM range(21_000_000)"
    duckdb.execute(f"COPY ({rows}) TO '{tmp_path / 'r.parquet'}'")
    with pytest.raises(InputError, match=LIMIT):
        load(tmp_path / "r.parquet")


def test_workbooks_that_unpack_beyond_reason(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "r.xlsx"
    book.active.append(["user", "item", "rating"])
    book.save(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(201_000_000))
    with pytest.raises(InputError, match=LIMIT):
        load(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="limit"):
        load(path)


def test_deep_json(save):
    with pytest.raises(InputError, match="depth of 128"):
        load(save('{"user": ' + "[" * 100_000 + "]" * 100_000 + "}", "r.json"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_temporary_folder_is_named(save, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = (
        "import resource, sys, recbench\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))\n"
        "recbench.load(sys.argv[1])"
    )
    words = [sys.executable, "-B", "-c", code, save(ROWS + "3,1,5,\n" * 9_000)]
    said = subprocess.run(words, capture_output=True, text=True).stderr
    assert f"InputError: Cannot copy ratings.csv to the temporary folder {tmp_path}" in said
    assert "TMPDIR" in said
