"""What the text of a cell means. Columns are coded, so each distinct text is looked at once."""

import math
import re

import numpy as np

from recbench.core.arrays import Floats, first
from recbench.core.errors import InputError
from recbench.data.entries import Place
from recbench.data.ids import Coded

BLANKS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"])
SWITCHES = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
# Thousands that cannot be decimals: 1,234.5, 1.234.567 or 1 234.
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?![.,][0-9]{3}$)(?P<mark>[.,'\s])[0-9]{3}((?P=mark)[0-9]{3})*"
    r"((?!(?P=mark))[.,][0-9]+)?"
)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS


def number(cell: str) -> float:
    """The cell's number, written with a decimal point or comma, or else NaN."""
    cell = cell.replace("−", "-")
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped["mark"], "")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else math.nan


def is_number(cell: str) -> bool:
    return not math.isnan(number(cell))


def is_word(cell: str) -> bool:
    return not is_blank(cell) and not is_number(cell)


def numbers(column: Coded, place: Place) -> Floats:
    """Each entry's number, or NaN. Commas that may as well mark thousands are refused."""
    commas = [label for label in column.labels if "," in label and is_number(label)]
    doubtful = set(filter(_THOUSANDS.fullmatch, commas))
    if doubtful and all(label in doubtful or _GROUPED.fullmatch(label) for label in commas):
        entry = int(column.where(doubtful.__contains__).argmax())
        raise InputError(
            f"{place(entry)}: the comma in '{column.text(entry)}' may mark decimals or thousands."
            "\nSave the numbers with a decimal point and no thousands separator."
        )
    return np.array(list(map(number, column.labels)), dtype=np.float64)[column.codes]


def cell_values(column: Coded, place: Place, missing: float | str | None, role: str) -> Floats:
    """Each entry's rating or weight, with NaN for none. A weight may be a yes or a no."""
    if role == "weight":
        column = Coded([SWITCHES.get(cell.lower(), cell) for cell in column.labels], column.codes)
    if (entry := first(column.where(lambda cell: is_word(cell) and cell != missing))) is not None:
        otherwise = {
            "rating": "name the ratings in `columns`, or set `feedback: implicit`",
            "weight": "give it its role in `columns`, or ignore it with `columns: {weight: none}`",
        }
        raise InputError(
            f"{place(entry)}: the {role} {column.text(entry)!r:.60} is not a number.\n"
            'Correct or remove it. If it means "not rated", give it as `missing`. If the whole '
            f"column is something else, {otherwise[role]}."
        )
    return numbers(column, place)
