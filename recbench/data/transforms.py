"""Changing which users and items a dataset has."""

from dataclasses import fields, replace
from typing import Any, cast

import numpy as np

from recbench.core.arrays import Mask, Offsets, first
from recbench.core.errors import InputError
from recbench.core.phrases import counted, listed, pair_name
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.interactions import ABSENT, Interactions
from recbench.data.pairs import pair_keys, take
from recbench.data.ratings import Ratings
from recbench.data.side_info import SideInfo

COLUMNS = ("users", "items", "values", "times")


def noting[Data: Interactions](data: Data, *notes: str) -> Data:
    return replace(data, origin=data.origin.noting(*notes))


def without_unit_weights[Data: Interactions](data: Data) -> Data:
    """Weights that are all 1 say nothing. They stay if some are sums, which a cut may lower."""
    if isinstance(data, Ratings) or data.values is None or (data.values != 1).any():
        return data
    if data.repeats and (data.repeats.amounts != 1).any():
        return data
    return replace(data, values=None, repeats=None)


def without_rare[Data: Interactions](
    data: Data, min_user_ratings: int, min_item_ratings: int
) -> Data:
    """The largest part in which every user and every item has enough interactions."""
    if min_user_ratings == min_item_ratings == 1:
        return data
    kept = data
    while True:
        enough = (kept.user_counts >= min_user_ratings)[kept.users]
        enough &= (kept.item_counts >= min_item_ratings)[kept.items]
        if not enough.any():
            raise InputError(
                f"{data.origin.name}: no {data.noun}s are left with `min_user_ratings: "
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
        f"{counted(data.n_items - len(items), 'item')} with too few {data.noun}s "
        f"({counted(len(data) - len(kept), data.noun)}).",
    )


def with_unrated_items[Data: Interactions](data: Data) -> Data:
    """With the items that only have features, numbered after the others."""
    known = data.item_info
    if known.unrated is None or known.features is None:
        return data
    ids, more = known.unrated()
    assert more.features is not None
    titles = known.titles
    if titles is not None:
        titles = np.append(titles, np.full(len(ids), "") if more.titles is None else more.titles)
    info = SideInfo(titles, np.vstack([known.features, more.features]), known.feature_names)
    return replace(data, item_ids=Ids([*data.item_ids.labels, *ids.labels]), item_info=info)


def without_unrated_items[Data: Interactions](data: Data) -> Data:
    """With no way to add them, so that all models of it agree on the catalog."""
    if data.item_info.unrated is None:
        return data
    return replace(data, item_info=replace(data.item_info, unrated=None))


def summarized[Data: Interactions](data: Data) -> Data:
    """With no user and no pair, but all that was known of the items and of the whole."""
    features = take(data.user_info.features, np.array([], dtype=np.intp))
    return replace(
        data.of_users(np.array([], dtype=np.int32)),
        user_info=SideInfo(features=features),
        item_info=data.item_info,
        origin=replace(data.origin, notes=()),
        summaries={name: getattr(data, name) for name in data.summarizing},
    )


def join[Data: Interactions](train: Data, test: Data) -> tuple[Data, Mask]:
    """Both sets as one, and which of its pairs are from `test`."""
    names = f"{train.origin.name} and {test.origin.name}"
    users, items = _union(train, test, "user"), _union(train, test, "item")
    train, test = _reindexed(train, users, items), _reindexed(test, users, items)
    shared = train.find(test.users, test.items) != ABSENT
    if isinstance(train, Ratings) and (entry := first(shared)) is not None:
        raise InputError(
            f"{names} share {counted(int(shared.sum()), 'pair')}, such as "
            f"{_pair_at(test, entry)}.\nA test rating must not be trained on: remove it from one."
        )
    notes = [f"{test.origin.name}: {note}" for note in test.origin.notes]
    if count := int(np.count_nonzero(shared)):
        notes.append(f"Left out {counted(count, 'test pair')} that the training set has too.")
        test = test.select(~shared)
    notes.append(f"{counted(len(train), train.noun)} to train on, and {len(test):,} to test.")
    if (train.times is None) != (test.times is None):
        notes.append("Ignored the times, as only one of the two files has them.")
    if isinstance(train, Ratings) and isinstance(test, Ratings):
        ends = *train.scale, *test.scale
        train = cast(Data, replace(train, scale=(min(ends), max(ends))))
    elif test.values is None and train.values is not None:
        test = replace(test, values=np.ones(len(test)))  # which no metric reads
    duplicates = train.origin.duplicates + test.origin.duplicates
    origin = replace(train.origin.noting(*notes), name=names, duplicates=duplicates)
    return _merged(replace(train, origin=origin), test)


def as_newcomers[Data: Interactions](new: Interactions, known: Data) -> Data:
    """New users' interactions in terms of the items and the kind of `known`, for folding in."""
    new = _of_kind(new, known)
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
        kept = noting(kept, f"No item is known of {counted(len(lost), 'user')}: {listed(lost)}.")
    kept = _reindexed(kept, _in_use(new.user_ids, new.user_counts), known.item_ids)
    return _with_history(cast(Data, replace(kept, item_info=known.item_info)), known)


def _of_kind(new: Interactions, known: Interactions) -> Interactions:
    """With ratings, weights or neither, as `known` has."""
    if isinstance(known, Ratings):
        if not isinstance(new, Ratings):  # likes
            best: dict[str, Any] = {"values": np.full(len(new), known.scale[1]), "repeats": None}
            return Ratings(
                **{f.name: getattr(new, f.name) for f in fields(new)} | best, scale=known.scale
            )
        _require_on_scale(new, known)
        return replace(new, scale=known.scale)
    if isinstance(new, Ratings):
        least = known.origin.min_rating
        new = new.without_values().select(new.values >= (-np.inf if least is None else least))
        if not len(new) and least is not None:
            raise InputError(f"{new.origin.name}: no rating reaches {least:g}, as a like must.")
    values = None
    if known.values is not None:
        values = np.ones(len(new)) if new.values is None else new.values
        if (new.values is None or new.origin.counts_rows) and not known.origin.counts_rows:
            values = values * known.median
    return replace(new, values=values, repeats=None, origin=replace(new.origin, counts_rows=False))


def _require_on_scale(new: Ratings, known: Ratings) -> None:
    low, high = known.scale
    if (entry := first((new.values < low) | (new.values > high))) is not None:
        raise InputError(
            f"{new.origin.name}: the rating {new.values[entry]:g} of {_pair_at(new, entry)} is "
            f"outside the model's scale, {low:g} to {high:g}."
        )


def _with_history[Data: Interactions](new: Data, known: Data) -> Data:
    """A user whom the model knows keeps their ratings, except where they give a new one."""
    places = known.user_ids.find(new.user_ids.labels)
    if not (returning := places != UNKNOWN).any():
        return new
    old = _reindexed(known.of_users(places[returning]), new.user_ids, new.item_ids)
    old = old.select(new.find(old.users, old.items) == ABSENT)
    names = listed(new.user_ids.labels[returning].tolist())
    both, _ = _merged(new, old)
    if old.times is not None and new.times is None:
        both = noting(both, "Ignored the earlier times, as the new rows have none.")
    return noting(both, f"Added the {counted(len(old), f'earlier {known.noun}')} of {names}.")


def _in_use(ids: Ids, counts: Offsets) -> Ids:
    return Ids.of(ids.labels[counts > 0])


def _union(train: Interactions, test: Interactions, role: str) -> Ids:
    ours, theirs = (getattr(data, f"{role}_ids").labels.tolist() for data in (train, test))
    union = Ids.of([*ours, *theirs])
    if len(union) == len(ours) + len(theirs):
        raise InputError(
            f"{train.origin.name} and {test.origin.name} share no {role}: every {role} to test is "
            f"new, such as {listed(theirs[:3])}, so no model can learn about any.\nMove some "
            f"{train.noun}s of each to the training set. If they are meant to be its {role}s, "
            f"spell the ids as it does: {listed(ours[:3])}."
        )
    return union


def _reindexed[Data: Interactions](data: Data, user_ids: Ids, item_ids: Ids) -> Data:
    """The same interactions under other ids, which include all those in use."""
    user_places = user_ids.find(data.user_ids.labels)
    item_places = item_ids.find(data.item_ids.labels)
    users, items = user_places[data.users], item_places[data.items]
    columns, order = _sorted(users, items, data.values, data.times)
    if data.repeats:
        places = np.empty(len(order), dtype=np.int32)
        places[order] = np.arange(len(order))
        columns["repeats"] = data.repeats.moved(places)
    columns["user_info"] = data.user_info.moved(user_places, len(user_ids))
    columns["item_info"] = data.item_info.moved(item_places, len(item_ids))
    return replace(data, **columns, user_ids=user_ids, item_ids=item_ids)


def _merged[Data: Interactions](ours: Data, theirs: Data) -> tuple[Data, Mask]:
    """Two sets with the same ids and no shared pair as one, and which part came from `theirs`."""
    parts = ((getattr(ours, name), getattr(theirs, name)) for name in COLUMNS)
    joined = (None if a is None or b is None else np.append(a, b) for a, b in parts)
    columns, order = _sorted(*joined)
    return replace(ours, **columns, repeats=None), order >= len(ours)


def _sorted(*columns: Any) -> tuple[dict[str, Any], Offsets]:
    """The `COLUMNS` by name, in order of user and item, and that order."""
    order = np.argsort(pair_keys(columns[0], columns[1]), kind="stable")
    return {name: take(column, order) for name, column in zip(COLUMNS, columns, strict=True)}, order


def _pair_at(data: Interactions, entry: int) -> str:
    user, item = data.users[entry], data.items[entry]
    return pair_name(data.user_ids.labels[user], data.item_ids.labels[item])
