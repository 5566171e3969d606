"""Ratings that are given as Python objects."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Floats
from recbench.core.errors import InputError
from recbench.data.assembly.checks import assemble
from recbench.data.assembly.values import check_values, check_varied
from recbench.data.entries import Entries
from recbench.data.ids import as_array, factorize, factorize_with_gaps, id_text
from recbench.data.interactions import Interactions
from recbench.data.reading.cells import rating_values
from recbench.data.reading.columns import RATED, candidates, find_roles
from recbench.data.reading.questions import asking
from recbench.data.scale import Scale
from recbench.data.spec import DatasetSpec

NAME = "ratings"
HEAD = 100

Assembled: TypeAlias = tuple[Interactions, Scale | None]
"""The data, and the scale if one was declared."""


def from_arrays(
    users: ArrayLike,
    items: ArrayLike,
    ratings: ArrayLike,
    times: ArrayLike | None,
    *,
    zeros_are_ratings: bool = False,
    called_ratings: bool = True,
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
        factorize_with_gaps(arrays["users"]),
        factorize_with_gaps(arrays["items"]),
        _values(arrays["ratings"], spec),
        _seconds(arrays["times"], spec) if "times" in arrays else None,
        called_ratings=called_ratings,
    )
    assembled = assemble(entries, spec)
    check_values(entries, spec, zeros_are_ratings=zeros_are_ratings)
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
    if not hasattr(frame, "columns"):
        raise InputError(f"Give a data frame, not {frame!r:.60}.")
    spec, names = DatasetSpec.of({"path": NAME}, columns=columns, **options), list(frame.columns)
    # With no header, pandas numbers the columns.
    header = [""] * len(names) if names == list(range(len(names))) else list(map(str, names))
    head = zip(*(as_array(frame[name][:HEAD]) for name in names), strict=True)
    rows = [header, *([id_text(cell) for cell in row] for row in head)]

    def call(answer: dict[str, str]) -> str:
        arguments = (f"{key}={value!r}" for key, value in spec.spelled(answer).items())
        return f"Ratings.from_frame(frame, {', '.join(arguments)})"

    with asking(rows, call):
        found = find_roles(rows, spec.chosen, "The data frame", RATED)
        users, items, ratings = (frame[names[found[role]]] for role in RATED)
        times = frame[names[found["time"]]] if "time" in found else None
        called = "rating" in spec.chosen or bool(candidates(header, "rating"))
        return from_arrays(users, items, ratings, times, called_ratings=called, **options)


def _position(entry: int) -> str:
    return f"Position {entry}"


def _floats(array: NDArray[Any]) -> Floats | None:
    try:
        return array.astype(np.float64, order="C")
    except (TypeError, ValueError):
        return None


def _values(array: NDArray[Any], spec: DatasetSpec) -> Floats:
    if (values := _floats(array)) is not None:
        return values
    return rating_values(factorize_with_gaps(array), _position, spec.missing)


def _seconds(array: NDArray[Any], spec: DatasetSpec) -> Floats | None:
    from recbench.data.reading.tables import TextTable
    from recbench.data.reading.times import digits_format, from_dates, from_numbers

    if array.size and isinstance(array[0], np.datetime64):
        since = array.astype("datetime64[us]") - np.datetime64(0, "s")
        return from_numbers(since / np.timedelta64(1, "s"))
    numbers, date_format = _floats(array), spec.date_format
    if numbers is not None and not (date_format := date_format or digits_format(numbers)):
        return from_numbers(numbers)
    labels, codes = factorize_with_gaps(array)

    class Dates(TextTable):
        def place(self, row: int) -> str:
            return _position(int(np.argmax(codes == row)))

    table = Dates(NAME, "dates")
    table.hold(np.array(labels, dtype=object)[:, None])
    times = from_dates(table, "c0", date_format)
    return None if times is None else times[codes]
