"""Averaging models, which also makes hybrids of collaborative and content-based ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from recbench.contract import settings
from recbench.contract.rating_predictor import predicts_ratings
from recbench.contract.recommender import Column, Recommender, own_name
from recbench.contract.scorers import AS_FITTED, Scorer, Steps, TileScores, TileShape, whole_rows
from recbench.contract.scoring import catalog_scorer, score_pairs
from recbench.contract.training import folded_in
from recbench.core.arrays import Floats, Indices, Reals, ratio
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings
from recbench.models import registry
from recbench.models.base import Model
from recbench.models.settings import nested_model
from recbench.serving.served import Served

MAX_FITS = 10_000


def _described_member(written: Any) -> Any:
    if isinstance(model := nested_model(written), Recommender) and not predicts_ratings(model):
        raise ValueError(f"this {model.name} only ranks, so it has no mean.")
    return getattr(model, "description", model)


Member = Annotated[dict[str, Any], BeforeValidator(_described_member)]


class Ensemble(Model):
    """The mean score of the members that do not abstain."""

    name = "ensemble"

    class Settings(settings.Settings):
        members: list[Member] = Field(
            default=[{"model": "biased-mf"}, {"model": "item-knn"}],
            validate_default=True,
            min_length=1,
            max_length=100,
            description="The models to average",
        )
        repeats: int = Field(
            default=1, ge=1, le=100, description="Fits of each member, from different seeds"
        )

        @model_validator(mode="after")
        def _few_fits(self) -> Self:
            if (count := _fits({"members": self.members, "repeats": self.repeats})) > MAX_FITS:
                raise ValueError(f"this makes {count:,} fits, and the limit is {MAX_FITS:,}.")
            return self

    settings: Settings

    @property
    def needs(self) -> frozenset[Column]:
        return frozenset().union(*(member.needs for member in self.members))

    def check(self, data: Ratings) -> None:
        for member in self._unfitted():
            member.check(data)

    def memory(self, data: Ratings) -> int:
        return sum(member.memory(data) for member in self._unfitted())

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**32))
        self.members = parallel_map(
            lambda entry: entry[1].fit(train, seed=seed, split=entry[0]),
            enumerate(self._unfitted()),
        )

    def adopt(self, newcomers: Ratings) -> None:
        self.members = [folded_in(member, newcomers) for member in self.members]

    def make_scorer(self, steps: Steps) -> Scorer:
        return MeanScorer(self.members, self.train.n_items)

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return _mean([score_pairs(m, Pairs(users, items)).scores[0] for m in self.members])

    def parts(self, user: int, item: int) -> list[Row]:
        pair = Pairs.of(user, item)
        scores = [(own_name(type(m)), score_pairs(m, pair).scores.item()) for m in self.members]
        scores = [(name, score) for name, score in scores if not np.isnan(score)]
        return [{"part": n, "contribution": s / len(scores), "score": s} for n, s in scores]

    def _unfitted(self) -> list[Served]:
        return list(map(registry.build, self.settings.members * self.settings.repeats))


class MeanScorer(Scorer):
    """The mean of the members' scores, each after its own fallback."""

    def __init__(self, members: Sequence[Recommender], n_items: int) -> None:
        self._members, self._n_items = members, n_items

    def pairs(self, pairs: Pairs) -> Floats:
        return _mean([score_pairs(member, pairs).scores for member in self._members])

    def catalog(self, users: Indices) -> TileScores:
        tiles = [scorer.catalog(users) for scorer in self._catalog_scorers()]
        return lambda rows, columns: _mean([score(rows, columns) for score in tiles])

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        """If the members disagree, large tiles suit them all fairly."""
        shapes = {scorer.tile_shape(n_users, cells) for scorer in self._catalog_scorers()}
        wanted = shapes - {None} or shapes
        return wanted.pop() if len(wanted) == 1 else whole_rows(self._n_items, 16 * cells)

    def _catalog_scorers(self) -> Iterator[Scorer]:
        """One member's wild score would carry the mean, so ceilings hold unless damping is off."""
        for member in self._members:
            yield catalog_scorer(member, AS_FITTED, capped=member.settings.support_damping != 0)


def _mean(scores: Sequence[Reals]) -> Floats:
    total, count = np.zeros(scores[0].shape), np.zeros(scores[0].shape, dtype=np.int32)
    for member in scores:
        given = ~np.isnan(member)
        total += np.where(given, member, 0)
        count += given
    return ratio(total, count)


def _fits(description: Mapping[str, Any]) -> int:
    """How many fits a model takes, with those of any ensembles within it."""
    if not {"members", "repeats"} <= description.keys():
        return 1
    return int(description["repeats"] * sum(map(_fits, description["members"])))
