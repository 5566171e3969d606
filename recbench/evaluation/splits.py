"""Ways to hold out a test set."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from recbench.core.arrays import Floats, Mask, Offsets
from recbench.core.errors import InputError, SettingError
from recbench.core.phrases import suggestion
from recbench.core.plugged import Names
from recbench.core.settings import Schema
from recbench.data.interactions import Interactions

Fraction = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(gt=0, le=1)]
type Whose = Literal["all", "each user"]


KINDS = Names[type["Split"]]("split")


class Split(Schema):
    """A way to hold out a test set. A subclass gives `kind` a default, and writes `test_mask`."""

    kind: str
    repeats: int = Field(
        default=1, ge=1, le=1000, description="How often to draw it, or to fit anew on a fixed one"
    )
    train_share: Annotated[list[Share], Field(min_length=1)] | None = Field(
        default=None, description="Train on only these shares of each training set"
    )
    wording: ClassVar[str] = ""
    """The split in plain words, as a template of its settings and the data's `noun`."""
    holds_users_out: ClassVar[bool] = False
    """Test users train nothing. Their other interactions are folded in after the fit."""

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        if "kind" in cls.__annotations__:
            KINDS.add(cls.model_fields["kind"].default, cls, cls.__module__)

    @classmethod
    def long_form(cls, written: Any) -> Any:
        return written if isinstance(written, Mapping | Split) else {"kind": written}

    @field_validator("train_share", mode="before")
    @classmethod
    def _one_or_several(cls, written: Any) -> Any:
        return [written] if isinstance(written, int | float) else written

    @field_validator("train_share")
    @classmethod
    def _rising(cls, shares: list[float] | None) -> list[float] | None:
        return shares and sorted(set(shares))

    @property
    def parts(self) -> int:
        """How many test sets one repeat has."""
        return 1

    @property
    def count(self) -> int:
        return self.parts * self.repeats

    @property
    def is_fixed(self) -> bool:
        """A repeat has the same data, and changes only the models' seeds."""
        return bool(self.cut_in_time)

    @property
    def groups(self) -> list[int]:
        """A number for each split, which those share that are no independent evidence.

        Refits of several fixed test sets would pass for more test sets than there are.
        """
        return [
            n % self.parts if self.is_fixed and self.parts > 1 else n for n in range(self.count)
        ]

    @property
    def cut_in_time(self) -> Whose | None:
        """Whose training ends where the test set begins."""
        return None

    @property
    def is_chosen(self) -> bool:
        """Someone else picks the test pairs, so only their times can tell of a cut in time."""
        return self.kind == "given" or self.kind not in KINDS.built_in

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        """True for each of the data's pairs that is to be tested on."""
        raise InputError(f"the split {self.kind} needs a method `test_mask(self, data, rng)`.")

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        """Which pairs split number `index` tests on. `stream` seeds all the splits."""
        mask = np.asarray(self.test_mask(data, np.random.default_rng([*stream, index])))
        if mask.dtype.kind != "b" or mask.shape != (len(data),):
            raise InputError(
                f"`test_mask` should give True or False for each of {len(data):,} pairs."
            )
        return mask

    def inner(self, fraction: float) -> Split:
        """A split in the same manner that holds out about `fraction`, for validation."""
        return Random(test=fraction)

    def template(self) -> str:
        return self.wording

    def describe(self, noun: str = "rating") -> str:
        own = " ".join((type(self).__doc__ or f"The split is {self.kind}.").split())
        sentences = [self.template().format(**self.model_dump(), noun=noun) or own]
        if self.repeats > 1:
            again = (
                "Each model was fitted {} times, from different seeds."
                if self.is_fixed
                else "This was drawn {} times."
            )
            sentences.append(again.format(self.repeats))
        if self.train_share:
            shares = ", ".join(f"{100 * share:g}%" for share in self.train_share)
            sentences.append(f"The models trained on a random {shares} of the training {noun}s.")
        return " ".join(sentences)


class Block(Split):
    kind: Literal["block"] = "block"
    users: float = Field(default=0.2, gt=0, le=1, description="Share of the users to draw")
    items: float = Field(default=0.2, gt=0, le=1, description="Share of the items to draw")
    wording = (
        "The test set is the {noun}s of a random {users:.0%} of the users that fall on a random "
        "{items:.0%} of the items. All other {noun}s train."
    )

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        users, items = _drawn(data.n_users, self.users, rng), _drawn(data.n_items, self.items, rng)
        return users[data.users] & items[data.items]

    def inner(self, fraction: float) -> Split:
        return Block(users=math.sqrt(fraction), items=math.sqrt(fraction))


class Random(Split):
    kind: Literal["random"] = "random"
    test: Fraction = Field(default=0.1, description="Share of the ratings to test on")
    wording = "The test set is a random {test:.0%} of the {noun}s. All other {noun}s train."

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        return _drawn(len(data), self.test, rng)


class KFold(Split):
    kind: Literal["kfold"] = "kfold"
    folds: int = Field(default=5, ge=2, le=1000, description="Number of disjoint parts")
    wording = (
        "The {noun}s were dealt at random into {folds} equal parts. Each part is the test set "
        "once, while the others train."
    )

    @property
    def parts(self) -> int:
        return self.folds

    def draw(self, data: Interactions, stream: tuple[int, ...], index: int) -> Mask:
        repeat, fold = divmod(index, self.folds)
        folds = (np.arange(len(data), dtype=np.uint32) % self.folds).astype(np.int16)
        np.random.default_rng([*stream, repeat]).shuffle(folds)
        return np.equal(folds, fold)


class PerUser(Split):
    kind: Literal["per-user"] = "per-user"
    test: Fraction | None = Field(
        default=None, description="Share of each user's ratings, in place of n"
    )
    n: int | None = Field(
        default_factory=lambda keys: None if keys.get("test") else 1,
        ge=1,
        description="Test ratings of each user who has more than n; unset, 1",
    )
    by: Literal["random", "time"] = Field(default="random", description="Any, or the latest")
    wording = (
        "The test set is {n} of each user's {noun}s, chosen by {by}. All other {noun}s train, "
        "as do all those of users who have no more than {n}."
    )

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if (self.n is None) == (self.test is None):
            raise SettingError(("test",), "give either a share as `test`, or a number as `n`.")
        return self

    @property
    def cut_in_time(self) -> Literal["each user"] | None:
        return "each user" if self.by == "time" else None

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        n = self.n or 0
        counts = _shares(data, self.test) if self.test else n * (data.user_counts > n)
        return _of_each_user(data, counts, rng, latest=self.by == "time")

    def inner(self, fraction: float) -> Split:
        return PerUser(test=self.test and fraction, n=self.n, by=self.by)

    def template(self) -> str:
        if self.n:
            return self.wording
        return (
            "The test set is {test:.0%} of each user's {noun}s, and at least one, chosen by {by}. "
            "All other {noun}s train, as does that of a user who has only one."
        )


class NewUsers(Split):
    kind: Literal["new-users"] = "new-users"
    users: Fraction = Field(default=0.2, description="Share of the users to hold out of training")
    test: Fraction = Field(default=0.2, description="Share of their ratings to test on")
    holds_users_out = True
    wording = (
        "Of the users with at least two {noun}s, a random {users:.0%} were kept out of training. "
        "The test set is a random {test:.0%} of each one's {noun}s, and at least one. Their "
        "others were folded into the trained model."
    )

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        held_out = data.user_counts > 1
        if held_out.any():
            held_out[np.flatnonzero(held_out)] = _drawn(int(held_out.sum()), self.users, rng)
        return _of_each_user(data, _shares(data, self.test) * held_out, rng)

    def inner(self, fraction: float) -> Split:
        return NewUsers(users=fraction, test=self.test)


class Time(Split):
    kind: Literal["time"] = "time"
    test: Fraction = Field(default=0.1, description="Share of the ratings to test on")
    wording = (
        "The test set is the latest {test:.0%} of the {noun}s, cut at one instant for all users. "
        "The earlier {noun}s train."
    )

    @property
    def cut_in_time(self) -> Literal["all"]:
        return "all"

    def test_mask(self, data: Interactions, rng: np.random.Generator) -> Mask:
        times, first = _times(data), len(data) - max(1, round(self.test * len(data)))
        instant = np.partition(times, first)[first]
        # Ratings made at the instant itself stay together, on the side nearer to the share.
        cuts: list[Mask] = [times > instant, times >= instant]
        usable = [cut for cut in cuts if 0 < cut.mean() < 1]
        return min(usable or cuts, key=lambda side: abs(side.mean() - self.test))

    def inner(self, fraction: float) -> Split:
        return Time(test=fraction)


class Read(Split):
    """Its test sets are read, not drawn."""

    @property
    def is_fixed(self) -> bool:
        return True


class File(Read):
    kind: Literal["file"] = "file"
    path: str = Field(description="The test ratings. The dataset is the training set")
    wording = "The test set is a file of its own. The whole dataset trains."


class Given(Read):
    kind: Literal["given"] = "given"
    tests: list[str] = Field(
        min_length=1, max_length=1000, description="Files that each name one split's test pairs"
    )
    wording = "Each test set is the pairs that a file names. All other {noun}s train."

    @property
    def parts(self) -> int:
        return len(self.tests)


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


def _shares(data: Interactions, share: float) -> Offsets:
    """That share of each user's pairs: at least one, if one is left besides."""
    counts: Offsets = np.rint(share * data.user_counts).astype(np.int64).clip(min=1)
    return counts.clip(max=data.user_counts - 1)


def _of_each_user(
    data: Interactions, counts: Offsets, rng: np.random.Generator, *, latest: bool = False
) -> Mask:
    """As many of each user's pairs as `counts` says: any of them, or the latest."""
    # Those of the same second are shuffled too, so that their ids do not decide.
    dice = rng.integers(2**31, size=len(data))
    order = np.argsort(data.users.astype(np.int64) << 31 | dice, kind="stable")
    if latest:
        order = order[np.lexsort((_times(data)[order], data.users))]
    chosen = np.zeros(len(data), dtype=bool)
    chosen[order] = np.arange(len(data)) >= (data.starts[1:] - counts)[data.users]
    return chosen


def _times(data: Interactions) -> Floats:
    if data.times is None or np.isnan(data.times).any():
        raise InputError(
            f"a split by time needs the time of every {data.noun}, and {data.origin.name} lacks "
            f"{'them' if data.times is None else 'some'}. Set columns.time, or split otherwise."
        )
    if not np.ptp(data.times):
        raise InputError(
            f"every {data.noun} in {data.origin.name} has the same time, so none is later than "
            "another. Check columns.time, or split otherwise."
        )
    return data.times
