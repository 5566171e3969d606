"""What predicting ratings adds to ranking a catalog: a scale, and a fallback."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

from recbench.contract.biases import NORMALIZATIONS, Biases
from recbench.contract.recommender import Recommender, fit_property
from recbench.contract.scorers import Wrapper
from recbench.core.arrays import Floats, Indices, Offsets, Reals, indices
from recbench.core.errors import InputError
from recbench.data.pairs import Pairs
from recbench.data.ratings import Ratings


class RatingPredictor(Recommender[Ratings]):
    """A recommender whose scores are ratings, so that they have an error."""

    @property
    def ranks_only(self) -> bool:
        """True if, with these settings, the scores order items without being ratings."""
        return False

    @property
    def needs_ratings(self) -> bool:
        return True

    @property
    def usual_damping(self) -> float:
        """The `support_damping` of the lists that it serves, unless the user sets one."""
        return 20

    @property
    def damping_counts(self) -> Offsets:
        """How many ratings each item's score rests on, for damping."""
        counts: Offsets = self.train.item_counts
        return counts

    @property
    def list_ceiling(self) -> float | None:
        """The highest score that damped lists take at its face value, if there is one."""
        return None

    def estimate_deviation(self, pairs: Pairs) -> Floats:
        """The standard deviation of each pair's rating around its score. An index may be -1."""
        raise InputError(f"{self.name} does not know its uncertainty. Use bayesian-svdpp.")

    @fit_property
    def _trained_biases(self) -> dict[str, Biases]:
        return {}

    @cached_property
    def _fallbacks(self) -> dict[str, Biases]:
        return {}


def predicts_ratings(model: Recommender) -> TypeGuard[RatingPredictor]:
    return isinstance(model, RatingPredictor) and not model.ranks_only


def fallback_of(model: Recommender, if_unset: str) -> Biases | None:
    """The biases whose sum stands in where the model abstains."""
    name = model.settings.fallback or if_unset
    if name == "none" or not predicts_ratings(model):
        return None
    if name not in model._fallbacks:
        model._fallbacks[name] = biases_of(model, name, model.served_history)
    return model._fallbacks[name]


def biases_of(model: RatingPredictor, normalization: str, history: Ratings) -> Biases:
    """The biases of the model's training ratings, with those of the users in `history`."""
    trained, rule = model._trained_biases, NORMALIZATIONS[normalization]
    if normalization not in trained:
        trained[normalization] = rule.fit(model.train)
    return rule.fold_in(trained[normalization], history)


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
