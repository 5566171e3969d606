"""Data that is given as Python objects. Each `from_` function returns what `assemble` does."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Floats
from recbench.core.errors import InputError, SettingError
from recbench.data.assembly.assemble import assemble
from recbench.data.assembly.checks import screen
from recbench.data.assembly.values import judged
from recbench.data.entries import Entries
from recbench.data.ids import as_array, factorize, factorize_with_gaps, id_text
from recbench.data.reading.cells import cell_values
from recbench.data.reading.columns import RATED, candidates
from recbench.data.reading.implicit import find_columns
from recbench.data.reading.questions import asking
from recbench.data.spec import DatasetSpec, Feedback
lazy from recbench.data.reading.tables import TextTable
lazy from recbench.data.reading.times import digits_format, from_dates, from_numbers

NAMES = {"explicit": "ratings", "implicit": "interactions"}
HEAD = 100


def from_arrays(
    feedback: Feedback,
    users: ArrayLike,
    items: ArrayLike,
    values: ArrayLike | None,
    times: ArrayLike | None,
    *,
    zeros_are_ratings: bool = False,
    **options: Any,
) -> dict[str, Any]:
    role = "rating" if feedback == "explicit" else "weight"
    if values is None and feedback == "explicit":
        raise InputError("Give a rating for each pair, or use Interactions.from_arrays.")
    given = {"user": users, "item": items, role: values, "time": times}
    return _assembled(given, _spec(feedback, options), zeros_are_ratings=zeros_are_ratings)


def from_sparse(
    feedback: Feedback,
    matrix: Any,
    user_ids: ArrayLike | None,
    item_ids: ArrayLike | None,
    **options: Any,
) -> dict[str, Any]:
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
    users, items = ids
    return from_arrays(feedback, users, items, stored.data, None, zeros_are_ratings=True, **options)


def from_frame(
    feedback: Feedback | None, frame: Any, columns: Any, *, is_test: bool = False, **options: Any
) -> dict[str, Any]:
    if not hasattr(frame, "columns"):
        raise InputError(f"Give a data frame, not {frame!r:.60}.")
    spec, names = _spec(feedback, options | {"columns": columns}), list(frame.columns)
    # With no header, pandas numbers the columns.
    header = [""] * len(names) if names == list(range(len(names))) else list(map(str, names))
    head = zip(*(as_array(frame[name][:HEAD]) for name in names), strict=True)
    rows = [header, *([id_text(cell) for cell in row] for row in head)]

    def call(answer: dict[str, str]) -> str:
        keys = (f"{k}={v!r}" for k, v in spec.spelled(answer).items() if k != "feedback")
        maker = NAMES[feedback or answer.get("feedback", "explicit")].title()
        return f"{maker}.from_frame({', '.join(['frame', *keys])})"

    with asking(rows, call):
        found = find_columns(rows, spec, "The data frame", RATED)
        given = {role: frame[names[column]] for role, column in found.items()}
        called = "rating" in spec.chosen or bool(candidates(header, "rating"))
        return _assembled(given, spec, called_ratings=called, is_test=is_test)


def _spec(feedback: Feedback | None, options: dict[str, Any]) -> DatasetSpec:
    if options.get("feedback", feedback) != feedback:
        raise SettingError(("feedback",), "Ratings are explicit, and Interactions implicit.")
    return DatasetSpec.of(
        {"path": NAMES.get(feedback or "", "data frame"), "feedback": feedback}, **options
    )


def _assembled(
    given: dict[str, Any],
    spec: DatasetSpec,
    *,
    zeros_are_ratings: bool = False,
    called_ratings: bool = True,
    is_test: bool = False,
) -> dict[str, Any]:
    arrays = {role: as_array(array) for role, array in given.items() if array is not None}
    if {array.shape for array in arrays.values()} != {(arrays["item"].size,)}:
        shapes = ", ".join(f"{role}s {array.shape}" for role, array in arrays.items())
        raise InputError(f"These should be flat and of one length, but the shapes are {shapes}.")
    entries = Entries(
        str(spec.path),
        _position,
        factorize_with_gaps(arrays["user"]),
        factorize_with_gaps(arrays["item"]),
        _values(arrays, "rating", spec),
        seconds(arrays["time"], spec.date_format) if "time" in arrays else None,
        called_ratings=called_ratings,
        weights=_values(arrays, "weight", spec),
    )
    screen(entries, spec)
    # A newcomer's ratings, on a declared scale, and a test set's may all be the same.
    if not ((spec.scale or is_test) and spec.kind == "explicit"):
        spec = judged(entries, spec, zeros_are_ratings=zeros_are_ratings)
    columns = assemble(entries, spec)
    whole = tuple(side for side in RATED[:2] if _are_integers(arrays[side]))
    return columns | {"origin": replace(columns["origin"], integer_ids=whole)}


def _are_integers(ids: NDArray[Any]) -> bool:
    if ids.dtype != object:
        return ids.dtype.kind in "iu"
    return all(isinstance(entry, int | np.integer) for entry in ids)


def _position(entry: int) -> str:
    return f"Position {entry}"


def _floats(array: NDArray[Any]) -> Floats | None:
    try:
        return array.astype(np.float64, order="C")
    except TypeError, ValueError:
        return None


def _values(arrays: dict[str, NDArray[Any]], role: str, spec: DatasetSpec) -> Floats | None:
    if role not in arrays:
        return None
    if (values := _floats(arrays[role])) is not None:
        return values
    return cell_values(factorize_with_gaps(arrays[role]), _position, spec.missing, role)


def seconds(array: NDArray[Any], date_format: str | None) -> Floats | None:
    """Numbers, dates or text as seconds since 1970. None if all are gaps."""
    if array.ndim != 1:
        raise InputError(f"times: should be flat, but have the shape {array.shape}.")
    if isinstance(next((cell for cell in array if cell is not None), None), np.datetime64):
        since = array.astype("datetime64[us]") - np.datetime64(0, "s")
        return from_numbers(since / np.timedelta64(1, "s"))
    numbers = _floats(array)
    if numbers is not None and not (date_format := date_format or digits_format(numbers)):
        return from_numbers(numbers)
    labels, codes = factorize_with_gaps(array)

    class Dates(TextTable):
        def place(self, row: int) -> str:
            return _position(int(np.argmax(codes == row)))

    table = Dates("times", "dates")
    table.hold(np.array(labels, dtype=object)[:, None])
    times = from_dates(table, "c0", date_format)
    return None if times is None else times[codes]
