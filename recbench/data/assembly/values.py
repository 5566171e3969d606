"""Whether the values are ratings, and all of them. Where that is in doubt, the user is asked."""

import numpy as np

from recbench.core.arrays import Floats, first
from recbench.core.errors import InputError
from recbench.data.entries import Entries
from recbench.data.reading.questions import DoubtError
from recbench.data.spec import DatasetSpec

TOO_FEW_TO_JUDGE = 10
USUAL_TOP, HIGHEST_TOP = 10, 100
"""Most scales end at 10 or below, and hardly any above 100."""


def judged(entries: Entries, spec: DatasetSpec, *, zeros_are_ratings: bool = False) -> DatasetSpec:
    """`spec` with the feedback that the screened entries of a whole dataset turn out to be."""
    if (ratings := entries.ratings) is None:
        if spec.min_rating is not None:
            raise InputError(
                f"{entries.name} has no ratings for `min_rating` to apply to.\n"
                "Name their column in `columns`, or remove the key."
            )
        return spec.of_kind("implicit")
    if spec.kind == "implicit":
        if spec.min_rating is None:
            check_no_dislike(entries)
        elif spec.scale is None:
            check_no_stray(entries, ratings)
        return spec
    if np.ptp(ratings) == 0:
        if spec.kind is None and ratings[0] > 0:
            entries.note(f"Every value is {ratings[0]:g}, so these are not ratings.")
            return spec.of_kind("implicit")
        raise InputError(
            f"{entries.name}: every rating is {ratings[0]:g}, so there is nothing to predict.\n"
            "If another column has ratings, name it in `columns`. For implicit feedback, set "
            "`feedback: implicit`, or use recbench.Interactions in Python."
        )
    # With a declared scale, all that lies within it is a rating.
    if spec.scale is None:
        if spec.missing is None and not zeros_are_ratings:
            _check_no_placeholder(entries, ratings)
        if not entries.called_ratings and _are_amounts(ratings):
            low, high = _ends(ratings)
            raise DoubtError(
                f"{entries.name}: values from {low} to {high} look like counts, ids or times, and "
                "no header calls them ratings.\nIf they are the weights or times of implicit "
                "feedback, set `feedback`. If they are ratings, declare their `scale`. If another "
                "column has the ratings, name it in `columns`.",
                *([] if spec.kind else [{"feedback": "implicit"}]),
                {"scale": f"{low},{high}"},
            )
        check_no_stray(entries, ratings)
    return spec.of_kind("explicit")


def check_no_stray(entries: Entries, among: Floats) -> None:
    """A slip such as 45 for 4.5 would stretch the scale, and with it what counts as liked."""
    limit, ratings = _strays_from(among), entries.ratings
    if limit and ratings is not None and (entry := first(np.abs(ratings) >= limit)) is not None:
        stray, usual = _spelled(ratings[entry]), _ends(among[np.abs(among) < limit])
        raise DoubtError(
            f"{entries.place(entry)}: the rating {stray} is far from the others, which run from "
            f'{" to ".join(usual)}.\nCorrect it. If it means "not rated", set `missing`. If it is '
            "a rating, declare the `scale`.",
            {"missing": stray},
            {"scale": ",".join(_ends(among))},
        )


def check_no_dislike(entries: Entries) -> None:
    """Before all ratings are taken for likes."""
    if (ratings := entries.ratings) is not None and (entry := first(ratings <= 0)) is not None:
        lowest = (ratings[ratings > 0].min(initial=np.inf), ratings.min())
        raise DoubtError(
            f"{entries.place(entry)}: the rating {ratings[entry]:g} would count as a like.\n"
            "Set `min_rating` to the lowest rating that is one.",
            *({"min_rating": _spelled(least)} for least in lowest if least < np.inf),
        )


def _strays_from(values: Floats) -> float | None:
    """The size from which on values are few, and cut off from the rest by a wide gap."""
    half = max(values.max(), -values.min()) / 2
    few = max(1, len(values) // 10)
    if np.count_nonzero(values > half) + np.count_nonzero(values < -half) > few:
        return None
    sizes, counts = np.unique(np.abs(values[values != 0]), return_counts=True)
    beyond, jumps = np.cumsum(counts[::-1])[::-1][1:], sizes[1:] / sizes[:-1]
    apart = ((jumps >= 5) & (beyond <= few)) | ((jumps >= 2) & (beyond <= len(values) / 200))
    # On a usual scale, one or two low levels may well be all that most people give.
    apart &= (sizes[1:] > USUAL_TOP) | (
        (np.arange(1, len(sizes)) > 2) & (len(values) >= TOO_FEW_TO_JUDGE)
    )
    return float(sizes[1:][apart][0]) if apart.any() else None


def _are_amounts(values: Floats) -> bool:
    """Ids and times are large, and counts are mostly small with a long tail."""
    if values.max() <= USUAL_TOP:
        return False
    levels = np.unique(values)
    median, high = np.quantile(values, [0.5, 0.9], method="lower")
    if high > HIGHEST_TOP:
        return bool(len(levels) > 2 or levels[0] > HIGHEST_TOP)
    are_counts = len(levels) > USUAL_TOP + 2 and levels[0] >= 0 and not (levels % 1).any()
    return bool(are_counts and 10 * median <= levels[-1])


def _check_no_placeholder(entries: Entries, values: Floats) -> None:
    """Refuse to guess whether a value that often stands for "not rated" is a rating."""
    if len(values) < TOO_FEW_TO_JUDGE:
        return
    low, high = values.min(), values.max()
    if low == 0 < high and _is_commonest(values, 0):
        suspect, reason = low, "both the lowest and the commonest value"
    elif low == -1 and high > 2 and values[values != low].min() >= 0:
        suspect, reason = low, "the only negative value"
    elif high == 99 and low < high and values[values != high].max() <= 20:
        suspect, reason = high, "far above all other values"
    else:
        return
    raise DoubtError(
        f"{entries.place(int(np.argmax(values == suspect)))}: {suspect:g} is {reason}, so it may "
        f'mean "not rated".\nIf it does, set `missing: {suspect:g}`. If it is a rating, set '
        f"`scale: [{low:g}, {high:g}]`.",
        {"missing": _spelled(suspect)},
        {"scale": ",".join(_ends(values))},
    )


def _is_commonest(values: Floats, value: float) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    return bool(counts[distinct == value][0] > counts[distinct != value].max())


def _ends(values: Floats) -> tuple[str, str]:
    return _spelled(values.min()), _spelled(values.max())


def _spelled(value: float) -> str:
    """With all its digits, so that a pasted answer matches the value."""
    return repr(float(value)).removesuffix(".0")
