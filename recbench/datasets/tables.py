"""A file as rows of text cells. Python reads its first rows, and DuckDB whole columns."""

import csv
import glob
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from recbench.core.errors import InputError
from recbench.datasets.cells import tidy
from recbench.datasets.scans import Scan, connect, quoted
from recbench.datasets.sources import PARQUET, WORKBOOKS, Source
from recbench.datasets.spec import SEPARATORS

HEAD_LINES = 100
CHUNK = 1 << 18
LONGEST_CELL = 1 << 21
_UNIT_SEPARATOR = "\x1f"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Table(ABC):
    """`head` is the first rows that are not empty, and `form` says what kind of file it is."""

    source: Source
    head: list[Row]
    form: str
    unit = "line"

    def at(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}" if line else str(self.source)

    def too_wide(self, row: Row, width: int) -> InputError:
        return InputError(
            f"{self.at(row.line)}: there are {len(row.cells)} cells, where {width} are expected.\n"
            "Put quotes around a cell that holds the separator, or set `separator`."
        )

    @property
    def width(self) -> int:
        """How many cells the rows usually have."""
        return usual_width([row for row in self.head if row.filled > 1] or self.head)

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """All rows that are not empty, one by one."""

    @abstractmethod
    def scan(self, start: int, width: int) -> Scan:
        """The columns, from the line `start` on."""


@contextmanager
def open_table(
    source: Source,
    encoding: str,
    separator: str | None,
    fewest_cells: int,
    is_header: Callable[[list[str]], bool],
) -> Iterator[Table]:
    """Open a table whose rows have `fewest_cells`. `is_header` helps to find a workbook's sheet."""
    with ExitStack() as stack:
        table: Table
        if source.suffix in PARQUET:
            table = ParquetTable(source, stack)
        elif source.suffix in WORKBOOKS:
            sheet, text = source.sheet(is_header)
            table = TextTable(source, text, ",", fewest_cells, stack)
            table.form, table.unit = f"the sheet '{sheet}'", "row"
        else:
            text = stack.enter_context(source.text(encoding))
            table = TextTable(source, text, separator, fewest_cells, stack)
            if any("\0" in cell for cell in table.head[0].cells) if table.head else False:
                raise source.wrong_encoding(encoding)
        if not table.head:
            raise InputError(f"{source} is empty.")
        yield table


def usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


class TextTable(Table):
    """Delimited text. It is read only once, so it may come from a pipe."""

    def __init__(
        self, source: Source, text: IO[str], separator: str | None, fewest: int, stack: ExitStack
    ) -> None:
        self.source, self._text, self._stack = source, text, stack
        self._lines = [text.readline().removeprefix("\ufeff"), *islice(text, HEAD_LINES)]
        self._separator = separator or _find_separator(self._lines, fewest)
        self.head = [row for row in _split(self._lines, self._separator) if row.filled]
        names = {sign: name for name, sign in SEPARATORS.items() if name != sign}
        self.form = f"{names.get(self._separator, repr(self._separator))}-separated text"

    def rows(self) -> Iterator[Row]:
        lines = [*self._lines, *self._text]
        try:
            rows = list(_split(lines, self._separator, strict=True))
        except _QuoteError as error:
            if self._separator in ",;":
                raise self._open_quote(error) from None
            rows = list(_split(lines, self._separator, quoting=False))
        return (row for row in rows if row.filled)

    def scan(self, start: int, width: int) -> Scan:
        # DuckDB gets a copy in UTF-8 with one kind of line end, and a name that is no pattern.
        copy = Path(self._stack.enter_context(TemporaryDirectory(prefix="recbench-"))) / "rows"
        has_quotes = False
        with copy.open("w", encoding="utf-8", newline="\n") as file:
            rest = iter(lambda: self._text.read(CHUNK) + self._text.readline(), "")
            for chunk in chain(["".join(self._lines[start - 1 :])], rest):
                has_quotes = has_quotes or '"' in chunk
                file.write(_single_spaced(chunk) if self._separator == " " else chunk)

        def rows(strict: bool = False) -> Iterator[Row]:
            with copy.open(encoding="utf-8") as file:
                yield from _split(file, self._separator, strict=strict, line=start)

        def place(entry: int) -> str:
            records = (row for row in rows() if row.cells)
            return self.at(next(islice(records, entry, None), Row(0, [])).line)

        def explain(cause: str) -> InputError:
            try:
                long = next((row for row in rows(True) if any(row.cells[width:])), None)
            except _QuoteError as error:
                return self._open_quote(error)
            return self.too_wide(long, width) if long else InputError(f"{self.source}: {cause}")

        # Quotes are doubled or, less often, escaped. Between rarer separators they may be text.
        quotings = [('"', '"'), ('"', "\\")] if has_quotes else []
        if not has_quotes or self._separator not in ",;":
            quotings.append(("", ""))
        columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(width))
        readings = [
            f"read_csv({quoted(glob.escape(str(copy)))}, auto_detect = false, header = false, "
            f"columns = {{{columns}}}, delim = {quoted(self._separator)}, quote = '{quote}', "
            f"escape = '{escape}', null_padding = true, parallel = {not quote}, "
            f"max_line_size = {LONGEST_CELL}, buffer_size = {2 * LONGEST_CELL})"
            for quote, escape in quotings
        ]
        return Scan(self._stack.enter_context(connect()), readings, place, explain)

    def _open_quote(self, error: "_QuoteError") -> InputError:
        return InputError(
            f"{self.at(error.args[0])}: a quote is not closed at the end of its cell.\n"
            'Close or remove it. A quote within quotes is written twice: "a ""b"" c".'
        )


class ParquetTable(Table):
    form, unit = "Parquet", "row"

    def __init__(self, source: Source, stack: ExitStack) -> None:
        import duckdb

        self.source, connection = source, stack.enter_context(connect())
        file = f"read_parquet({quoted(glob.escape(str(source.path.absolute())))})"
        with source.explaining(duckdb.Error):
            schema = connection.execute(f"DESCRIBE FROM {file}").fetchall()
        self._header = Row(0, [tidy(column[0]) for column in schema])
        cells = (
            # Data frames turn a column of integer ids into floats at the slightest cause.
            rf"regexp_replace(#{n + 1}::VARCHAR, '\.0$', '') AS c{n}"
            if column[1] in ("FLOAT", "DOUBLE")
            else f"#{n + 1}::VARCHAR AS c{n}"
            for n, column in enumerate(schema)
        )
        self._scan = Scan(
            connection,
            [f"(SELECT {', '.join(cells)} FROM {file})"],
            lambda entry: self.at(entry + 1),
            lambda cause: InputError(f"{source} cannot be read: {cause}"),
        )
        self.head = list(self._rows(f"LIMIT {HEAD_LINES}"))

    def rows(self) -> Iterator[Row]:
        return self._rows("")

    def scan(self, start: int, width: int) -> Scan:
        return self._scan

    def _rows(self, limit: str) -> Iterator[Row]:
        yield self._header
        records = self._scan.run(lambda rows: f"FROM {rows} {limit}", lambda got: got.fetchall())
        for line, record in enumerate(records, 1):
            if any(record):
                yield Row(line, [tidy(cell or "") for cell in record])


class _QuoteError(Exception):
    """Has the line of a row whose quotes make no sense."""


def _split(
    lines: Iterable[str], separator: str, strict: bool = False, quoting: bool = True, line: int = 1
) -> Iterator[Row]:
    """The rows in `lines`, each with the number of the line that it starts on."""
    if separator == " ":
        lines = map(_single_spaced, lines)
    if len(separator) > 1:
        sign, separator = separator, _UNIT_SEPARATOR
        lines = (text.replace(sign, separator) for text in lines)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=separator != " ",
        strict=strict,
    )
    start = line
    try:
        for cells in reader:
            yield Row(line, list(map(tidy, cells)))
            line = start + reader.line_num
    except csv.Error:
        if strict:
            raise _QuoteError(line) from None


def _single_spaced(text: str) -> str:
    """The text without the spaces that only align its columns."""
    if not ("  " in text or "\n " in text or " \n" in text or "\t" in text or text[:1] == " "):
        return text
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))


def _find_separator(lines: list[str], fewest: int) -> str:
    """The sign that cuts the most lines into enough cells, and the most evenly."""

    def merit(separator: str) -> tuple[float, int]:
        rows = [row for row in _split(lines, separator) if len(row.cells) >= fewest]
        width = usual_width(rows)
        # Spaces also stand within titles and dates, so they must do far better than the others.
        weight = 0.5 if separator == " " else 1
        return weight * len(rows), sum(len(row.cells) == width for row in rows)

    text = "".join(lines)
    return max((sign for sign in SEPARATORS.values() if sign in text), key=merit, default=",")
