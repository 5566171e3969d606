"""Whole columns as arrays, by way of DuckDB. Cells are read as text and cast on purpose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from recbench.core.errors import InputError
from recbench.core.threads import budget
from recbench.data.reading.cells import Coded, Place, tidy

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect() -> "DuckDBPyConnection":
    import duckdb

    connection = duckdb.connect(
        config={
            "threads": budget.size,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": "",
        }
    )
    return connection.execute("SET enable_progress_bar = false")


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def as_integer(cell: str) -> str:
    """SQL for the cell's number if it is written just as a natural number prints, else -1."""
    integer = f"try_cast({cell} AS INTEGER)"
    return f"if({integer}::VARCHAR = {cell}, {integer}, -1)"


def as_number(cell: str) -> str:
    """SQL for the cell's number, or else NaN."""
    return f"coalesce(try_cast({cell} AS DOUBLE), 'NaN')"


@dataclass
class Scan:
    """`rows` is SQL for a table with cells c0, c1 and so on. `explain` words DuckDB's errors."""

    connection: "DuckDBPyConnection"
    rows: str
    place: Place
    explain: Callable[[str], InputError]
    _count: int | None = None

    def count(self) -> int:
        """How many rows there are. Every later pass must find as many."""
        return len(self.arrays("c0 IS NULL")[0])

    def arrays(self, *expressions: str) -> list[NDArray[Any]]:
        """Each expression's value for every row, in one pass."""
        selection = ", ".join(f"{sql} AS a{n}" for n, sql in enumerate(expressions))
        with self._explaining():
            # `execute` streams the rows, where `sql` would hold them twice.
            found = self.connection.execute(f"SELECT {selection} FROM {self.rows}").fetchnumpy()
        if self._count not in (None, len(found["a0"])):
            raise self.explain("its rows cannot be told apart.")
        self._count = len(found["a0"])
        return list(map(np.asarray, found.values()))

    def coded(self, expression: str) -> Coded:
        """The text of an expression for every row, with "" for none."""
        text = f"coalesce({expression}, '')"
        labels = self.records(
            f"CREATE OR REPLACE TYPE label AS ENUM "
            f"(SELECT {text} FROM {self.rows} UNION SELECT '');"
            "SELECT unnest(enum_range(NULL::label))"
        )
        (codes,) = self.arrays(f"enum_code({text}::label)::INTEGER")
        return Coded([tidy(label) for (label,) in labels], codes)

    def cell(self, name: str, entry: int) -> str:
        found = self.records(f"SELECT {name} FROM {self.rows} LIMIT 1 OFFSET {entry}")
        return tidy(found[0][0] or "")

    def records(self, query: str) -> list[tuple[Any, ...]]:
        with self._explaining():
            return self.connection.sql(query).fetchall()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except duckdb.Error as error:
            raise self.explain(str(error).splitlines()[0]) from None
