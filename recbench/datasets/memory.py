"""Ratings, titles and features that are given as Python objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recbench.core.arrays import Floats
from recbench.core.errors import InputError
from recbench.datasets.assembly import Entries, assemble, check_no_placeholder, check_varied
from recbench.datasets.cells import Coded, listed, rating_values
from recbench.datasets.columns import named_columns
from recbench.datasets.ids import UNKNOWN, Ids, factorize
from recbench.datasets.ratings import Ratings, SideInfo
from recbench.datasets.spec import Columns, DatasetSpec

NAME = "ratings"


def from_arrays(
    users: ArrayLike,
    items: ArrayLike,
    ratings: ArrayLike,
    times: ArrayLike | None,
    *,
    zeros_are_ratings: bool = False,
    **options: Any,
) -> Ratings:
    spec = DatasetSpec.of({"path": NAME}, **options)
    given = {"users": users, "items": items, "ratings": ratings, "times": times}
    arrays = {name: _array(array) for name, array in given.items() if array is not None}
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
    return assembled


def from_sparse(
    matrix: Any, user_ids: ArrayLike | None, item_ids: ArrayLike | None, **options: Any
) -> Ratings:
    if not hasattr(matrix, "tocoo") or matrix.ndim != 2:
        raise InputError(f"Give a SciPy sparse matrix of users by items, not {matrix!r:.60}.")
    stored = matrix.tocoo()
    ids = [stored.row, stored.col]
    for axis, labels in enumerate((user_ids, item_ids)):
        if labels is not None:
            if len(set(factorize(labels)[0])) != matrix.shape[axis] or (
                _array(labels).shape != (matrix.shape[axis],)
            ):
                role = ("user", "item")[axis]
                raise InputError(f"{role}_ids: should be {matrix.shape[axis]} different ids.")
            ids[axis] = _array(labels)[ids[axis]]
    return from_arrays(ids[0], ids[1], stored.data, None, zeros_are_ratings=True, **options)


def from_frame(frame: Any, columns: Any, **options: Any) -> Ratings:
    names = list(frame.columns)
    wanted = DatasetSpec.of({"path": NAME}, columns=columns).columns
    if wanted is None and names == [0, 1, 2]:  # as pandas reads a file with no header
        wanted = Columns(user=1, item=2, rating=3)
    found = named_columns(list(map(str, names)), wanted, "The data frame")
    users, items, ratings = (frame[names[found[role]]] for role in ("user", "item", "rating"))
    times = frame[names[found["time"]]] if "time" in found else None
    return from_arrays(users, items, ratings, times, **options)


def side_info(
    known: Ids,
    ids: ArrayLike,
    titles: ArrayLike | None,
    features: ArrayLike | None,
    feature_names: Sequence[str],
    before: SideInfo,
) -> SideInfo:
    """`titles` and `features`, given one per id, in the order of `known`. The rest stays."""
    places = known.find(ids)
    found = places[places != UNKNOWN]
    if not len(found):
        raise InputError(f"None of these ids has ratings, as {listed(list(known.labels[:3]))} do.")
    if len(np.unique(found)) < len(found):
        raise InputError(f"The id '{known.labels[np.bincount(found).argmax()]}' is given twice.")
    texts = None if titles is None else _coded(_array(titles)).texts()
    table = None if features is None else np.array(features, dtype=np.float64, order="C")
    if texts is not None and texts.shape != places.shape:
        raise InputError(f"titles: should be {len(places)}, one per id, not {len(texts)}.")
    if table is not None:
        if table.ndim != 2 or len(table) != len(places) or not np.isfinite(table).all():
            raise InputError(f"features: should be {len(places)} rows of finite numbers.")
        feature_names = list(feature_names) or [f"feature {n + 1}" for n in range(table.shape[1])]
        if len(feature_names) != table.shape[1]:
            raise InputError(f"feature_names: should be {table.shape[1]}, one per column.")
    new = SideInfo(texts, table, tuple(feature_names)).moved(places, len(known))
    described = before if table is None else new
    titled = before if texts is None else new
    return SideInfo(titled.titles, described.features, described.feature_names)


def _position(entry: int) -> str:
    return f"Position {entry}"


def _array(values: ArrayLike) -> NDArray[Any]:
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    # Left to itself, NumPy would make text of the None or NaN in a list of names.
    return np.asarray(values, dtype=None if hasattr(values, "dtype") else object)


def _coded(array: NDArray[Any]) -> Coded:
    """The entries as text, with "" for None, NaN and their kin."""
    labels, codes = factorize(array)
    for code in [n for n, label in enumerate(labels) if label in ("None", "nan", "<NA>", "NaT")]:
        if not isinstance(array[np.argmax(codes == code)], str):
            labels[code] = ""
    return Coded(labels, codes)


def _floats(array: NDArray[Any]) -> Floats | None:
    try:
        return array.astype(np.float64, order="C")
    except (TypeError, ValueError):
        return None


def _values(array: NDArray[Any], spec: DatasetSpec) -> Floats:
    values = _floats(array)
    return rating_values(_coded(array), _position, spec.missing) if values is None else values


def _seconds(array: NDArray[Any], spec: DatasetSpec) -> Floats | None:
    from recbench.datasets.times import from_numbers, from_texts

    if array.size and isinstance(array[0], np.datetime64):
        since = array.astype("datetime64[us]") - np.datetime64(0, "s")
        return from_numbers(since / np.timedelta64(1, "s"))
    times = _floats(array)
    if times is None:
        return from_texts(_coded(array), _position, spec.date_format)
    return from_numbers(times)
