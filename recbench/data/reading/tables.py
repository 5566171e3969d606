"""What every format becomes: a table of text, whose columns DuckDB turns into arrays."""

import glob
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Texts, slices
from recbench.core.errors import InputError
from recbench.core.threads import budget
from recbench.data.entries import Place
from recbench.data.ids import Coded

HEAD = 100


def connect() -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={"threads": budget.size, "temp_directory": "", **offline})
    return connection.execute("SET enable_progress_bar = false")


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_path(path: Path) -> str:
    return sql_text(glob.escape(str(path)))


def as_number(cell: str) -> str:
    return f"coalesce(try_cast({cell} AS DOUBLE), 'NaN')"


@dataclass
class TextTable:
    """`rows` is SQL for columns c0, c1 and so on. `skipped` counts titles and comments."""

    form: str
    rows: str
    width: int
    place: Place
    explain: Callable[[str], InputError] = InputError
    skipped: int = 0
    has_names: bool = False
    start: int = 0
    connection: duckdb.DuckDBPyConnection = field(default_factory=connect)

    @classmethod
    def of(cls, form: str, grid: Texts, place: Place) -> Self:
        table = cls(form, "(SELECT COLUMNS(*)::VARCHAR FROM grid)", grid.shape[1], place)
        table.connection.register("grid", {f"c{n}": cells.copy() for n, cells in enumerate(grid.T)})
        return table

    def below(self, top: int) -> Self:
        """Without its first rows."""
        return replace(self, start=self.start + top, place=lambda row: self.place(row + top))

    @cached_property
    def head(self) -> list[list[str]]:
        return list(replace(self, rows=f"(FROM {self.rows} LIMIT {HEAD})").grid().tolist())

    def grid(self) -> Texts:
        """All cells. They come a band of columns at a time, as DuckDB has buffers for each."""
        cells = [f"coalesce(c{n}, '')" for n in range(self.width)]
        bands = (np.column_stack(self.arrays(*cells[band])) for band in slices(self.width, 2000))
        return np.hstack([np.frompyfunc(str.strip, 1, 1)(band) for band in bands])

    def arrays(self, *expressions: str) -> list[NDArray[Any]]:
        """Each expression's value for every row, in one pass."""
        selection = ", ".join(f"{sql} AS a{n}" for n, sql in enumerate(expressions))
        return [array[self.start :] for array in self.run(f"SELECT {selection} FROM {self.rows}")]

    def coded(self, expression: str) -> Coded:
        text = f"coalesce({expression}, '')"
        (labels,) = self.run(
            f"CREATE OR REPLACE TYPE label AS ENUM (SELECT {text} FROM {self.rows} "
            "UNION SELECT ''); SELECT unnest(enum_range(NULL::label))"
        )
        return Coded(list(map(str.strip, labels)), *self.arrays(f"enum_code({text}::label)::INT"))

    def run(self, query: str) -> list[NDArray[Any]]:
        try:
            return list(map(np.asarray, self.connection.execute(query).fetchnumpy().values()))
        except (duckdb.Error, UnicodeError) as error:
            raise self.explain(str(error).partition("\n")[0]) from None
