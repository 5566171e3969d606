"""Tables as CSV."""

import io

import numpy as np
import pytest

from recbench.core.table import Table, read_csv


def cells(name, values):
    file = io.StringIO()
    Table({name: np.array(values), "n": np.arange(len(values))}).write_csv(file, header=False)
    return [line.rpartition(",")[0] for line in file.getvalue().splitlines()]


@pytest.mark.parametrize("column", ["user", "item", "of"])
def test_ids_are_guarded_only_where_a_spreadsheet_could_run_them(column):
    harmless = ["-SKU1", "@bob", "+49.1_x-y", "@jose\u0301", "-", "'-SKU1", "a=b"]
    assert cells(column, harmless) == harmless
    formulas = ["=x", "-2+3", "@SUM(A1)", "+cmd|x!A0", "'=x"]
    assert cells(column, formulas) == [f"'{formula}" for formula in formulas]


@pytest.mark.parametrize("column", ["title", "label"])
def test_other_text_is_always_guarded(column):
    texts, file = ["-SKU1", "@bob", "=x"], io.StringIO()
    assert cells(column, texts) == [f"'{text}" for text in texts]
    Table({column: np.array(texts)}).write_csv(file)
    assert [row[column] for row in read_csv(io.StringIO(file.getvalue()))] == texts


def test_numbers_keep_nine_digits_on_any_scale():
    values = [4.1234567891, 0.1 + 0.2, 0.00123456789123, -1.23456789123e-11, 0, 1e300, np.nan]
    expected = ["4.123456789", "0.3", "0.00123456789", "-1.23456789e-11", "0.0", "1e+300", ""]
    assert cells("score", values) == expected
