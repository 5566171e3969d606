"""User and item ids: opaque text, in a fixed order."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Indices, Mask, Texts
from recbench.core.errors import InputError
from recbench.core.table import unguarded

UNKNOWN = -1
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")


class Ids:
    """The distinct ids of the users or of the items. An id's position is its index."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels: Texts = np.array(list(labels), dtype=object)

    @classmethod
    def of(cls, labels: Iterable[str]) -> Ids:
        """The distinct `labels` in sorted order: numerically if all are integers."""
        ordered = sorted(set(labels))
        if all(map(_INTEGER.fullmatch, ordered)):
            ordered.sort(key=int)
        return cls(ordered)

    def __len__(self) -> int:
        return len(self.labels)

    def find(self, ids: ArrayLike) -> Indices:
        """The index of each id, or `UNKNOWN`. The number 7 stands for the id "7"."""
        array = _flat(ids)
        if not (len(array) and type(array[0]) is str):
            return self._find_distinct(array)
        # Text is mostly spelled as it is here, and then takes a single lookup.
        try:
            known = map(self._index.get, array.tolist(), repeat(UNKNOWN))
            found = np.fromiter(known, np.int32, len(array))
        except TypeError:
            raise _not_ids(ids) from None
        if (missed := found == UNKNOWN).any():
            found[missed] = self._find_distinct(array[missed])
        return found

    @cached_property
    def integers(self) -> NDArray[Any]:
        """The labels as the integers that they spell, or as text if any is not just that."""
        with suppress(ValueError, OverflowError):
            numbers = self.labels.astype(np.int64)
            if (numbers.astype(str) == self.labels).all():
                return numbers
        return self.labels

    def _find_distinct(self, ids: NDArray[Any]) -> Indices:
        labels, codes = factorize(ids)
        index = self._index
        found = [index[label] if label in index else self._respelled(label) for label in labels]
        return np.array(found, dtype=np.int32)[codes]

    def _respelled(self, label: str) -> int:
        """An id as a CSV file guards it, or with its accents composed otherwise."""
        label = unguarded(label)
        if label.isascii() or label in self._index:
            return self._index.get(label, UNKNOWN)
        forms = (unicodedata.normalize(form, label) for form in ("NFC", "NFD"))
        return max(self._index.get(form, UNKNOWN) for form in forms)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels.tolist())}


class Coded(NamedTuple):
    """A column of text: entry n is `labels[codes[n]]`."""

    labels: list[str]
    codes: Indices

    def where(self, test: Callable[[str], object]) -> Mask:
        found = np.array([bool(test(label)) for label in self.labels], dtype=np.bool_)
        return found[self.codes] if found.any() else np.zeros(len(self.codes), dtype=np.bool_)

    def text(self, entry: int) -> str:
        return self.labels[int(self.codes[entry])]

    def texts(self) -> Texts:
        texts: Texts = np.array(self.labels, dtype=object)[self.codes]
        return texts


def factorize(ids: ArrayLike) -> Coded:
    """The distinct ids as text, and each entry's position among them."""
    array = _flat(ids)
    if (
        array.dtype.kind in "iu"
        and array.size
        and array.min() >= 0
        and array.max() < 4 * len(array)
    ):
        array = array.astype(np.intp, copy=False)
        present = np.bincount(array) > 0
        positions = np.cumsum(present, dtype=np.int32) - 1
        return Coded(list(map(str, np.flatnonzero(present).tolist())), positions[array])
    if array.dtype.kind in "iuf":
        distinct, places = np.unique(array, return_inverse=True)
        return Coded(list(map(id_text, distinct.tolist())), places.astype(np.int32))
    entries = array.tolist()
    try:
        position = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
    except TypeError:
        raise _not_ids(ids) from None
    kinds = set(map(type, position))
    if any(issubclass(kind, Iterable) and not issubclass(kind, str | bytes) for kind in kinds):
        raise _not_ids(ids)
    codes = np.fromiter(map(position.__getitem__, entries), np.int32, len(entries))
    return Coded([entry if type(entry) is str else id_text(entry) for entry in position], codes)


def factorize_with_gaps(array: NDArray[Any]) -> Coded:
    """`factorize`, with "" for None, NaN and their kin."""
    labels, codes = factorize(array)
    for code in [n for n, label in enumerate(labels) if label in ("None", "nan", "<NA>", "NaT")]:
        if not isinstance(array[np.argmax(codes == code)], str):
            labels[code] = ""
    return Coded(labels, codes)


def as_array(values: ArrayLike) -> NDArray[Any]:
    """A user's column, with its gaps kept."""
    if hasattr(values, "filled") and np.ma.isMaskedArray(values):  # np.ma is slow to import
        return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    try:
        # Left to itself, NumPy would make text of the None or NaN in a list of names.
        return np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    except ValueError:
        raise _not_ids(values) from None


def id_text(entry: Any) -> str:
    if isinstance(entry, bytes):
        return entry.decode(errors="backslashreplace")
    # Data frames and databases turn a column of integers into fractions at the slightest cause.
    is_whole = isinstance(entry, float | np.floating | Decimal) and float(entry).is_integer()
    return str(int(entry) if is_whole and entry == int(entry) else entry)


def _flat(ids: ArrayLike) -> NDArray[Any]:
    array = np.atleast_1d(as_array(ids))
    if array.ndim != 1:
        raise _not_ids(ids)
    return array


def _not_ids(given: object) -> InputError:
    return InputError(f"Give one id, or a flat list or array in order, not {given!r:.60}.")
