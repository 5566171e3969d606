"""Ratings that are given as Python objects."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Floats
from recbench.core.errors import InputError
from recbench.data.assembly.checks import assemble, check_no_placeholder, check_varied
from recbench.data.ids import as_array, factorize, factorize_with_gaps
from recbench.data.interactions import Interactions
from recbench.data.reading.cells import Coded, rating_values
from recbench.data.reading.columns import named_columns
from recbench.data.reading.entries import Entries
from recbench.data.scale import Scale
from recbench.data.spec import Columns, DatasetSpec

NAME = "ratings"

Assembled: TypeAlias = tuple[Interactions, Scale | None]
"""The data, and the scale if one was declared."""


def from_arrays(
    users: ArrayLike,
    items: ArrayLike,
    ratings: ArrayLike,
    times: ArrayLike | None,
    *,
    zeros_are_ratings: bool = False,
    **options: Any,
) -> Assembled:
    spec = DatasetSpec.of({"path": NAME}, **options)
    given = {"users": users, "items": items, "ratings": ratings, "times": times}
    arrays = {name: as_array(array) for name, array in given.items() if array is not None}
    if {array.shape for array in arrays.values()} != {(arrays["ratings"].size,)}:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"These should be flat and of one length, but the shapes are {shapes}.")
    entries = Entries(
        NAME,
        _position,
        _coded(arrays["users"]),
        _coded(arrays["items"]),
        _values(arrays["ratings"], spec),
        _seconds(arrays["times"], spec) if "times" in arrays else None,
    )
    if not zeros_are_ratings:
        check_no_placeholder(entries, spec)
    assembled = assemble(entries, spec)
    if spec.scale is None:
        check_varied(entries)
    return assembled, spec.scale


def from_sparse(
    matrix: Any, user_ids: ArrayLike | None, item_ids: ArrayLike | None, **options: Any
) -> Assembled:
    if not hasattr(matrix, "tocoo") or matrix.ndim != 2:
        raise InputError(f"Give a SciPy sparse matrix of users by items, not {matrix!r:.60}.")
    stored = matrix.tocoo()
    ids = [stored.row, stored.col]
    for axis, labels in enumerate((user_ids, item_ids)):
        if labels is not None:
            if len(set(factorize(labels)[0])) != matrix.shape[axis] or (
                as_array(labels).shape != (matrix.shape[axis],)
            ):
                role = ("user", "item")[axis]
                raise InputError(f"{role}_ids: should be {matrix.shape[axis]} different ids.")
            ids[axis] = as_array(labels)[ids[axis]]
    return from_arrays(ids[0], ids[1], stored.data, None, zeros_are_ratings=True, **options)


def from_frame(frame: Any, columns: Any, **options: Any) -> Assembled:
    names = list(frame.columns)
    wanted = DatasetSpec.of({"path": NAME}, columns=columns).columns
    if wanted is None and names == [0, 1, 2]:  # as pandas reads a file with no header
        wanted = Columns(user=1, item=2, rating=3)
    found = named_columns(list(map(str, names)), wanted, "The data frame")
    users, items, ratings = (frame[names[found[role]]] for role in ("user", "item", "rating"))
    times = frame[names[found["time"]]] if "time" in found else None
    return from_arrays(users, items, ratings, times, **options)


def _position(entry: int) -> str:
    return f"Position {entry}"


def _coded(array: NDArray[Any]) -> Coded:
    return Coded(*factorize_with_gaps(array))


def _floats(array: NDArray[Any]) -> Floats | None:
    try:
        return array.astype(np.float64, order="C")
    except (TypeError, ValueError):
        return None


def _values(array: NDArray[Any], spec: DatasetSpec) -> Floats:
    values = _floats(array)
    return rating_values(_coded(array), _position, spec.missing) if values is None else values


def _seconds(array: NDArray[Any], spec: DatasetSpec) -> Floats | None:
    from recbench.data.reading.times import from_numbers, from_texts

    if array.size and isinstance(array[0], np.datetime64):
        since = array.astype("datetime64[us]") - np.datetime64(0, "s")
        return from_numbers(since / np.timedelta64(1, "s"))
    times = _floats(array)
    if times is None:
        return from_texts(_coded(array), _position, spec.date_format)
    return from_numbers(times)
