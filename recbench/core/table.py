"""Tables of named columns, and their CSV form."""

import csv
import html
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

type Row = dict[str, Any]

ID_COLUMNS = ("user", "item", "of")
DIGITS = 9
ROWS_SHOWN = 60
# A spreadsheet runs text that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9.]+(e[+-]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?[0-9][0-9_]{0,99}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Table(dict[str, NDArray[Any]]):
    """Columns by name, which are also attributes. `pandas.DataFrame(table)` takes it as it is."""

    def __getattr__(self, name: str) -> NDArray[Any]:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    @classmethod
    def from_rows(cls, rows: Sequence[Row], columns: Iterable[str]) -> Table:
        return cls({c: np.fromiter((row.get(c) for row in rows), object) for c in columns})

    @classmethod
    def joined(cls, tables: Sequence[Table]) -> Table:
        return cls({name: np.concatenate([table[name] for table in tables]) for name in tables[0]})

    def rows(self) -> list[Row]:
        cells = zip(*(column.tolist() for column in self.values()), strict=True)
        return [dict(zip(self, row, strict=True)) for row in cells]

    def _repr_html_(self) -> str:
        """For notebooks: the first rows."""
        count = len(next(iter(self.values()), ()))
        rows = Table({name: column[:ROWS_SHOWN] for name, column in self.items()}).rows()
        lines = [("th", list(self)), *(("td", list(map(shown, row.values()))) for row in rows)]
        cells = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) for tag, line in lines
        )
        more = f"<p>The first {ROWS_SHOWN} of {count:,} rows.</p>" * (count > ROWS_SHOWN)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in cells)}</table>{more}"

    def write_csv(self, file: TextIO, *, header: bool = True) -> None:
        """NaN and None become empty cells, and text stays text in a spreadsheet."""
        writer = csv.writer(file, lineterminator="\n")
        if header:
            writer.writerow(self)
        guards = (_guarded_id if name in ID_COLUMNS else _guarded for name in self)
        writer.writerows(zip(*map(_cells, self.values(), guards, strict=True), strict=True))


def as_text(value: Any) -> str:
    """A value as configs and tables spell it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.10g}"
    if isinstance(value, dict | list):
        return json.dumps(value)
    return "" if value is None else str(value)


def shown(value: Any) -> str:
    """`as_text`, in few digits."""
    return f"{value:.4g}" if isinstance(value, float) and not np.isnan(value) else as_text(value)


def from_text(text: str) -> Any:
    """The number, switch or null that unquoted text spells, or else the text."""
    if _INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def read_csv(file: TextIO) -> list[dict[str, str]]:
    """The rows that `Table.write_csv` wrote, as text."""
    return [
        {name: unguarded(cell) for name, cell in row.items()}
        for row in csv.DictReader(file, restval="")
    ]


def _cells(column: NDArray[Any], guard: Callable[[str], str]) -> list[Any]:
    if column.dtype.kind == "f":
        cells = _rounded(column.astype(np.float64)).astype(object)
        cells[np.isnan(column)] = None
        return list(cells)
    values = list(column.tolist())
    if column.dtype.kind in "iu":
        return values
    if set(map(type, values)) != {str}:
        values = list(map(as_text, values))
    spelled = {text: guard(text) for text in set(values)}
    return list(map(spelled.__getitem__, values))


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """To nine decimals, or to as many more as nine significant digits need."""
    with np.errstate(all="ignore"):
        decimals = np.maximum(DIGITS, DIGITS - 1 - np.floor(np.log10(np.abs(values))))
        rounded = np.rint(values * 10.0**decimals) / 10.0**decimals
    return np.where(np.isfinite(rounded), rounded, values)


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _guarded_id(text: str) -> str:
    """Ids are joined on, so only those are guarded that could call a function or a program."""
    return f"'{text}" if _could_run(text) else text


def _could_run(text: str) -> bool:
    text = text.lstrip("'")
    if not text.startswith(("+", "-", "@")):
        return text.startswith("=")
    # Accents may be signs of their own, which `str.isalnum` does not take for letters.
    return not all(sign in "_.-" or unicodedata.category(sign)[0] in "LMN" for sign in text[1:])


def unguarded_id(text: str) -> str:
    """The id that `Table.write_csv` spells like this."""
    return text[1:] if text.startswith("'") and _could_run(text) else text


def unguarded(text: str) -> str:
    """The text without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
