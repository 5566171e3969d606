"""Ways to hold out test ratings."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from recbench.core.arrays import Floats, Mask
from recbench.core.errors import InputError, SettingError
from recbench.core.phrases import suggestion
from recbench.core.settings import Schema
from recbench.data.interactions import Interactions

Fraction = Annotated[float, Field(gt=0, lt=1)]
Repeats = Annotated[int, Field(ge=1, le=1000, description="How many times to draw the split")]


class Split(Schema):
    """A subclass in this file is a kind of split that configs can name."""

    kind: str
    wording: ClassVar[str]
    """The split in plain words, as a template of its settings."""
    holds_users_out: ClassVar[bool] = False
    """Test users train nothing. Their other interactions are folded in after the fit."""

    @classmethod
    def long_form(cls, written: Any) -> Any:
        return written if isinstance(written, Mapping | Split) else {"kind": written}

    @property
    def count(self) -> int:
        return int(getattr(self, "repeats", 1))

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        """Which ratings split number `index` tests on. `stream` seeds all the splits."""
        raise NotImplementedError

    def inner(self, fraction: float) -> "Split":
        """A split in the same manner that holds out about `fraction`, for validation."""
        return Random(test=fraction)

    def describe(self) -> str:
        repeats = getattr(self, "repeats", 1)
        again = f" This was drawn {repeats} times." if repeats > 1 else ""
        return self.wording.format(**self.model_dump()) + again


class Block(Split):
    kind: Literal["block"] = "block"
    users: float = Field(default=0.2, gt=0, le=1, description="Share of the users to draw")
    items: float = Field(default=0.2, gt=0, le=1, description="Share of the items to draw")
    repeats: Repeats = 1
    wording = (
        "The test set is the ratings that a random {users:.0%} of the users gave to a random "
        "{items:.0%} of the items. All other ratings train."
    )

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        rng = np.random.default_rng([*stream, index])
        users, items = _drawn(data.n_users, self.users, rng), _drawn(data.n_items, self.items, rng)
        return users[data.users] & items[data.items]

    def inner(self, fraction: float) -> Split:
        return Block(users=math.sqrt(fraction), items=math.sqrt(fraction))


class Random(Split):
    kind: Literal["random"] = "random"
    test: Fraction = Field(default=0.1, description="Share of the ratings to test on")
    repeats: Repeats = 1
    wording = "The test set is a random {test:.0%} of the ratings. All other ratings train."

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        return _drawn(len(data), self.test, np.random.default_rng([*stream, index]))


class KFold(Split):
    kind: Literal["kfold"] = "kfold"
    folds: int = Field(default=5, ge=2, le=1000, description="Number of disjoint parts")
    repeats: Repeats = 1
    wording = (
        "The ratings were dealt at random into {folds} equal parts. Each part is the test set "
        "once, while the others train."
    )

    @property
    def count(self) -> int:
        return self.folds * self.repeats

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        repeat, fold = divmod(index, self.folds)
        folds = (np.arange(len(data), dtype=np.uint32) % self.folds).astype(np.int16)
        np.random.default_rng([*stream, repeat]).shuffle(folds)
        return np.equal(folds, fold)


class PerUser(Split):
    kind: Literal["per-user"] = "per-user"
    n: int = Field(default=1, ge=1, description="Test ratings of each user who has more than n")
    by: Literal["random", "time"] = Field(default="random", description="Any n, or the latest")
    repeats: Repeats = 1
    wording = (
        "The test set is {n} of each user's ratings, chosen by {by}. All other ratings train, "
        "as do all those of users who have no more than {n}."
    )

    @model_validator(mode="after")
    def _time_has_one_answer(self) -> Self:
        if self.by == "time" and self.repeats > 1:
            raise SettingError(("repeats",), "a split by time cannot be repeated.")
        return self

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        # Ratings made in the same second are shuffled too, so that their ids do not decide.
        dice = np.random.default_rng([*stream, index]).integers(2**31, size=len(data))
        order = np.argsort(data.users.astype(np.int64) << 31 | dice, kind="stable")
        if self.by == "time":
            order = order[np.lexsort((_times(data)[order], data.users))]
        from_end = data.starts[1:][data.users] - np.arange(len(data))
        test = np.zeros(len(data), dtype=bool)
        test[order] = (from_end <= self.n) & (data.user_counts > self.n)[data.users]
        return test

    def inner(self, fraction: float) -> Split:
        return PerUser(n=self.n, by=self.by)


class Time(Split):
    kind: Literal["time"] = "time"
    test: Fraction = Field(default=0.1, description="Share of the ratings to test on")
    wording = (
        "The test set is the latest {test:.0%} of the ratings, cut at one instant for all users. "
        "The earlier ratings train."
    )

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        times, first = _times(data), len(data) - max(1, round(self.test * len(data)))
        instant = np.partition(times, first)[first]
        # Ratings made at the instant itself stay together, on the side nearer to the share.
        cuts: list[Mask] = [times > instant, times >= instant]
        usable = [cut for cut in cuts if 0 < cut.mean() < 1]
        return min(usable or cuts, key=lambda side: abs(side.mean() - self.test))

    def inner(self, fraction: float) -> Split:
        return Time(test=fraction)


class File(Split):
    """Its test ratings are read, not drawn."""

    kind: Literal["file"] = "file"
    path: str = Field(description="The test ratings. The dataset is the training set")
    wording = "The test set is a file of its own. The whole dataset trains."


KINDS: dict[str, type[Split]] = {
    kind.model_fields["kind"].default: kind for kind in Split.__subclasses__()
}


def parse_split(value: Any) -> Split:
    """A split from its kind alone, or from a mapping with `kind`."""
    if isinstance(values := Split.long_form(value), Split):
        return values
    if str(values.get("kind")) not in KINDS:
        problem = f"unknown kind '{values['kind']}'" if "kind" in values else "a split needs a kind"
        raise SettingError(("kind",), f"{problem}. {suggestion(values.get('kind'), KINDS)}")
    return KINDS[values["kind"]].parse(values)


def _drawn(count: int, share: float, rng: np.random.Generator) -> Mask:
    chosen = np.zeros(count, dtype=bool)
    chosen[rng.choice(count, max(1, round(share * count)), replace=False, shuffle=False)] = True
    return chosen


def _times(data: Interactions) -> Floats:
    if data.times is None or np.isnan(data.times).any():
        raise InputError(
            f"a split by time needs the time of every rating, and {data.origin.name} lacks "
            f"{'them' if data.times is None else 'some'}. Set columns.time, or split otherwise."
        )
    if not np.ptp(data.times):
        raise InputError(
            f"every rating in {data.origin.name} has the same time, so none is later than "
            "another. Check columns.time, or split otherwise."
        )
    return data.times
