"""What every format becomes: a table of text, whose columns DuckDB turns into arrays."""

import glob
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from recbench.core.errors import InputError
from recbench.core.threads import budget
from recbench.data.ids import Coded

HEAD = 100
AS_NUMBER = "coalesce(try_cast({} AS DOUBLE), 'NaN')"
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def literal(value: str | Path) -> str:
    text = glob.escape(str(value)) if isinstance(value, Path) else value
    return "'" + text.replace("'", "''") + "'"


def offline_connection() -> duckdb.DuckDBPyConnection:
    opened = duckdb.connect(config={"threads": budget.size, "temp_directory": "", **_OFFLINE})
    return opened.execute("SET enable_progress_bar = false")


class TextTable:
    """`sql` has the columns c0, c1 and so on. The data is in the rows `start:stop`."""

    sql, start, skipped, has_names = "", 0, 0, False
    stop: int | None = None

    def __init__(self, source: object, form: str) -> None:
        self.source, self.form = source, form

    def hold(self, grid: NDArray[Any]) -> None:
        self.connection.register("grid", {f"c{n}": cells.copy() for n, cells in enumerate(grid.T)})
        self.sql = "(SELECT COLUMNS(*)::VARCHAR FROM grid)"

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        # A damaged Parquet file's statistics may deny the gaps that it has.
        return offline_connection().execute("SET disabled_optimizers = 'statistics_propagation'")

    @cached_property
    def head(self) -> list[list[str]]:
        return self.rows(HEAD)

    def rows(self, most: int | None = None) -> list[list[str]]:
        columns = self.run(f"SELECT coalesce(COLUMNS(*), '') FROM {self.sql} LIMIT {most or 'ALL'}")
        return [list(map(str.strip, row)) for row in zip(*columns, strict=True)]

    def arrays(self, *expressions: str) -> list[NDArray[Any]]:
        """Each expression's value for every row of data. A join, or `IN`, would lose the order."""
        selection = ", ".join(f"{sql} AS a{n}" for n, sql in enumerate(expressions))
        arrays = self.run(f"SELECT {selection} FROM {self.sql}")
        return [array[self.start : self.stop] for array in arrays]

    def coded(self, expression: str) -> Coded:
        text = f"coalesce({expression}, '')"
        self.run(f"CREATE OR REPLACE TYPE label AS ENUM (SELECT DISTINCT {text} FROM {self.sql})")
        (labels,) = self.run("SELECT unnest(enum_range(NULL::label))")
        return Coded(list(map(str.strip, labels)), *self.arrays(f"enum_code({text}::label)::INT"))

    def run(self, query: str) -> list[NDArray[Any]]:
        try:
            return list(map(np.asarray, self.connection.execute(query).fetchnumpy().values()))
        except (duckdb.Error, UnicodeError) as error:
            cause = re.sub(r'^.*?Error: | (in|while reading) file ".*?"|\n.*', "", str(error))
            raise self.explain(cause) from None

    def place(self, row: int) -> str:
        number = self.start + row + (not self.has_names)
        return f"{self.source}, row {number}" if number else str(self.source)

    def explain(self, cause: str) -> InputError:
        return InputError(f"{self.source} cannot be read: {cause.replace('in line', 'near line')}")
