"""Opening a table in whichever format it has."""

import glob
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from recbench.core.errors import InputError
from recbench.data.reading.cells import tidy
from recbench.data.reading.delimited import TextTable
from recbench.data.reading.scans import Scan, connect, quoted
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import HEAD_LINES, FileRow, FileTable

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


@contextmanager
def open_table(
    source: Source,
    encoding: str,
    separator: str | None,
    fewest_cells: int,
    is_header: Callable[[list[str]], bool],
) -> Iterator[FileTable]:
    """Open a table whose rows have `fewest_cells`. `is_header` helps to find a workbook's sheet."""
    with ExitStack() as stack:
        table: FileTable
        if source.suffix in PARQUET:
            table = ParquetTable(source, stack)
        elif source.suffix in WORKBOOKS:
            sheet, text = source.sheet(is_header)
            table = TextTable(source, text, ",", fewest_cells, stack)
            table.form, table.unit = f"the sheet '{sheet}'", "row"
        else:
            text = stack.enter_context(source.text(encoding))
            table = TextTable(source, text, separator, fewest_cells, stack)
            if table.head and "\0" in "".join(table.head[0].cells):
                raise source.wrong_encoding(encoding)
        if not table.head:
            raise InputError(f"{source} is empty.")
        yield table


class ParquetTable(FileTable):
    form, unit = "Parquet", "row"

    def __init__(self, source: Source, stack: ExitStack) -> None:
        import duckdb

        self.source, connection = source, stack.enter_context(connect())
        file = f"read_parquet({quoted(glob.escape(str(source.path.absolute())))})"
        with source.explaining(duckdb.Error):
            schema = connection.execute(f"DESCRIBE FROM {file}").fetchall()
        self._header = FileRow(0, [tidy(column[0]) for column in schema])
        cells = (
            # Data frames turn a column of integer ids into floats at the slightest cause.
            rf"regexp_replace(#{n + 1}::VARCHAR, '\.0$', '') AS c{n}"
            if column[1] in ("FLOAT", "DOUBLE")
            else f"#{n + 1}::VARCHAR AS c{n}"
            for n, column in enumerate(schema)
        )
        self._scan = Scan(
            connection,
            f"(SELECT {', '.join(cells)} FROM {file})",
            lambda entry: self.at(entry + 1),
            lambda cause: InputError(f"{source} cannot be read: {cause}"),
        )
        self.head = list(self._rows(f"LIMIT {HEAD_LINES}"))

    def rows(self) -> Iterator[FileRow]:
        return self._rows("")

    def scan(self, start: int, width: int) -> Scan:
        return self._scan

    def _rows(self, limit: str) -> Iterator[FileRow]:
        yield self._header
        records = self._scan.records(f"FROM {self._scan.rows} {limit}")
        for line, record in enumerate(records, 1):
            if any(record):
                yield FileRow(line, [tidy(cell or "") for cell in record])
