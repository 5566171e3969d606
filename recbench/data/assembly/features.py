"""Turning a side file's columns into numbers that a regression can use."""

import re
from collections import Counter

import numpy as np

from recbench.core.arrays import Floats
from recbench.core.phrases import counted, listed
from recbench.data.entries import Place
from recbench.data.ids import Coded
from recbench.data.reading.cells import is_blank, is_word, numbers
from recbench.data.reading.columns import plain

MOST_CATEGORIES = 64
MOST_FEATURES = 256
FEW_ROWS = 20

type Features = dict[str, Floats]

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|zip|zipcode|postcode|postal|url|link|phone|e-?mail|isbn|asin|unnamed)"
    r"([\W_]|$))|[a-z](Id|ID|Url|URL)$"
)
_ID_CELL = re.compile(r"0[0-9]{3,}|[0-9]{5}-[0-9]{4}|\w+://.*|\S+@\S+")
_CATEGORY_NAME = re.compile(
    r"(occupation|category|genre|type|class|group|region|country)(id|code)?"
)
_DATE = re.compile(r"([0-9]{4})[-/.][0-9]{1,2}[-/.][0-9].*|\w{1,9}[-/. ]\w{1,9}[-/., ]+([0-9]{4})")
_AMOUNT = re.compile(r"[$€£¥]? ?[+-]?[0-9][0-9.,\s]*[^\s0-9]{0,8}")


def encode(
    columns: list[tuple[str, Coded]], place: Place, rated: int
) -> tuple[Floats | None, tuple[str, ...], list[str]]:
    """The features, their names, and notes on what was left out. The first `rated` rows decide."""
    features: Features = {}
    notes: list[str] = []
    left_out = []
    for name, column in sorted(columns, key=lambda pair: plain(pair[0])):
        found = _features(name, column, rated, place, notes)
        if found and len(features) + len(found) <= MOST_FEATURES:
            features |= found
        elif found:
            notes.append(f"Left out '{name}', as there is room for {MOST_FEATURES} features.")
        else:
            left_out.append(name)
    if left_out:
        notes.append(f"Left out {listed(left_out)}: neither plain numbers nor categories.")
    return np.column_stack(list(features.values())) if features else None, tuple(features), notes


def _features(name: str, column: Coded, rated: int, place: Place, notes: list[str]) -> Features:
    filled = int(np.count_nonzero(~column.where(is_blank)[:rated]))

    def share(test: re.Pattern[str]) -> float:
        return int(np.count_nonzero(column.where(test.fullmatch)[:rated])) / filled

    if _CATEGORY_NAME.fullmatch(plain(name)):
        return _categories(name, column, rated, notes)
    if not filled or _ID_NAME.search(name) or share(_ID_CELL) > 0.02:
        return {}
    if share(_DATE) > 0.9:
        years = ["".join(m.groups("")) if (m := _DATE.fullmatch(c)) else "" for c in column.labels]
        column = Coded(years, column.codes)
    words = column.where(is_word)[:rated]
    if words.sum() > 0.2 * filled:
        # Amounts with units are no categories, however often they recur.
        are_amounts = share(_AMOUNT) > 0.9 and len(np.unique(column.codes[:rated])) > 12
        return {} if are_amounts else _categories(name, column, rated, notes)
    if words.any():
        # By its place, since a report has this note, and the cell may be a person's.
        count, first = counted(int(words.sum()), "cell"), place(int(words.argmax()))
        notes.append(
            f"Took {count} of '{name}' as empty, as in {first.rpartition(', ')[2]}: not a number."
        )
    return {name: _standardized(numbers(column, place), rated)}


def _standardized(values: Floats, rated: int) -> Floats:
    """With mean 0 and deviation 1, and gaps at the mean. Flags of 0 and 1 stay as they are."""
    known = values[:rated][~np.isnan(values[:rated])]
    if not np.isin(known, (0, 1)).all():
        values = (values - known.mean()) / (known.std() if np.ptp(known) else np.inf)
    return np.nan_to_num(values)


def _categories(name: str, column: Coded, rated: int, notes: list[str]) -> Features:
    """A flag for each of the commonest categories, of which a cell may list several."""
    sets = list(map(_split, column.labels))
    counts: Counter[str] = Counter()
    for categories, count in zip(
        sets, np.bincount(column.codes[:rated], minlength=len(sets)).tolist(), strict=True
    ):
        counts.update(dict.fromkeys(categories, count))
    shared = sum(count for count in counts.values() if count > 1)
    if rated > FEW_ROWS and 2 * shared < counts.total():
        return {}
    counts = Counter({kind: count for kind, count in counts.items() if 0 < count < rated})
    kept = sorted(counts, key=lambda category: (-counts[category], category))[:MOST_CATEGORIES]
    if len(kept) < len(counts):
        notes.append(f"Kept the {len(kept)} commonest of {len(counts):,} categories in '{name}'.")
    return {
        f"{name}={category}": np.array([category in found for found in sets], float)[column.codes]
        for category in sorted(kept)
    }


def _split(cell: str) -> set[str]:
    parts = (part.strip("[]'\" ").lower() for part in re.split(r"[|;,]", cell))
    return {part for part in parts if not is_blank(part) and part != "(no genres listed)"}
