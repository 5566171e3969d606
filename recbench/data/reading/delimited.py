"""Text with a separator between the cells. DuckDB reads a copy of it, which is in UTF-8."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from statistics import multimode

from recbench.core.errors import InputError
from recbench.data.reading.cells import is_number
from recbench.data.reading.sources import LONGEST_LINE, Source
from recbench.data.reading.tables import HEAD, TextTable, sql_path, sql_text
from recbench.data.spec import SEPARATORS

_QUOTE_IT = "Put quotes around a cell that holds the separator, or set `separator`."
_UNCLOSED = (
    'a quote is not closed.\nClose or remove it. Within quotes, write it twice: "a ""b"" c".'
)
_LINES = ("count(c0 IS NULL)", r"sum(1 + len(regexp_extract_all(concat(*COLUMNS(*)), '\n+')))")


class TextFile:
    """A text's `start` tells its separator, its width, and which lines are above the table."""

    def __init__(
        self, source: Source, start: str, sign: str | None, is_header: Callable[[list[str]], bool]
    ) -> None:
        self.source, self.skipped, lines = source, 0, start.split("\n")
        plain = [line for line in lines if line.strip() and line[0] not in "#%"][:HEAD] or lines
        self.sign = sign or max(SEPARATORS.values(), key=lambda sign: _merit(plain, sign))
        rows = [row for _, row in _rows(plain, self.sign) if len(row) > 1] or [[""]]
        header = next(filter(is_header, rows), [])
        shift = bool(header) and _have_names(
            rows[rows.index(header) + 1 :], header, plain[-1], self.sign
        )
        self.width = len(header) + shift or max(multimode(map(len, rows)))
        for n, line in enumerate(lines):
            cells = self._cells(words := re.sub(r"^[#%]+(.*: )?\s*", "", line))
            if words != line:
                names = cells if len(cells) > 1 else re.split(r"[\s,;|]+", words)
                if not header and len(names) == self.width and is_header(names[:2]):
                    lines[n] = self.sign.join(names)
                    break
            elif cells == header or len(cells) == self.width or any(map(is_number, cells[:3])):
                lines[n] = f'""{self.sign}{line}' if shift else line
                break
            elif any(cells):
                lines[n], self.skipped = "", self.skipped + 1
        self.start = "\n".join(lines)

    def read(self, rest: Iterable[str], copy: Path) -> TextTable:
        has_quotes, line = False, 0
        with copy.open("w", encoding="utf-8", newline="\n") as file:
            for chunk in (chunk.removesuffix("\n") for chunk in chain([self.start], rest)):
                line, has_quotes = line + chunk.count("\n") + 1, has_quotes or '"' in chunk
                if len(chunk[chunk.rfind("\n") + 1 :].encode()) >= LONGEST_LINE:
                    raise InputError(f"{self.source}, line {line}: it is over the limit of 2 MB.")
                if "#" in chunk or "%" in chunk:
                    chunk = re.sub(r"\n([#%].*)", self._unless_comment, "\n" + chunk)[1:]
                print(_single_spaced(chunk) if self.sign == " " else chunk, file=file)
        for escape in ('"', "\\") if has_quotes else ():
            with suppress(InputError), copy.open("rb") as raw:
                # After an unclosed quote DuckDB drops rows without a word, so lines are counted.
                table, lines = self._table(copy, escape), sum(map(b"\n".__ne__, raw))
                if any(table.run(f"SELECT {n} FROM {table.rows}")[0][0] == lines for n in _LINES):
                    return table
        if has_quotes and self.sign in ",;":  # Between other separators, a quote may be mere text.
            raise self._table(copy, '"').explain("its quotes do not pair up.")
        return self._table(copy, "")

    def _table(self, copy: Path, escape: str) -> TextTable:
        """`escape` comes before a quote within quotes. With none, quotes are text."""

        def walk(strict: bool) -> Iterator[tuple[int, list[str]]]:
            with copy.open(encoding="utf-8") as file:
                yield from _rows(file, self.sign, escape, strict)

        def place(row: int) -> str:
            return f"{self.source}, line {next(islice(walk(False), row, None), [1])[0]}"

        def explain(cause: str) -> InputError:
            for line, cells in (r for r in walk(True) if not r[1] or any(r[1][self.width :])):
                many = (
                    f"there are {len(cells)} cells, where {self.width} are expected.\n{_QUOTE_IT}"
                )
                return InputError(f"{self.source}, line {line}: {many if cells else _UNCLOSED}")
            return InputError(f"{self.source} cannot be read: {cause}")

        columns, quote = {f"c{n}": "VARCHAR" for n in range(self.width)}, '"' * bool(escape)
        rows = (
            f"read_csv({sql_path(copy)}, auto_detect = false, header = false, "
            f"columns = {columns}, delim = {sql_text(self.sign)}, quote = '{quote}', escape = "
            f"'{escape}', null_padding = true, parallel = {not quote}, buffer_size = {1 << 22})"
        )
        name = next((name for name, sign in SEPARATORS.items() if sign == self.sign), self.sign)
        return TextTable(f"{name}-separated text", rows, self.width, place, explain, self.skipped)

    def _unless_comment(self, match: re.Match[str]) -> str:
        """`#bob,a,5` fits the table, and a line with an odd quote may end a cell of many lines."""
        cells, spaced = self._cells(match[1]), match[1][1:2].isspace()
        if any(map(is_number, cells[1:])) and not (spaced and self.sign.isspace()):
            fits = len(cells) <= self.width
        else:
            fits = len(cells) == self.width and not spaced
        is_data = fits or (match[1].count('"') % 2 and not spaced)
        self.skipped += not is_data
        return match[0] if is_data else "\n"

    def _cells(self, line: str) -> list[str]:
        return next(_rows([line], self.sign), (1, []))[1]


def _rows(
    lines: Iterable[str], sign: str, escape: str = '"', strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Rows with their lines, to look at the first ones or name one. Bad quotes give no cells."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
    texts = (
        t.replace(sign, "\x1f") for t in (map(_single_spaced, lines) if sign == " " else lines)
    )
    quoting = {"quotechar": '"' if escape else None, "escapechar": escape.strip('"') or None}
    reader, line = (
        csv.reader(texts, delimiter="\x1f", skipinitialspace=True, strict=strict, **quoting),
        1,
    )
    try:
        for cells in reader:
            yield from [(line, cells)] * bool(cells)
            line = reader.line_num + 1
    except csv.Error:
        yield line, []


def _merit(lines: list[str], sign: str) -> tuple[float, int]:
    """How many lines the sign cuts, and how evenly. Spaces also stand within titles and dates."""
    widths = [len(row) for _, row in _rows(lines, sign) if len(row) > 1]
    return len(widths) / (2 if sign == " " else 1), max(map(widths.count, widths), default=0)


def _have_names(rows: list[list[str]], header: list[str], last_line: str, sign: str) -> bool:
    """R starts each row with a name, quoted or counting up, and has none for them in the header."""
    names = [row[0] for row in rows if len(row) == len(header) + 1 and row[-1]]
    count_up = sign != "," and names == [str(n + 1) for n in range(len(rows))]
    return len(set(names)) == len(rows) > 0 and (count_up or last_line.startswith('"'))


def _single_spaced(text: str) -> str:
    """The text without the spaces that only align its columns."""
    if any(map(f"\n{text}\n".__contains__, ("  ", "\n ", " \n", "\t"))):
        text = re.sub(r'("[^"\n]*")|[ \t]{2,}|\t', lambda found: found[1] or " ", text)
        return re.sub(r"(?m)^ | $", "", text)
    return text
