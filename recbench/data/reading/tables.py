"""A file as rows of text cells. Python reads its first rows, and DuckDB whole columns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from recbench.core.arrays import Texts
from recbench.core.errors import InputError
from recbench.data.reading.scans import Scan
from recbench.data.reading.sources import Source

HEAD_LINES = 100


class FileRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class FileTable(ABC):
    """`head` is the first rows that are not empty, and `form` says what kind of file it is."""

    source: Source
    head: list[FileRow]
    form: str
    unit = "line"

    def at(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}" if line else str(self.source)

    def grid(self, rows: list[FileRow], width: int) -> Texts:
        """The rows' cells as a matrix."""
        for row in rows:
            if len(row.cells) > width and any(row.cells[width:]):
                raise self.too_wide(row, width)
        padding = [""] * width
        cells = [(row.cells + padding)[:width] for row in rows]
        return np.array(cells, dtype=object).reshape(len(rows), width)

    def too_wide(self, row: FileRow, width: int) -> InputError:
        return InputError(
            f"{self.at(row.line)}: there are {len(row.cells)} cells, where {width} are expected.\n"
            "Put quotes around a cell that holds the separator, or set `separator`."
        )

    @property
    def width(self) -> int:
        """How many cells the rows usually have."""
        return usual_width([row for row in self.head if row.filled > 1] or self.head)

    @abstractmethod
    def rows(self) -> Iterator[FileRow]:
        """All rows that are not empty, one by one."""

    @abstractmethod
    def scan(self, start: int, width: int) -> Scan:
        """The columns, from the line `start` on."""


def usual_width(rows: Iterable[FileRow]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)
