"""User and item ids: opaque text, in a fixed order."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Indices, Texts

UNKNOWN = -1
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")


class Ids:
    """The distinct ids of the users or of the items. An id's position is its index."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels: Texts = np.array(list(labels), dtype=object)

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Ids":
        """The distinct `labels` in sorted order: numerically if all are integers."""
        ordered = sorted(set(labels))
        if all(map(_INTEGER.fullmatch, ordered)):
            ordered.sort(key=int)
        return cls(ordered)

    def __len__(self) -> int:
        return len(self.labels)

    def find(self, ids: ArrayLike) -> Indices:
        """The index of each id, or `UNKNOWN`. The number 7 stands for the id "7"."""
        labels, codes = factorize(ids)
        found = [self._index.get(label, UNKNOWN) for label in labels]
        return np.array(found, dtype=np.int32)[codes]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels.tolist())}


def factorize(ids: ArrayLike) -> tuple[list[str], Indices]:
    """The distinct ids as text, and each entry's position among them."""
    array = np.atleast_1d(np.asarray(ids, dtype=None if hasattr(ids, "dtype") else object))
    if (
        array.dtype.kind in "iu"
        and array.size
        and array.min() >= 0
        and array.max() < 4 * len(array)
    ):
        array = array.astype(np.intp, copy=False)
        present = np.bincount(array) > 0
        positions = np.cumsum(present, dtype=np.int32) - 1
        return list(map(str, np.flatnonzero(present).tolist())), positions[array]
    if array.dtype.kind in "iuf":
        distinct, places = np.unique(array, return_inverse=True)
        return list(map(id_text, distinct.tolist())), places.astype(np.int32)
    entries = array.tolist()
    position = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
    codes = np.fromiter(map(position.__getitem__, entries), np.int32, len(entries))
    return [entry if type(entry) is str else id_text(entry) for entry in position], codes


def factorize_with_gaps(array: NDArray[Any]) -> tuple[list[str], Indices]:
    """`factorize`, with "" for None, NaN and their kin."""
    labels, codes = factorize(array)
    for code in [n for n, label in enumerate(labels) if label in ("None", "nan", "<NA>", "NaT")]:
        if not isinstance(array[np.argmax(codes == code)], str):
            labels[code] = ""
    return labels, codes


def as_array(values: ArrayLike) -> NDArray[Any]:
    """A user's column, with its gaps kept."""
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    # Left to itself, NumPy would make text of the None or NaN in a list of names.
    return np.asarray(values, dtype=None if hasattr(values, "dtype") else object)


def id_text(entry: Any) -> str:
    # Data frames turn a column of integers into floats at the slightest cause.
    return str(int(entry) if isinstance(entry, float) and entry.is_integer() else entry)
