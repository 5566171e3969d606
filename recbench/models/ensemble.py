"""Averaging models, which also makes hybrids of collaborative and content-based ones."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from recbench.contract import settings
from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import (
    By,
    Column,
    Nearness,
    Side,
    own_name,
    own_nearness,
    reads_times,
)
from recbench.contract.scorers import AS_FITTED, Steps
from recbench.contract.training import folded_in, without_users
from recbench.core.arrays import Floats, Indices, ratio
from recbench.core.errors import SettingError
from recbench.core.memory import require_memory
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.ids import UNKNOWN
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.models import registry
from recbench.models.base import Model
from recbench.models.ensemble_scorers import BlendScorer, MeanScorer
from recbench.models.settings import NestedModel
from recbench.serving.served import Served

MAX_FITS = 10_000


class Ensemble(Model):
    """The mean of several models' ratings, or a blend of their lists.

    Members that abstain are left out of the mean. If any member only ranks, each one's scores are
    first standardized over each user's catalog, and the ensemble only ranks too.
    """

    name = "ensemble"

    class Settings(settings.Settings):
        members: list[NestedModel] = Field(
            default=[{"model": "biased-mf"}, {"model": "item-knn"}],
            validate_default=True,
            min_length=1,
            max_length=100,
            description="The models to average",
        )
        weights: list[PositiveFloat] = Field(
            default=[], description="A weight for each member; without any, they are equal"
        )
        repeats: int = Field(
            default=1, ge=1, le=100, description="Fits of each member, from different seeds"
        )

        @model_validator(mode="after")
        def _few_fits(self) -> Self:
            if (count := _fits({"members": self.members, "repeats": self.repeats})) > MAX_FITS:
                raise ValueError(f"this makes {count:,} fits, and the limit is {MAX_FITS:,}.")
            return self

        @model_validator(mode="after")
        def _a_weight_each(self) -> Self:
            if len(self.weights) not in (0, len(self.members)):
                raise SettingError(("weights",), f"give {len(self.members)}, one for each member.")
            return self

    settings: Settings

    def __repr__(self) -> str:
        others = self.settings.model_dump(exclude_defaults=True, exclude={"members"})
        settings = {"members": self._described, **others}
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in settings.items())})"

    @property
    def search_space(self) -> Mapping[str, Any]:
        """Each member's own, but for steps, which a member cannot share; and the weights."""
        count = len(self._described)
        leaning = [[1 + (n == heavy) for n in range(count)] for heavy in range(count)]
        return {
            f"members.{place}.{name}": choices
            for place, member in enumerate(self._described)
            for name, choices in (member.search_space or {}).items()
            if name != member.nests
        } | ({"weights": [[], *leaning]} if count > 1 else {})

    @property
    def ranks_only(self) -> bool:
        return not all(map(predicts_ratings, self._described))

    @property
    def needs_ratings(self) -> bool:
        return any(member.needs_ratings for member in self._described)

    @property
    def needs(self) -> frozenset[Column]:
        return frozenset().union(*(member.needs for member in self.members))

    @property
    def scores_by_time(self) -> bool:
        return any(map(reads_times, self.members))

    def check(self, data: Ratings) -> None:
        for member in self._described:
            member.check(data)
        require_memory(self.memory(data), "this ensemble", "Use fewer or smaller members.")

    def memory(self, data: Ratings) -> int:
        return self.settings.repeats * sum(member.memory(data) for member in self._described)

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**32))
        unfitted = map(registry.build, self.settings.members * self.settings.repeats)
        self.members = parallel_map(
            lambda entry: entry[1].fit(train, seed=seed, split=entry[0]),
            enumerate(unfitted),
        )

    def adopt(self, newcomers: Ratings) -> None:
        self.members = [folded_in(member, newcomers) for member in self.members]

    def make_scorer(self, steps: Steps) -> MeanScorer | BlendScorer:
        return (BlendScorer if self.ranks_only else MeanScorer)(self.members, self._weights)

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        if self.ranks_only:
            return np.where(items == UNKNOWN, np.nan, 0)
        scores: Floats = MeanScorer(self.members, self._weights).pairs(Pairs(users, items))[0]
        return scores

    def forget_users(self) -> None:
        self.members = list(map(without_users, self.members))

    def will_rank(self) -> None:
        for member in self.members:
            member.will_rank()

    def nearness(self, side: Side, by: By) -> Nearness:
        """That of the member with the most weight, as their measures cannot be averaged."""
        return own_nearness(self.members[self._weights.argmax()], side, by)

    def parts(self, user: int, item: int) -> list[Row]:
        terms = self.make_scorer(AS_FITTED).terms(user, item)
        shares = ratio(self._weights, self._weights[~np.isnan(terms)].sum())
        return [
            {"part": own_name(type(member)), "contribution": share * term, "score": term}
            for member, share, term in zip(self.members, shares, terms, strict=True)
            if not np.isnan(term)
        ]

    @property
    def _weights(self) -> Floats:
        once = self.settings.weights or [1.0] * len(self.settings.members)
        return np.array(once * self.settings.repeats)

    @cached_property
    def _described(self) -> list[Served]:
        """The members, unfitted and once each."""
        return list(map(registry.build, self.settings.members))


def _fits(description: Mapping[str, Any]) -> int:
    """How many fits a model takes, with those of any ensembles within it."""
    if not {"members", "repeats"} <= description.keys():
        return 1
    return int(description["repeats"] * sum(map(_fits, description["members"])))
