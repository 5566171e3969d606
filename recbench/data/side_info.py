"""What is known of the users or of the items besides their interactions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Floats, Indices, Texts, freeze_arrays
from recbench.core.errors import InputError
from recbench.core.phrases import listed
from recbench.data.ids import UNKNOWN, Ids, as_array, factorize, factorize_with_gaps


@dataclass(frozen=True, eq=False)
class SideInfo:
    """Titles and features, with one row per id."""

    titles: Texts | None = None
    features: Floats | None = None
    feature_names: tuple[str, ...] = ()
    unrated: Callable[[], tuple[Ids, SideInfo]] | None = None
    """Gives the ids that were described but are not in the data, and their rows."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def has_rows(self, count: int) -> bool:
        return all(rows is None or len(rows) == count for rows in (self.titles, self.features))

    def moved(self, places: Indices, count: int) -> SideInfo:
        """`count` rows, with row n at `places[n]` unless that is unknown. The rest are blank."""
        kept = places != UNKNOWN
        titles = features = None
        if self.titles is not None:
            titles = np.full(count, "", dtype=object)
            titles[places[kept]] = self.titles[kept]
        if self.features is not None:
            features = np.zeros((count, self.features.shape[1]))
            features[places[kept]] = self.features[kept]
        return SideInfo(titles, features, self.feature_names)

    def updated(
        self,
        known: Ids,
        ids: ArrayLike,
        titles: ArrayLike | None,
        features: ArrayLike | None,
        feature_names: Sequence[str],
    ) -> SideInfo:
        """With the titles or features that are given, one for each of `ids`, in place of these."""
        places, info = known.find(ids), self
        found, count = places[places != UNKNOWN], len(places)
        if not len(found):
            examples = listed(list(known.labels[:3]))
            raise InputError(f"None of these ids has ratings, as {examples} do.")
        if len(np.unique(found)) < len(found):
            twice = known.labels[np.bincount(found).argmax()]
            raise InputError(f"The id '{twice}' is given twice.")
        given = SideInfo(None if titles is None else _titles(titles, count).titles)
        if titles is not None:
            info = replace(info, titles=given.moved(places, len(known)).titles)
        if features is not None:
            given = replace(_features(features, feature_names, count), titles=given.titles)
            unrated = partial(_unrated, given, factorize(ids).texts(), places)
            info = replace(given.moved(places, len(known)), titles=info.titles, unrated=unrated)
        return info

    def rows(self, which: list[int] | slice) -> SideInfo:
        titles = None if self.titles is None else self.titles[which]
        features = None if self.features is None else self.features[which]
        return SideInfo(titles, features, self.feature_names)


def unrated_rows(ids: Texts, places: Indices) -> dict[str, int]:
    """For each of `ids` that has no place in the data, its first position."""
    rows: dict[str, int] = {}
    for row in np.flatnonzero((places == UNKNOWN) & (ids != "")).tolist():
        rows.setdefault(ids[row], row)
    return rows


def _unrated(given: SideInfo, ids: Texts, places: Indices) -> tuple[Ids, SideInfo]:
    rows = unrated_rows(ids, places)
    return Ids(rows), given.rows(list(rows.values()))


def _titles(titles: ArrayLike, count: int) -> SideInfo:
    labels, codes = factorize_with_gaps(as_array(titles))
    if codes.shape != (count,):
        raise InputError(f"titles: should be {count}, one per id, not {len(codes)}.")
    return SideInfo(np.array(labels, dtype=object)[codes])


def _features(features: ArrayLike, names: Sequence[str], count: int) -> SideInfo:
    table = np.array(features, dtype=np.float64, order="C")
    if table.ndim != 2 or len(table) != count or not np.isfinite(table).all():
        raise InputError(f"features: should be {count} rows of finite numbers.")
    names = tuple(names) or tuple(f"feature {n + 1}" for n in range(table.shape[1]))
    if len(names) != table.shape[1]:
        raise InputError(f"feature_names: should be {table.shape[1]}, one per column.")
    return SideInfo(None, table, names)
