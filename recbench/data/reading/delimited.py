"""Tables of text with a separator between the cells."""

import csv
import glob
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from recbench.core.errors import InputError
from recbench.data.reading.cells import tidy
from recbench.data.reading.scans import Scan, connect, quoted
from recbench.data.reading.sources import Source
from recbench.data.reading.tables import HEAD_LINES, FileRow, FileTable, usual_width
from recbench.data.spec import SEPARATORS

CHUNK = 1 << 18
LONGEST_ROW = 1 << 21
# Between other separators, a quote may be mere text.
ALWAYS_QUOTING = (",", ";")
_UNIT_SEPARATOR = "\x1f"


class TextTable(FileTable):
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

    def rows(self) -> Iterator[FileRow]:
        lines = [*self._lines, *self._text]
        try:
            rows = list(_split(lines, self._separator, strict=True))
        except _QuoteError as error:
            if self._separator in ALWAYS_QUOTING:
                raise self._open_quote(error) from None
            rows = list(_split(lines, self._separator, quoting=False))
        return (row for row in rows if row.filled)

    def scan(self, start: int, width: int) -> Scan:
        copy, has_quotes = self._copy(start)
        connection = self._stack.enter_context(connect())

        def records(strict: bool) -> Iterator[FileRow]:
            with copy.open(encoding="utf-8") as file:
                yield from (r for r in _split(file, self._separator, strict, line=start) if r.cells)

        def place(entry: int) -> str:
            return self.at(next(islice(records(False), entry, None), FileRow(0, [])).line)

        def explain(cause: str) -> InputError:
            try:
                long = next((row for row in records(True) if any(row.cells[width:])), None)
            except _QuoteError as error:
                return self._open_quote(error)
            return self.too_wide(long, width) if long else InputError(f"{self.source}: {cause}")

        def reading(quote: str, escape: str) -> Scan:
            columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(width))
            rows = (
                f"read_csv({quoted(glob.escape(str(copy)))}, auto_detect = false, header = false, "
                f"columns = {{{columns}}}, delim = {quoted(self._separator)}, quote = '{quote}', "
                f"escape = '{escape}', null_padding = true, parallel = {not quote}, "
                f"max_line_size = {LONGEST_ROW}, buffer_size = {2 * LONGEST_ROW})"
            )
            return Scan(connection, rows, place, explain)

        if not has_quotes:
            return reading("", "")
        # After an unclosed quote DuckDB may drop rows without a word, so they are counted:
        # as lines, or else, where cells hold line breaks, by a strict second reader.
        with copy.open("rb") as file:
            lines = sum(map(b"\n".__ne__, file))
        for escape in ('"', "\\"):
            with suppress(InputError, _QuoteError):
                scan = reading('"', escape)
                if (count := scan.count()) == lines or count == sum(1 for _ in records(True)):
                    return scan
        if self._separator in ALWAYS_QUOTING:
            raise explain("its quotes do not pair up.")
        return reading("", "")

    def _copy(self, start: int) -> tuple[Path, bool]:
        """The lines from `start` on as DuckDB needs them, and whether they have any quotes."""
        copy = Path(self._stack.enter_context(TemporaryDirectory(prefix="recbench-"))) / "rows"
        has_quotes = False
        with copy.open("w", encoding="utf-8", newline="\n") as file:
            rest = iter(lambda: self._text.read(CHUNK) + self._text.readline(), "")
            for chunk in chain(["".join(self._lines[start - 1 :])], rest):
                has_quotes = has_quotes or '"' in chunk
                file.write(_single_spaced(chunk) if self._separator == " " else chunk)
        return copy, has_quotes

    def _open_quote(self, error: "_QuoteError") -> InputError:
        return InputError(
            f"{self.at(error.args[0])}: a quote is not closed at the end of its cell.\n"
            'Close or remove it. A quote within quotes is written twice: "a ""b"" c".'
        )


class _QuoteError(Exception):
    """Has the line of a row whose quotes make no sense."""


def _split(
    lines: Iterable[str], separator: str, strict: bool = False, quoting: bool = True, line: int = 1
) -> Iterator[FileRow]:
    """The rows in `lines`, each with the number of the line that it starts on."""
    if separator == " ":
        lines = map(_single_spaced, lines)
    if len(separator) > 1:
        sign, separator = separator, _UNIT_SEPARATOR
        lines = (text.replace(sign, separator) for text in lines)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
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
            yield FileRow(line, list(map(str.strip if "".join(cells).isascii() else tidy, cells)))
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
