"""Whole columns as arrays, by way of DuckDB. Cells are read as text and cast on purpose."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from recbench.core.errors import InputError
from recbench.core.threads import budget
from recbench.datasets.cells import Coded, Place, tidy

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Result = TypeVar("Result")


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
    """Rows whose cells SQL calls c0, c1 and so on.

    `readings` are ways to read them, of which the first that works is kept. If none does,
    `explain` makes a message from DuckDB's.
    """

    connection: "DuckDBPyConnection"
    readings: list[str]
    place: Place
    explain: Callable[[str], InputError]

    def arrays(self, *expressions: str) -> list[NDArray[Any]]:
        """Each expression's value for every row, in one pass."""
        selection = ", ".join(f"{sql} AS a{n}" for n, sql in enumerate(expressions))
        found = self.run(lambda rows: f"SELECT {selection} FROM {rows}", lambda r: r.fetchnumpy())
        return list(map(np.asarray, found.values()))

    def coded(self, expression: str) -> Coded:
        """The text of an expression for every row, with "" for none."""
        text = f"coalesce({expression}, '')"
        labels = self.run(
            lambda rows: (
                f"CREATE OR REPLACE TYPE label AS ENUM (SELECT {text} FROM {rows} UNION SELECT '');"
                "SELECT unnest(enum_range(NULL::label))"
            ),
            lambda result: [tidy(label) for (label,) in result.fetchall()],
        )
        return Coded(labels, self.arrays(f"enum_code({text}::label)::INTEGER")[0])

    def cell(self, name: str, entry: int) -> str:
        found = self.run(
            lambda rows: f"SELECT {name} FROM {rows} LIMIT 1 OFFSET {entry}", lambda r: r.fetchall()
        )
        return tidy(found[0][0] or "")

    def run(
        self, query: Callable[[str], str], fetch: Callable[["DuckDBPyConnection"], Result]
    ) -> Result:
        import duckdb

        while True:
            try:
                return fetch(self.connection.execute(query(self.readings[0])))
            except duckdb.Error as error:
                if len(self.readings) == 1:
                    raise self.explain(str(error).splitlines()[0]) from None
                del self.readings[0]
