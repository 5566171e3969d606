"""Changing which users and items a set of ratings has."""

from dataclasses import replace

import numpy as np

from recbench.core.arrays import Indices, Mask, Offsets
from recbench.core.errors import InputError
from recbench.datasets.cells import counted, first, listed
from recbench.datasets.duplicates import pair_keys, pair_name, take
from recbench.datasets.ids import UNKNOWN, Ids
from recbench.datasets.ratings import Ratings


def without_rare(ratings: Ratings, min_user_ratings: int, min_item_ratings: int) -> Ratings:
    """The largest part in which every user and every item has enough ratings."""
    if min_user_ratings == min_item_ratings == 1:
        return ratings
    kept = ratings
    while True:
        enough = (kept.user_counts >= min_user_ratings)[kept.users]
        enough &= (kept.item_counts >= min_item_ratings)[kept.items]
        if not enough.any():
            raise InputError(
                f"{ratings.origin.name}: no ratings are left with `min_user_ratings: "
                f"{min_user_ratings}` and `min_item_ratings: {min_item_ratings}`. Lower them."
            )
        if enough.all():
            break
        kept = kept.select(enough)
    users, items = _rated(kept.user_ids, kept.user_counts), _rated(kept.item_ids, kept.item_counts)
    return _sorted(_with_ids(kept, users, items))[0].noting(
        f"Left out {counted(ratings.n_users - len(users), 'user')} and "
        f"{counted(ratings.n_items - len(items), 'item')} with too few ratings "
        f"({counted(len(ratings) - len(kept), 'rating')})."
    )


def join(train: Ratings, test: Ratings) -> tuple[Ratings, Mask]:
    """Both sets as one, and which of its ratings are from `test`."""
    names = f"{train.origin.name} and {test.origin.name}"
    users = _union(train.user_ids, test.user_ids, f"{names} share no user")
    items = _union(train.item_ids, test.item_ids, f"{names} share no item")
    train, test = _with_ids(train, users, items), _with_ids(test, users, items)
    notes = [f"{test.origin.name}: {note}" for note in test.origin.notes]
    times = None
    if train.times is not None and test.times is not None:
        times = np.concatenate([train.times, test.times])
    elif train.times is not None or test.times is not None:
        notes.append("Ignored the times, as only one of the two files has them.")
    both = replace(
        _stacked(train, test),
        times=times,
        scale=(min(train.scale[0], test.scale[0]), max(train.scale[1], test.scale[1])),
        origin=replace(train.origin, duplicates=train.origin.duplicates + test.origin.duplicates),
    )
    both, order = _sorted(both)
    shared = np.diff(pair_keys(both.users, both.items)) == 0
    if (entry := first(shared)) is not None:
        raise InputError(
            f"{names} share {counted(int(shared.sum()), 'pair')}, such as "
            f"{pair_name(both, entry)}.\nA test rating must not be trained on: remove it from one."
        )
    return both.noting(*notes), order >= len(train)


def as_newcomers(new: Ratings, known: Ratings) -> Ratings:
    """New users' ratings in terms of the items and the scale of `known`, for folding-in."""
    (low, high), name = known.scale, new.origin.name
    if (entry := first((new.values < low) | (new.values > high))) is not None:
        raise InputError(
            f"{name}: the rating {new.values[entry]:g} of {pair_name(new, entry)} is outside "
            f"the model's scale, {low:g} to {high:g}."
        )
    is_known = known.item_ids.find(new.item_ids.labels) != UNKNOWN
    unknown = new.item_ids.labels[~is_known & (new.item_counts > 0)].tolist()
    kept = new.select(is_known[new.items])
    if not len(kept):
        raise InputError(
            f"{name}: the model knows none of these items: {listed(unknown)}.\n"
            f"Its ids look like {listed(known.item_ids.labels[:3].tolist())}."
        )
    if unknown:
        kept = kept.noting(f"Left out {counted(len(unknown), 'unknown item')}: {listed(unknown)}.")
    if lost := kept.user_ids.labels[(kept.user_counts == 0) & (new.user_counts > 0)].tolist():
        kept = kept.noting(f"Left out users who rated no known item: {listed(lost)}.")
    kept = _with_ids(kept, _rated(kept.user_ids, kept.user_counts), known.item_ids)
    kept = _with_history(replace(kept, times=None), known)
    return replace(_sorted(kept)[0], scale=known.scale, item_info=known.item_info)


def _with_history(new: Ratings, known: Ratings) -> Ratings:
    """A user whom the model knows keeps their ratings, except where they give a new one."""
    places = known.user_ids.find(new.user_ids.labels)
    if not (returning := places != UNKNOWN).any():
        return new
    old = _with_ids(known.of_users(np.sort(places[returning])), new.user_ids, new.item_ids)
    old = old.select(~np.isin(pair_keys(old.users, old.items), pair_keys(new.users, new.items)))
    names = listed(new.user_ids.labels[returning].tolist())
    return _stacked(new, old).noting(f"Added the {counted(len(old), 'earlier rating')} of {names}.")


def _stacked(top: Ratings, bottom: Ratings) -> Ratings:
    return replace(
        top,
        users=np.concatenate([top.users, bottom.users]),
        items=np.concatenate([top.items, bottom.items]),
        values=np.concatenate([top.values, bottom.values]),
    )


def _rated(ids: Ids, counts: Offsets) -> Ids:
    return Ids.of(ids.labels[counts > 0])


def _union(ours: Ids, theirs: Ids, problem: str) -> Ids:
    union = Ids.of([*ours.labels, *theirs.labels])
    if len(union) == len(ours) + len(theirs):
        raise InputError(
            f"{problem}. Ids are compared as text: one has {listed(ours.labels[:3].tolist())}, "
            f"the other {listed(theirs.labels[:3].tolist())}.\nSpell them the same way in both."
        )
    return union


def _with_ids(ratings: Ratings, users: Ids, items: Ids) -> Ratings:
    """The same ratings under other indices, and so perhaps out of order."""
    user_places: Indices = users.find(ratings.user_ids.labels)
    item_places: Indices = items.find(ratings.item_ids.labels)
    return replace(
        ratings,
        users=user_places[ratings.users],
        items=item_places[ratings.items],
        user_ids=users,
        item_ids=items,
        user_info=ratings.user_info.moved(user_places, len(users)),
        item_info=ratings.item_info.moved(item_places, len(items)),
    )


def _sorted(ratings: Ratings) -> tuple[Ratings, Offsets]:
    order = np.argsort(pair_keys(ratings.users, ratings.items), kind="stable")
    return take(ratings, order), order
