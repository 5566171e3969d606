"""Text with a separator between the cells. DuckDB reads a copy of it, which is in UTF-8."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from recbench.core.errors import InputError
from recbench.data.reading.cells import is_number
from recbench.data.reading.sources import LONGEST_LINE
from recbench.data.reading.tables import HEAD, TextTable, literal
from recbench.data.spec import SEPARATORS

type IsHeader = Callable[[list[str]], bool]
type Rows = Iterator[tuple[int, list[str]]]
"""Rows with their lines, which DuckDB does not tell. A row with bad quotes has no cells."""

_LINES = ("count(c0 IS NULL)", r"sum(1 + len(regexp_extract_all(concat(*COLUMNS(*)), '\n+')))")


class TextFile(TextTable):
    escape = '"'  # What comes before a quote within quotes. With nothing, quotes are mere text.

    def __init__(self, source: object, start: str, sign: str | None, is_header: IsHeader) -> None:
        """The text's `start` tells the separator, the width and where the table begins."""
        lines = start.split("\n")
        plain = [line for line in lines if line.strip() and line[0] not in "#%"][:HEAD]
        plain = plain or lines[:HEAD]
        self.sign = sign or max(SEPARATORS.values(), key=lambda sign: self._merit(plain, sign))
        name = next((name for name in SEPARATORS if SEPARATORS[name] == self.sign), self.sign)
        super().__init__(source, f"{name}-separated text")
        rows = [row for _, row in self._split(plain, self.sign) if len(row) > 1] or [[""]]
        header = next(filter(is_header, rows), [])
        below = rows[rows.index(header) + 1 :] if header else []
        has_row_names = self._are_named(below, len(header), plain[-1])
        widths = sorted(map(len, rows), reverse=True)
        self.width = len(header) + has_row_names or max(widths, key=widths.count)
        if self.width == 1:
            self.form = "text"
        if self.width > 200_000:
            raise InputError(f"{source} has {self.width:,} columns, over the limit of 200,000.")
        top = self._clear_titles(lines, header, is_header)
        if has_row_names:
            lines[top] = f'""{self.sign}{lines[top]}'
        self.first_chunk = "\n".join(lines)

    def read(self, rest: Iterable[str], copy: Path) -> TextTable:
        self.copy, has_quotes = copy, False
        with copy.open("w+", encoding="utf-8", newline="\n") as file:
            for chunk in (chunk.removesuffix("\n") for chunk in chain([self.first_chunk], rest)):
                has_quotes = has_quotes or '"' in chunk
                if len(chunk[chunk.rfind("\n") + 1 :].encode()) >= LONGEST_LINE:
                    file.seek(0)
                    line = sum(1 for _ in file) + chunk.count("\n") + 1
                    raise InputError(f"{self.source}, line {line}: it is over the limit of 2 MB.")
                if "#" in chunk or "%" in chunk:
                    chunk = re.sub(r"\n([#%].*)", self._unless_comment, "\n" + chunk)[1:]
                print(_single_spaced(chunk) if self.sign == " " else chunk, file=file)
            if has_quotes:  # An empty last row, for an unclosed quote in the real one to swallow.
                print(self.sign, file=file)
                self.stop = -1
        for escape in ('"', "\\") if has_quotes else ():
            # After an unclosed quote DuckDB drops rows without a word, so the lines are counted.
            with suppress(InputError), copy.open("rb") as raw:
                lines = sum(map(b"\n".__ne__, raw))
                self._use(escape)
                if any(self.run(f"SELECT {n} FROM {self.sql}")[0][0] == lines for n in _LINES):
                    return self
        if has_quotes and self.sign in ",;":  # Between other separators, a quote may be mere text.
            raise self._use('"').explain("its quotes do not pair up.")
        return self._use("")

    def rows(self, most: int | None = None) -> list[list[str]]:
        rows = [list(map(str.strip, cells)) for _, cells in islice(self._walk(), most)]
        if any(not row or any(row[self.width :]) for row in rows):
            raise self.explain("its rows cannot be told apart.")
        return [row[: self.width] + [""] * (self.width - len(row)) for row in rows]

    def place(self, row: int) -> str:
        return f"{self.source}, line {next(islice(self._walk(), self.start + row, None), [1])[0]}"

    def explain(self, cause: str) -> InputError:
        for line, cells in self._walk(strict=True):
            if not cells or any(cells[self.width :]):
                many = f"there are {len(cells)} cells, where {self.width} are expected"
                return InputError(
                    f"{self.source}, line {line}: {many if cells else 'a quote is not closed'}.\n"
                    'A cell with the separator or a quote is written "a, ""b"" c". If the cells '
                    "were told apart wrongly, set `separator`. For a user and their items on each "
                    "line, set `layout` to adjacency."
                )
        return super().explain(cause)

    def _use(self, escape: str) -> TextTable:
        columns, quote = {f"c{n}": "VARCHAR" for n in range(self.width)}, '"' * bool(escape)
        self.escape = escape
        self.sql = (
            f"read_csv({literal(self.copy)}, auto_detect = false, header = false, columns = "
            f"{columns}, delim = {literal(self.sign)}, quote = '{quote}', escape = '{escape}', "
            f"null_padding = true, parallel = {not quote}, buffer_size = {2 * LONGEST_LINE})"
        )
        return self

    def _are_named(self, rows: list[list[str]], width: int, line: str) -> bool:
        """R starts each row with a name, quoted or counting up, and has none in the header."""
        names = {row[0] for row in rows if len(row) == width + 1 and row[-1]}
        count_up = self.sign != "," and names == {str(n + 1) for n in range(len(rows))}
        quoted = line.startswith('"') and line.count('"') <= 2 * width
        return len(names) == len(rows) > 0 and (count_up or quoted)

    def _clear_titles(self, lines: list[str], header: list[str], is_header: IsHeader) -> int:
        """Empty the lines above the table, whose quotes may not pair up. Return its first line."""
        for n, line in enumerate(lines):
            cells = self._cells(words := re.sub(r"^[#%]+(.*: )?\s*", "", line))
            if words != line:
                names = cells if len(cells) > 1 else re.split(r"[\s,;|]+", words)
                if not header and len(names) == self.width and is_header(names[:2]):
                    lines[n] = self.sign.join(names)
                    break
                if re.match(r".[ 0-9]", line):  # such as the table's sizes, which would fit
                    lines[n], self.skipped = "", self.skipped + 1
            elif cells == header or len(cells) == self.width or any(map(is_number, cells[:3])):
                break
            elif any(cells):
                lines[n], self.skipped = "", self.skipped + 1
        return n

    def _unless_comment(self, match: re.Match[str]) -> str:
        """`#bob,a,5` fits the table, and a line with an odd quote may end a cell of many lines."""
        cells, spaced = self._cells(match[1]), match[1][1:2].isspace()
        if any(map(is_number, cells[1:])) and not (spaced and self.sign.isspace()):
            is_data = len(cells) <= self.width
        else:
            is_data = not spaced and (len(cells) == self.width or match[1].count('"') % 2 == 1)
        self.skipped += not is_data
        return match[0] if is_data else "\n"

    def _merit(self, lines: list[str], sign: str) -> tuple[float, int]:
        """How many lines the sign cuts, and how evenly. Spaces are also in titles and dates."""
        widths = [len(row) for _, row in self._split(lines, sign) if len(row) > 1]
        return len(widths) / (2 if sign == " " else 1), max(map(widths.count, widths), default=0)

    def _cells(self, line: str) -> list[str]:
        return next(self._split([line], self.sign), (1, []))[1]

    def _walk(self, strict: bool = False) -> Rows:
        with self.copy.open(encoding="utf-8") as file:
            yield from self._split(file, self.sign, strict)

    def _split(self, lines: Iterable[str], sign: str, strict: bool = False) -> Rows:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
        mark, line = sign if len(sign) == 1 else "\x1f", 1
        texts = (_single_spaced(t) if sign == " " else t.replace(sign, mark) for t in lines)
        quote, escape = '"' if self.escape else None, self.escape.strip('"') or None
        form: Any = {"delimiter": mark, "quotechar": quote, "escapechar": escape, "strict": strict}
        try:
            for cells in (reader := csv.reader(texts, skipinitialspace=True, **form)):
                if cells:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            yield line, []


def _single_spaced(text: str) -> str:
    """The text without the spaces that only align its columns."""
    if not any(map(f"\n{text}\n".__contains__, ("  ", "\n ", " \n", "\t"))):
        return text
    text = re.sub(r'("[^"\n]*")|[ \t]{2,}|\t', lambda found: found[1] or " ", text)
    return re.sub(r"(?m)^ | $", "", text)
