"""What predicting ratings adds to ranking a catalog: a scale, a fallback and damping."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

from recbench.contract.biases import NORMALIZATIONS, Biases
from recbench.contract.recommender import Recommender
from recbench.contract.scorers import Wrapper
from recbench.core.arrays import Floats, Indices, Reals, indices
from recbench.data.ratings import Ratings
from recbench.kernels import loops


class RatingPredictor(Recommender[Ratings]):
    """A recommender whose scores are ratings, so that they have an error."""

    @property
    def ranks_only(self) -> bool:
        """True if, with these settings, the scores order items without being ratings."""
        return False

    @property
    def damping(self) -> float:
        """The `support_damping` that lists use."""
        return self.settings.support_damping

    @property
    def list_ceiling(self) -> float | None:
        """The highest score that lists take at its face value, if there is one."""
        return None

    @cached_property
    def _fallback(self) -> Biases | None:
        if self.settings.fallback == "none":
            return None
        normalization = NORMALIZATIONS[self.settings.fallback]
        return normalization.fold_in(normalization.fit(self.train), self.served_history)


def predicts_ratings(model: Recommender) -> TypeGuard[RatingPredictor]:
    return isinstance(model, RatingPredictor) and not model.ranks_only


def fallback_of(model: Recommender) -> Biases | None:
    """The biases whose sum stands in where the model abstains."""
    return model._fallback if predicts_ratings(model) else None


@dataclass(frozen=True, eq=False)
class WithFallback(Wrapper):
    biases: Biases

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        return self.biases.fill(tile, users[:, None], indices(items))


@dataclass(frozen=True, eq=False)
class Capped(Wrapper):
    ceiling: float

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        return tile.clip(max=self.ceiling)


@dataclass(frozen=True, eq=False)
class Damped(Wrapper):
    """Each score becomes m(u) + (score - m(u)) x trust in the item, for a user of mean m(u)."""

    user_means: Floats
    trust: Floats

    def adjust(self, tile: Reals, users: Indices, items: slice) -> Reals:
        for scores in tile:
            loops.damp_scores(scores, self.user_means[users], self.trust[items].astype(tile.dtype))
        return tile
