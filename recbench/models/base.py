"""The one model interface.

A model writes `learn` and `estimate`, on indices. It inherits the methods that users call, on
ids. The methods between the two have defaults, which a model replaces to be faster or do more.
"""

import copy
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from recbench.core.arrays import Floats, Indices, Reals
from recbench.core.errors import FitError, InputError
from recbench.core.table import Row, Table
from recbench.core.threads import serial_blas
from recbench.datasets.ids import UNKNOWN
from recbench.datasets.ratings import Ratings
from recbench.models import listings, registry, settings, storage
from recbench.models.biases import NORMALIZATIONS, Biases
from recbench.models.ranking import Scorer, Steps


class Model:
    """A way to predict ratings. Keyword arguments are its settings."""

    name: ClassVar[str]
    Settings: ClassVar[type[settings.Settings]] = settings.Settings
    settings: settings.Settings
    train: Ratings
    profiles: Ratings
    """The ratings of the users it serves: `train`, or those that were folded in."""

    def __init_subclass__(cls) -> None:
        if not issubclass(cls.Settings, settings.Settings):
            raise TypeError("a model's Settings should be `class Settings(recbench.Settings)`.")
        if "name" in vars(cls) and not cls.__module__.startswith("recbench.models."):
            registry.register(cls)

    def __init__(self, **values: Any) -> None:
        self.settings = self.Settings.parse(values)

    def __repr__(self) -> str:
        changed = self.settings.model_dump(exclude_defaults=True)
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"

    @property
    def description(self) -> dict[str, Any]:
        """The model as a config gives it, with every setting."""
        return {"model": self.name, **self.settings.model_dump(mode="json")}

    # What every model writes.

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        """Fit, and keep the result in attributes. Those without a leading _ are saved."""
        raise FitError(f"{self.name} needs a method `learn(self, train, rng)`.")

    def estimate(self, users: Indices, items: Indices) -> Reals:
        """An unclipped score for each pair, or NaN to abstain."""
        raise FitError(f"{self.name} needs a method `estimate(self, users, items)`.")

    # What a model may replace.

    @property
    def ranks_only(self) -> bool:
        """Whether the scores order items without being ratings."""
        return False

    @property
    def damping(self) -> float:
        """The `support_damping` that lists use, which makes sense for predicted ratings only."""
        return 0 if self.ranks_only else self.settings.support_damping

    @property
    def nests(self) -> str | None:
        """The setting whose smaller values (steps) come free with a fit at a larger one."""
        return None

    def check(self, data: Ratings) -> None:
        """Raise `InputError` if the model cannot be fitted to such data."""

    def memory(self, data: Ratings) -> int:
        """About the most bytes that fitting and predicting need beside the data."""
        return 48 * len(data)

    def estimate_steps(self, users: Indices, items: Indices, steps: Steps) -> Reals:
        """`estimate` at each step: steps x pairs."""
        given = self.estimate(users, items)
        scores = np.asarray(given, dtype=np.float64)
        if scores.shape != users.shape:
            what = "None" if given is None else f"the shape {scores.shape}"
            raise FitError(f"{self.name}: `estimate` got {len(users):,} pairs, and gave {what}.")
        return scores[None]

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        """`estimate` for pairs in which an index is -1."""
        return np.full(len(users), np.nan)

    def scorer(self, users: Indices, steps: Steps) -> Scorer:
        """A function that scores a tile of `users` x all items, at each step."""

        def score(rows: slice, columns: slice) -> Reals:
            items = np.arange(columns.start, columns.stop, dtype=np.int32)
            pairs = np.repeat(users[rows], len(items)), np.tile(items, len(users[rows]))
            return self.estimate_steps(*pairs, steps).reshape(len(steps), -1, len(items))

        return score

    def tile_shape(self, n_users: int, cells: int) -> tuple[int, int]:
        """How many of `n_users`, and of the items, `scorer` likes in a tile of about `cells`."""
        return max(1, cells // self.train.n_items), self.train.n_items

    def adopt(self, newcomers: Ratings) -> None:
        """Replace what was learned of the users with what these users' ratings say."""
        raise InputError(f"{self.name} cannot fold in new users. Train it with their ratings.")

    def closeness(self, side: str, index: int) -> tuple[str, Floats]:
        """The `similarity` or `distance` of all of a side (`user`, `item`) to one of them."""
        raise InputError(f"{self.name} has no similar {side}s. Use a k-NN or factor model.")

    def parts(self, user: int, item: int) -> list[Row]:
        """Rows of `part` and `contribution`, which add up to the estimate, and any details."""
        pair = np.array([[user], [item]], dtype=np.int32)
        return [{"part": self.name, "contribution": float(self.estimate(*pair)[0])}]

    def history(self) -> list[Row]:
        """For a fit that grows a step at a time, a row per step, with its `seconds`."""
        return []

    # What users call.

    def fit(self, ratings: Ratings, *, seed: int = 0, split: int = 0) -> Self:
        """Learn from `ratings`. `seed` and `split` pick the stream of random numbers."""
        if not isinstance(ratings, Ratings):
            raise InputError("fit takes Ratings: see recbench.load and Ratings.from_frame.")
        if not len(ratings):
            raise FitError("there are no training ratings. Hold fewer out for testing.")
        self.check(ratings)
        self._forget()
        self.train = self.profiles = ratings
        own = self.settings.seed
        stream = [seed if own is None else own, zlib.crc32(self.name.encode()), split]
        try:
            with serial_blas:
                self.learn(ratings, np.random.default_rng(stream))
        except BaseException:
            del self.train  # half of two fits is no model
            raise
        return self

    def predict(self, users: ArrayLike, items: ArrayLike) -> Floats:
        """The rating of each pair of ids, within the scale. NaN where the model abstains."""
        found = self._fitted.profiles.user_ids.find(users), self.train.item_ids.find(items)
        if len(found[0]) != len(found[1]) and 1 not in map(len, found):
            raise InputError(f"{len(found[0])} users and {len(found[1])} items do not pair up.")
        user, item = (np.ascontiguousarray(side) for side in np.broadcast_arrays(*found))
        known = (user != UNKNOWN) & (item != UNKNOWN)
        for side, ids, indices in zip(("user", "item"), (users, items), found, strict=True):
            listings.warn_of_unknown(side, ids, indices)
        scores = np.empty(len(user))
        scores[~known] = self.estimate_unknown(user[~known], item[~known])
        if known.any():
            with serial_blas:
                scores[known] = self.estimate(user[known], item[known])
        scores[:] = self.filled(scores, user, item)
        return scores if self.ranks_only else scores.clip(*self.train.scale)

    def recommend(
        self, users: ArrayLike | None = None, n: int = 10, min_score: float | None = None
    ) -> Table:
        """The best `n` unseen items for each of `users` (default: all)."""
        return Table.joined(list(self.recommend_in_batches(users, n, min_score)))

    def recommend_in_batches(
        self, users: ArrayLike | None = None, n: int = 10, min_score: float | None = None
    ) -> Iterator[Table]:
        """`recommend`, some thousands of users at a time."""
        return listings.recommendations(self._fitted, users, n, min_score)

    def fold_in(self, ratings: Ratings) -> Self:
        """A model that serves the users in `ratings` instead, with no refit."""
        folded = copy.copy(self._fitted)
        folded._forget()
        if ratings.item_ids is not self.train.item_ids:
            from recbench.datasets.loading import as_newcomers

            ratings = as_newcomers(ratings, self.train)
        folded.profiles = ratings
        with serial_blas:
            folded.adopt(folded.profiles)
        return folded

    def similar_items(self, item: object, n: int = 10) -> Table:
        return listings.nearest(self._fitted, "item", item, n)

    def similar_users(self, user: object, n: int = 10) -> Table:
        return listings.nearest(self._fitted, "user", user, n)

    def explain(self, user: object, item: object) -> Table:
        """The parts that add up to one prediction."""
        return listings.explanation(self._fitted, user, item)

    def save(self, path: str | Path) -> None:
        """Write the model, with its training ratings, for `recbench.load_model`."""
        storage.save(self._fitted, Path(path))

    # Shared machinery.

    def filled(self, scores: Reals, users: Indices, items: Indices) -> Reals:
        """`scores` with the fallback's predictions where the model abstained."""
        if self._fallback is None or not (gaps := np.isnan(scores)).any():
            return scores
        return np.where(gaps, self._fallback.at(users, items), scores)

    def diverged(self, advice: str) -> FitError:
        return FitError(f"{self.name} diverged: its values grew without bound. {advice}")

    @cached_property
    def _fallback(self) -> Biases | None:
        if self.settings.fallback == "none" or self.ranks_only:
            return None
        normalization = NORMALIZATIONS[self.settings.fallback]
        return normalization.fold_in(normalization.fit(self.train), self.profiles)

    @property
    def _fitted(self) -> Self:
        if not hasattr(self, "train"):
            raise InputError(f"this {self.name} model has not been fitted. Call `fit` first.")
        return self

    def _forget(self) -> None:
        """Drop whatever was worked out on demand from an earlier state."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
