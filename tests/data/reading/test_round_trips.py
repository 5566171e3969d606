"""Any table reads back the same from each format, and ids come out as they went in."""

import csv
import gzip
import json
import tempfile
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

from recbench.core.table import Table
from recbench.data.loading import load, load_pairs

SIGNS = st.sampled_from('=+-@#%,;|: \t"\\.07aé\u0301')
LETTERS = st.characters(categories=["L", "M", "N", "P", "S"], exclude_characters="'")
IDS = st.text(SIGNS | LETTERS, min_size=1, max_size=6).filter(lambda text: text == text.strip())
VALUES = st.integers(1, 10).map(lambda steps: steps / 2)
NAMES = ["user", "item", "rating"]


def tables(ids):
    rated = st.dictionaries(st.tuples(ids, ids), VALUES, min_size=2, max_size=8)
    varied = rated.filter(lambda table: len(set(table.values())) > 1)
    return varied.map(lambda table: [(*pair, value) for pair, value in table.items()])


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES, dtype=object).astype({"rating": float})


def text(sign, **options):
    return lambda rows, path: frame(rows).to_csv(path, sep=sign, index=False, **options)


def json_lines(rows, path):
    with gzip.open(path, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in rows)


def parquet(rows, path):
    duckdb.from_df(frame(rows)).write_parquet(str(path))


def parts(rows, path):
    path.mkdir()
    for n in range(2):
        parquet(rows[n::2], path / f"part-{n}.parquet")


def workbook(rows, path):
    with pd.ExcelWriter(path) as book:
        frame(rows).to_excel(book, index=False)
        for row in book.book.active["A:B"]:
            for cell in row:
                cell.data_type = "s"  # or else =x would be a formula


WRITERS = {
    "comma.csv": text(","),
    "quoted.csv": text(",", quoting=csv.QUOTE_ALL),
    "decimal comma.csv": text(";", decimal=","),
    "tabs.tsv.xz": text("\t"),
    "spaces.txt": text(" ", quoting=csv.QUOTE_NONNUMERIC),
    "pipes.zip": text("|", compression={"method": "zip", "compression": zipfile.ZIP_DEFLATED}),
    "array.json": lambda rows, path: frame(rows).to_json(path, orient="records"),
    "lines.jsonl.gz": json_lines,
    "one.parquet": parquet,
    "folder": parts,
    "book.xlsx": workbook,
}


def read_back(write, name, rows, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(rows, path := Path(folder, name))
        return load(path, scale=(0, 5), **options)


def rows_of(ratings):
    users, items = ratings.user_ids.labels[ratings.users], ratings.item_ids.labels[ratings.items]
    return sorted(zip(users, items, ratings.values.tolist(), strict=True))


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(rows=tables(IDS))
def test_a_table_reads_back_the_same(name, rows):
    assert rows_of(read_back(WRITERS[name], name, rows)) == sorted(rows)


@settings(max_examples=15)
@given(tables(st.integers(1, 9).map(str)))
def test_a_matrix_reads_back_the_same(rows):
    def market(rows, path):
        users, items, values = np.array(rows, dtype=float).T
        places = users.astype(int) - 1, items.astype(int) - 1
        io.mmwrite(path, sparse.coo_array((values, places), shape=(9, 10)))

    def pivot(rows, path):
        frame(rows).pivot(index="user", columns="item", values="rating").to_csv(path)

    assert rows_of(read_back(market, "r.mtx", rows)) == sorted(rows)
    assert rows_of(read_back(pivot, "r.csv", rows, layout="users-by-items")) == sorted(rows)


@given(tables(IDS | IDS.map("'{}".format).filter(lambda text: text[1] not in "=+-@")))
def test_ids_come_out_as_they_went_in(rows):
    ratings = read_back(WRITERS["quoted.csv"], "r.csv", rows)
    users, items, _ = (np.array(column) for column in zip(*rows_of(ratings), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "out.csv")).open("w", encoding="utf-8", newline="") as file:
            Table(user=users, item=items, rating=np.ones(len(users))).write_csv(file)
        assert list(zip(*load_pairs(path)[:2], strict=True)) == [row[:2] for row in sorted(rows)]
        printed = pd.read_csv(path, dtype=str, keep_default_na=False)["user"].tolist()
    assert ratings.user_ids.labels[ratings.user_ids.find(printed)].tolist() == users.tolist()
