"""Averaging models, which also makes hybrids of collaborative and content-based ones."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, field_validator

from recbench.core.arrays import Floats, Indices, Reals, ratio
from recbench.core.table import Row
from recbench.core.threads import spread
from recbench.datasets.ratings import Ratings
from recbench.models import registry, settings
from recbench.models.base import Model
from recbench.models.factors import FactorModel
from recbench.models.ranking import Scorer, Steps
from recbench.models.settings import NestedModel


class Ensemble(Model):
    """The mean score of the members that do not abstain."""

    name = "ensemble"

    class Settings(settings.Settings):
        members: list[NestedModel] = Field(
            default=[{"model": "biased-mf"}, {"model": "item-knn"}],
            validate_default=True,
            min_length=1,
            max_length=100,
            description="The models to average",
        )
        repeats: int = Field(
            default=1, ge=1, le=100, description="Fits of each member, from different seeds"
        )

        @field_validator("members")
        @classmethod
        def _predict_ratings(cls, members: list[NestedModel]) -> list[NestedModel]:
            for member in members:
                if registry.build(member).ranks_only:
                    raise ValueError(f"this {member['model']} only ranks, so it has no mean.")
            return members

    settings: Settings

    def check(self, data: Ratings) -> None:
        for member in self._unfitted():
            member.check(data)

    def memory(self, data: Ratings) -> int:
        return sum(member.memory(data) for member in self._unfitted())

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**32))
        self.members = spread(
            lambda entry: entry[1].fit(train, seed=seed, split=entry[0]),
            enumerate(self._unfitted()),
        )

    def adopt(self, newcomers: Ratings) -> None:
        self.members = [member.fold_in(newcomers) for member in self.members]

    def estimate(self, users: Indices, items: Indices) -> Floats:
        return _mean([m.filled(m.estimate(users, items), users, items) for m in self.members])

    def estimate_unknown(self, users: Indices, items: Indices) -> Floats:
        return _mean(
            [m.filled(m.estimate_unknown(users, items), users, items) for m in self.members]
        )

    def scorer(self, users: Indices, steps: Steps) -> Scorer:
        scorers = [(member, member.scorer(users, steps)) for member in self.members]
        items = np.arange(self.train.n_items, dtype=np.int32)
        return lambda rows, columns: _mean(
            [m.filled(s(rows, columns), users[rows, None], items[columns]) for m, s in scorers]
        )

    def tile_shape(self, n_users: int, cells: int) -> tuple[int, int]:
        """Factors suit any shape. If the other members disagree, large tiles suit them fairly."""
        choosy = [m for m in self.members if not isinstance(m, FactorModel)] or self.members
        shapes = {member.tile_shape(n_users, cells) for member in choosy}
        return shapes.pop() if len(shapes) == 1 else super().tile_shape(n_users, 16 * cells)

    def parts(self, user: int, item: int) -> list[Row]:
        pair = np.array([[user], [item]], dtype=np.int32)
        scores = [(m.name, float(m.filled(m.estimate(*pair), *pair)[0])) for m in self.members]
        scores = [(name, score) for name, score in scores if not np.isnan(score)]
        return [{"part": n, "contribution": s / len(scores), "score": s} for n, s in scores]

    def _unfitted(self) -> list[Model]:
        return list(map(registry.build, self.settings.members * self.settings.repeats))


def _mean(scores: Sequence[Reals]) -> Floats:
    total, count = np.zeros(scores[0].shape), np.zeros(scores[0].shape, dtype=np.int32)
    for member in scores:
        given = ~np.isnan(member)
        total += np.where(given, member, 0)
        count += given
    return ratio(total, count)
