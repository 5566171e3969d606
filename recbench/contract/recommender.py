"""The contract of every model: learn from interactions, and score items for users."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, cast, get_args

import numpy as np

from recbench.contract import settings
from recbench.contract.scorers import AS_FITTED, Checked, PairScorer, RowScorer, Scorer, Steps
from recbench.core.arrays import Floats, Indices, Reals
from recbench.core.errors import FitError, InputError
from recbench.core.progress import report_progress
from recbench.core.table import Row
from recbench.data.interactions import Interactions
from recbench.data.pairs import Pairs

type Side = Literal["user", "item"]
type Column = Literal["values", "times", "user_features", "item_features"]
type By = Literal["similarity", "distance"]


class fit_property[Kept]:  # noqa: N801
    """A `cached_property` that owes nothing to the served users, and so outlasts folding in."""

    def __init__(self, work_out: Callable[[Any], Kept]) -> None:
        self._work_out = work_out

    def __get__(self, model: Recommender, owner: type) -> Kept:
        if model is None:
            return self
        if self not in (kept := model._of_fit):
            kept.setdefault(self, self._work_out(model))
        return cast("Kept", kept[self])


class Nearness(NamedTuple):
    """How near all users are to each other, or all items. Scores are negated distances."""

    measure: By
    scorer: Scorer
    floor: float = -np.inf
    """A score no higher says that two have nothing to do with each other."""


class Closeness(NamedTuple):
    """How near all users, or all items, are to one of them. NaN is undefined."""

    measure: By
    values: Floats


class Recommender[Data: Interactions = Any]:
    """A way to rank a catalog. Users and items are indices from 0, and keywords are settings.

    A model writes `learn` or `iterate`, and one of `estimate`, `score_items` and `make_scorer`.
    Each of those three follows by default from the next, and the first that is replaced gives
    all of the model's scores. So a subclass may replace one and call `super()` in it.
    """

    name: ClassVar[str] = "model"
    Settings: ClassVar[type[settings.Settings]] = settings.Settings
    settings: settings.Settings
    train: Data
    served_history: Data
    """The interactions of the users whom it serves: `train`, or those that were folded in."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not issubclass(cls.Settings, settings.Settings):
            raise TypeError("a model's Settings should be `class Settings(recbench.Settings)`.")
        if {"estimate_steps", "scorer"} & vars(cls).keys() and cls.estimate is Recommender.estimate:
            raise TypeError("`estimate_steps` and `scorer` are now `make_scorer`.")

    def __init__(self, **values: Any) -> None:
        self.settings = self.Settings.parse(values)

    def __repr__(self) -> str:
        changed = self.settings.model_dump(exclude_defaults=True)
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"

    @property
    def description(self) -> dict[str, Any]:
        """The model as a config gives it, with every setting."""
        return {"model": own_name(type(self)), **self.settings.model_dump(mode="json")}

    # Learning.

    def learn(self, train: Data, rng: np.random.Generator) -> None:
        """Fit, and keep the result in attributes. Those without a leading _ are saved."""
        most = getattr(self.settings, "epochs", None)
        for epoch, _ in enumerate(self.iterate(train, rng), start=1):
            if most:
                report_progress(epoch / most)

    def iterate(self, train: Data, rng: np.random.Generator) -> Iterator[None]:
        """`learn` as a generator, which yields after each epoch, when the model can score."""
        raise FitError(f"{self.name} needs a method `learn(self, train, rng)`.")

    # Scoring.

    def estimate(self, users: Indices, items: Indices, times: Floats | None = None) -> Reals:
        """An unclipped score for each pair, or NaN to abstain. A model may leave `times` out.

        They are None for lists and where none are given, and NaN where only some are.
        """
        scores: Reals = _catalog_scorer(self, AS_FITTED).pairs(Pairs.of(users, items, times))[0]
        return scores

    def score_items(self, users: Indices) -> Reals:
        """The scores of all items for some users: users x items."""
        score = self.make_scorer(AS_FITTED).catalog(users)
        scores: Reals = score(slice(0, len(users)), slice(0, self.train.n_items))[0]
        return scores

    def make_scorer(self, steps: Steps) -> Scorer:
        """A scorer for each of `steps`, which may be fast at both pairs and catalogs."""
        raise FitError(f"{self.name} needs a method `estimate(self, users, items)`.")

    # Optional.

    @property
    def nests(self) -> str | None:
        """The setting whose smaller values (steps) come free with a fit at a larger one."""
        return None

    @property
    def search_space(self) -> Mapping[str, Any] | None:
        """What `tune: auto` tries, written as `tune` is in a config."""
        return None

    @property
    def suited_settings(self) -> Mapping[str, float]:
        """The values that settings take for `self.train` if they are unset."""
        return {}

    def _setting(self, name: str) -> Any:
        """The user's value, even if that is 0, or else the one that suits the data."""
        given = getattr(self.settings, name)
        return self.suited_settings[name] if given is None else given

    @property
    def needs(self) -> frozenset[Column]:
        """What it reads of its data after the fit, besides the pairs. A file holds no more."""
        return frozenset(get_args(Column.__value__))

    @property
    def needs_ratings(self) -> bool:
        """Whether it can learn from `Ratings` alone, and not from clicks."""
        return False

    @property
    def scores_by_time(self) -> bool:
        """Whether the scorer that it makes reads the times of pairs."""
        return False

    @property
    def serves_unrated_items(self) -> bool:
        """Whether `learn` adds the items that only have features to its catalog."""
        return False

    def check(self, data: Data) -> None:
        """Raise `InputError` if the model cannot be fitted to such data."""

    def memory(self, data: Data) -> int:
        """About the most bytes that fitting and scoring need beside the data."""
        return 48 * len(data)

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        """`estimate` for pairs in which an index is -1, for an id that the model has never seen."""
        return np.full(len(users), np.nan)

    def adopt(self, newcomers: Data) -> None:
        """Fold in: replace what was learned of the users with what these users' history says."""
        raise InputError(f"{self.name} cannot fold in new users. Train it with their ratings.")

    def forget_users(self) -> None:
        """Drop whatever tells of a training user, beside `train` and what `adopt` replaces."""
        raise InputError(
            f"{self.name} cannot do without its users' data. Use a factor model or a list model."
        )

    def will_rank(self) -> None:
        """Both lists and pairs will be asked for, so work that serves both is worth keeping."""

    def nearness(self, side: Side, by: By) -> Nearness:
        """`closeness` for many users, or items, at once. A model writes either."""
        if by == "distance":
            raise InputError(f"{self.name} has no distances between {side}s. Use a factor model.")
        raise InputError(f"{self.name} has no similar {side}s. Use a k-NN or factor model.")

    def closeness(self, side: Side, index: int) -> Closeness:
        """How near all users, or all items, are to one of them."""
        measure, scorer, floor = self.nearness(side, "similarity")
        count = self.served_history.n_users if side == "user" else self.train.n_items
        scores = scorer.catalog(np.array([index], np.int32))(slice(0, 1), slice(0, count))[0, 0]
        values = np.where(scores > floor, scores, np.nan).astype(np.float64)
        return Closeness(measure, -values if measure == "distance" else values)

    def score_vectors(self, side: Side) -> Reals:
        """A row for each user or item, such that the product of two rows is their pair's score."""
        raise InputError(f"{self.name} has no embeddings. Use ials, bpr or a factor model.")

    def parts(self, user: int, item: int) -> list[Row]:
        """Rows of `part` and `contribution`, which add up to the score, and any details."""
        score = own_scorer(self, AS_FITTED).pairs(Pairs.of(user, item)).item()
        return [{"part": self.name, "contribution": score}]

    @cached_property
    def _of_fit(self) -> dict[object, Any]:
        return {}


def own_name(model: type[Recommender]) -> str:
    """A subclass that sets no `name` goes by its class's, so as not to pass for its parent."""
    return str(vars(model).get("name", model.__name__))


def replaces(model: Recommender, method: str) -> bool:
    """Whether the model has a method of its own in place of the default."""
    return getattr(type(model), method) is not getattr(Recommender, method)


def own_scorer(model: Recommender, steps: Steps) -> Scorer:
    """The source of all the model's scores, from whichever scoring method it wrote."""
    if replaces(model, "estimate"):
        if _estimate_takes_times(model):
            return PairScorer(lambda p: model.estimate(p.users, p.items, times=p.times))
        return PairScorer(lambda pairs: model.estimate(pairs.users, pairs.items))
    return _catalog_scorer(model, steps)


def own_nearness(model: Recommender, side: Side, by: By) -> Nearness:
    """From whichever of `closeness` and `nearness` the model wrote."""
    if by == "distance" or not replaces(model, "closeness"):
        return model.nearness(side, by)
    measure, values = model.closeness(side, 0)

    def rows(asked: Indices) -> Floats:
        found = np.array([model.closeness(side, index)[1] for index in asked.tolist()], float)
        return -found if measure == "distance" else found

    return Nearness(measure, RowScorer.of(rows, len(values)))


def reads_times(model: Recommender) -> bool:
    """Whether the times of the pairs that it is asked about may matter."""
    if replaces(model, "estimate"):
        return _estimate_takes_times(model)
    return model.scores_by_time and not replaces(model, "score_items")


def nesting_setting(model: Recommender) -> str | None:
    """`nests`, unless a subclass has replaced a method that the steps rely on."""
    if model.nests != "epochs":
        return (
            None if replaces(model, "estimate") or replaces(model, "score_items") else model.nests
        )
    training = {"nests", "fit", "learn", "iterate"}
    nearest = next(own for kind in type(model).__mro__ if (own := training & vars(kind).keys()))
    return model.nests if "nests" in nearest and not replaces(model, "learn") else None


def _estimate_takes_times(model: Recommender) -> bool:
    # A plugin's annotations may name what it imports for type checkers alone.
    return "times" in inspect.signature(model.estimate, annotation_format=Format.STRING).parameters


def _catalog_scorer(model: Recommender, steps: Steps) -> Scorer:
    if replaces(model, "score_items"):
        return RowScorer.of(model.score_items, model.train.n_items)
    return Checked(model.make_scorer(steps), len(steps))
