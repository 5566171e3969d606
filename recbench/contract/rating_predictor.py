"""What predicting ratings adds to ranking a catalog: a scale, a fallback and damping."""

from functools import cached_property
from typing import TypeGuard

import numpy as np

from recbench.contract.biases import NORMALIZATIONS, Biases
from recbench.contract.recommender import Recommender
from recbench.contract.scorers import Scorer, TileScores, Wrapper
from recbench.core.arrays import Floats, Indices, Reals, ratio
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

    @cached_property
    def fallback_biases(self) -> Biases | None:
        if self.settings.fallback == "none":
            return None
        normalization = NORMALIZATIONS[self.settings.fallback]
        return normalization.fold_in(normalization.fit(self.train), self.served_history)


def predicts_ratings(model: Recommender) -> TypeGuard[RatingPredictor]:
    return isinstance(model, RatingPredictor) and not model.ranks_only


class WithFallback(Wrapper):
    """In lists, the sum of `biases` where the inner scorer abstains."""

    def __init__(self, inner: Scorer, biases: Biases) -> None:
        super().__init__(inner)
        self._biases = biases

    def catalog(self, users: Indices) -> TileScores:
        score, items = self.inner.catalog(users), np.arange(len(self._biases.items), dtype=np.int32)

        def filled(rows: slice, columns: slice) -> Reals:
            return self._biases.fill(score(rows, columns), users[rows, None], items[columns])

        return filled


class Damped(Wrapper):
    """In lists, m(u) + (score - m(u)) n / (n + damping), for an item with n ratings."""

    def __init__(self, inner: Scorer, model: RatingPredictor) -> None:
        super().__init__(inner)
        counts = model.train.item_counts
        self._trust: Floats = ratio(counts, counts + model.damping)
        self._user_means = model.served_history.user_means

    def catalog(self, users: Indices) -> TileScores:
        score, means = self.inner.catalog(users), self._user_means[users]

        def damped(rows: slice, columns: slice) -> Reals:
            tile = np.ascontiguousarray(score(rows, columns))
            for scores in tile:
                loops.damp_scores(scores, means[rows], self._trust[columns].astype(tile.dtype))
            return tile

        return damped
