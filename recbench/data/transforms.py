"""Changing which users and items a dataset has."""

from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import numpy as np

from recbench.core.arrays import Mask, Offsets, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed, pair_name
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.interactions import ABSENT, Interactions
from recbench.data.pairs import pair_keys, take
from recbench.data.ratings import Ratings

Data = TypeVar("Data", bound=Interactions)
COLUMNS = ("users", "items", "values", "times")


def noting(data: Data, *notes: str) -> Data:
    return replace(data, origin=data.origin.noting(*notes))


def without_rare(data: Data, min_user_ratings: int, min_item_ratings: int) -> Data:
    """The largest part in which every user and every item has enough interactions."""
    if min_user_ratings == min_item_ratings == 1:
        return data
    kept = data
    while True:
        enough = (kept.user_counts >= min_user_ratings)[kept.users]
        enough &= (kept.item_counts >= min_item_ratings)[kept.items]
        if not enough.any():
            raise InputError(
                f"{data.origin.name}: no ratings are left with `min_user_ratings: "
                f"{min_user_ratings}` and `min_item_ratings: {min_item_ratings}`. Lower them."
            )
        if enough.all():
            break
        kept = kept.select(enough)
    users, items = (
        _in_use(kept.user_ids, kept.user_counts),
        _in_use(kept.item_ids, kept.item_counts),
    )
    return noting(
        _reindexed(kept, users, items),
        f"Left out {counted(data.n_users - len(users), 'user')} and "
        f"{counted(data.n_items - len(items), 'item')} with too few ratings "
        f"({counted(len(data) - len(kept), 'rating')}).",
    )


def join(train: Ratings, test: Ratings) -> tuple[Ratings, Mask]:
    """Both sets as one, and which of its ratings are from `test`."""
    names = f"{train.origin.name} and {test.origin.name}"
    users, items = _union(train, test, "user"), _union(train, test, "item")
    train, test = _reindexed(train, users, items), _reindexed(test, users, items)
    shared = train.find(test.users, test.items) != ABSENT
    if (entry := first(shared)) is not None:
        raise InputError(
            f"{names} share {counted(int(shared.sum()), 'pair')}, such as "
            f"{_pair_at(test, entry)}.\nA test rating must not be trained on: remove it from one."
        )
    notes = [f"{test.origin.name}: {note}" for note in test.origin.notes]
    notes.append(f"{counted(len(train), 'rating')} to train on, and {len(test):,} to test.")
    if (train.times is None) != (test.times is None):
        notes.append("Ignored the times, as only one of the two files has them.")
    scale = min(train.scale[0], test.scale[0]), max(train.scale[1], test.scale[1])
    duplicates = train.origin.duplicates + test.origin.duplicates
    origin = replace(train.origin.noting(*notes), name=names, duplicates=duplicates)
    return _merged(replace(train, scale=scale, origin=origin), test)


def as_newcomers(new: Interactions, known: Data) -> Data:
    """New users' interactions in terms of the items and any scale of `known`, for folding in."""
    if known.values is None:
        columns = {column.name: getattr(new, column.name) for column in fields(Interactions)}
        new = replace(Interactions(**columns), values=None)
    elif isinstance(new, Ratings) and isinstance(known, Ratings):
        _require_on_scale(new, known)
        new = replace(new, scale=known.scale)
    is_known = known.item_ids.find(new.item_ids.labels) != UNKNOWN
    unknown = new.item_ids.labels[~is_known & (new.item_counts > 0)].tolist()
    kept = new.select(is_known[new.items])
    if not len(kept):
        raise InputError(
            f"{new.origin.name}: the model knows none of these items: {listed(unknown)}.\n"
            f"Its ids look like {listed(known.item_ids.labels[:3].tolist())}."
        )
    if unknown:
        kept = noting(kept, f"Left out {counted(len(unknown), 'unknown item')}: {listed(unknown)}.")
    if lost := kept.user_ids.labels[(kept.user_counts == 0) & (new.user_counts > 0)].tolist():
        kept = noting(
            kept, f"Left out {counted(len(lost), 'user')} who rated no known item: {listed(lost)}."
        )
    kept = _reindexed(kept, _in_use(kept.user_ids, kept.user_counts), known.item_ids)
    return _with_history(cast(Data, replace(kept, item_info=known.item_info)), known)


def _require_on_scale(new: Ratings, known: Ratings) -> None:
    low, high = known.scale
    if (entry := first((new.values < low) | (new.values > high))) is not None:
        raise InputError(
            f"{new.origin.name}: the rating {new.values[entry]:g} of {_pair_at(new, entry)} is "
            f"outside the model's scale, {low:g} to {high:g}."
        )


def _with_history(new: Data, known: Data) -> Data:
    """A user whom the model knows keeps their ratings, except where they give a new one."""
    places = known.user_ids.find(new.user_ids.labels)
    if not (returning := places != UNKNOWN).any():
        return new
    old = _reindexed(known.of_users(places[returning]), new.user_ids, new.item_ids)
    old = old.select(new.find(old.users, old.items) == ABSENT)
    names = listed(new.user_ids.labels[returning].tolist())
    both, _ = _merged(new, old)
    return noting(both, f"Added the {counted(len(old), 'earlier rating')} of {names}.")


def _in_use(ids: Ids, counts: Offsets) -> Ids:
    return Ids.of(ids.labels[counts > 0])


def _union(train: Ratings, test: Ratings, role: str) -> Ids:
    ours, theirs = (getattr(data, f"{role}_ids").labels.tolist() for data in (train, test))
    union = Ids.of([*ours, *theirs])
    if len(union) == len(ours) + len(theirs):
        raise InputError(
            f"{train.origin.name} and {test.origin.name} share no {role}: every {role} to test is "
            f"new, such as {listed(theirs[:3])}, so no model can learn about any.\nMove some "
            f"ratings of each to the training set. If they are meant to be its {role}s, spell the "
            f"ids as it does: {listed(ours[:3])}."
        )
    return union


def _reindexed(data: Data, user_ids: Ids, item_ids: Ids) -> Data:
    """The same interactions under other ids, which include all those in use."""
    user_places = user_ids.find(data.user_ids.labels)
    item_places = item_ids.find(data.item_ids.labels)
    columns, _ = _sorted(user_places[data.users], item_places[data.items], data.values, data.times)
    columns["user_info"] = data.user_info.moved(user_places, len(user_ids))
    columns["item_info"] = data.item_info.moved(item_places, len(item_ids))
    return replace(data, **columns, user_ids=user_ids, item_ids=item_ids)


def _merged(ours: Data, theirs: Data) -> tuple[Data, Mask]:
    """Two sets with the same ids and no shared pair as one, and which part came from `theirs`."""
    parts = ((getattr(ours, name), getattr(theirs, name)) for name in COLUMNS)
    joined = (None if a is None or b is None else np.append(a, b) for a, b in parts)
    columns, order = _sorted(*joined)
    return replace(ours, **columns), order >= len(ours)


def _sorted(*columns: Any) -> tuple[dict[str, Any], Offsets]:
    """The `COLUMNS` by name, in order of user and item, and that order."""
    order = np.argsort(pair_keys(columns[0], columns[1]), kind="stable")
    return {name: take(column, order) for name, column in zip(COLUMNS, columns, strict=True)}, order


def _pair_at(data: Interactions, entry: int) -> str:
    user, item = data.users[entry], data.items[entry]
    return pair_name(data.user_ids.labels[user], data.item_ids.labels[item])
