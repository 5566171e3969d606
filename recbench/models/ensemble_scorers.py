"""The two ways to combine models: a mean of their ratings, or a blend of their rankings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recbench.contract.recommender import Recommender
from recbench.contract.scorers import (
    AS_FITTED,
    RowScorer,
    Scorer,
    TileScores,
    TileShape,
    whole_rows,
)
from recbench.contract.scoring import catalog_scorer, score_pairs
from recbench.core.arrays import Floats, Indices, Reals, Singles, ratio
from recbench.data.pairs import Pairs

USERS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class MeanScorer(Scorer):
    """The weighted mean of the members' scores, each after its own fallback."""

    members: Sequence[Recommender]
    weights: Floats

    def pairs(self, pairs: Pairs) -> Floats:
        return self._mean([score_pairs(member, pairs).scores for member in self.members])

    def catalog(self, users: Indices) -> TileScores:
        tiles = [scorer.catalog(users) for scorer in _catalog_scorers(self.members)]
        return lambda rows, columns: self._mean([score(rows, columns) for score in tiles])

    def tile_shape(self, n_users: int, cells: int) -> TileShape | None:
        """If the members disagree, large tiles suit them all fairly."""
        shapes = {scorer.tile_shape(n_users, cells) for scorer in _catalog_scorers(self.members)}
        wanted, n_items = shapes - {None} or shapes, self.members[0].train.n_items
        return wanted.pop() if len(wanted) == 1 else whole_rows(n_items, 16 * cells)

    def terms(self, user: int, item: int) -> Floats:
        """What each member puts into the mean. NaN if it abstains."""
        return np.array([score_pairs(m, Pairs.of(user, item)).scores.item() for m in self.members])

    def _mean(self, scores: Sequence[Reals]) -> Floats:
        total, weights = np.zeros(scores[0].shape), np.zeros(scores[0].shape)
        for member, weight in zip(scores, self.weights, strict=True):
            given = ~np.isnan(member)
            total += weight * np.where(given, member, 0)
            weights += weight * given
        return ratio(total, weights)


class BlendScorer(RowScorer):
    """The weighted mean of scores that are first standardized over each user's catalog."""

    def __init__(self, members: Sequence[Recommender], weights: Floats) -> None:
        super().__init__(self._blend, members[0].train.n_items, USERS_AT_ONCE)
        self._scorers, self._shares = list(_catalog_scorers(members)), weights / weights.sum()

    def terms(self, user: int, item: int) -> Floats:
        """What each member puts into the mean."""
        users = np.array([user], dtype=np.int32)
        return np.array([float(self._standard(each, users)[0, item]) for each in self._scorers])

    def _blend(self, users: Indices) -> Singles:
        total = np.zeros((len(users), self._n_items), dtype=np.float32)
        for scorer, share in zip(self._scorers, self._shares.tolist(), strict=True):
            total += self._standard(scorer, users, share)
        return total

    def _standard(self, scorer: Scorer, users: Indices, deviation: float = 1) -> Reals:
        """Rows with a mean of 0 and this deviation. A gap gets the mean, as does a flat row."""
        rows: Reals = scorer.catalog(users)(slice(0, len(users)), slice(0, self._n_items))[0]
        if (gaps := np.isnan(rows)).any():
            means = ratio(np.nansum(rows, axis=1), (~gaps).sum(axis=1), 0)
            rows = np.where(gaps, means[:, None], rows)
        rows -= rows[:, :1].copy()  # so that a flat row leaves no rounding errors to enlarge
        rows -= rows.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", rows, rows) / self._n_items)
        rows *= ratio(np.array(deviation), spreads, 0).astype(rows.dtype)[:, None]
        return rows


def _catalog_scorers(members: Sequence[Recommender]) -> Iterator[Scorer]:
    """One member's wild score would carry the mean, so ceilings hold unless damping is off."""
    for member in members:
        yield catalog_scorer(member, AS_FITTED, capped=member.settings.support_damping != 0)
