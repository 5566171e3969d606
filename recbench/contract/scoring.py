"""The one path from a model's own scores to its predictions and lists.

Serving, experiments and ensembles all ask here, and so cannot disagree. Where a function takes
a `fallback` or a `damping`, that applies only if the model's own setting is unset.
"""

from typing import NamedTuple

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.damping import Damped
from recbench.contract.rating_predictor import Capped, WithFallback, fallback_of, predicts_ratings
from recbench.contract.recommender import Recommender, own_scorer
from recbench.contract.scorers import AS_FITTED, Scorer, Steps
from recbench.contract.top_n import TopN, best_unseen, pattern
from recbench.core.arrays import Indices, Mask, Reals
from recbench.core.threads import serial_blas
from recbench.data.ids import UNKNOWN
from recbench.data.interactions import Interactions
from recbench.data.pairs import Pairs


class PairScores(NamedTuple):
    """Both arrays are steps x pairs."""

    scores: Reals
    """Unclipped. NaN where neither the model nor its fallback has an answer."""
    unaided: Mask
    """Where the model answered without its fallback."""


class Candidates(NamedTuple):
    """Which items may be in a list."""

    allowed: Mask | None = None
    include_seen: bool = False
    min_score: float | None = None
    """Damping reorders items, so it must skip those below this. Other lists just end early."""

    def hidden(self, history: Interactions) -> SparseMatrix:
        starts = np.zeros_like(history.starts) if self.include_seen else history.starts
        return pattern(starts, history.items[: starts[-1]], history.n_items)


UNSEEN = Candidates()


def score_pairs(
    model: Recommender, pairs: Pairs, steps: Steps = AS_FITTED, *, fallback: str = "none"
) -> PairScores:
    """The scores of pairs, whose indices may be `UNKNOWN`."""
    known = (pairs.users != UNKNOWN) & (pairs.items != UNKNOWN)
    scores = np.empty((len(steps), len(pairs)))
    with serial_blas:
        if not known.all():
            scores[:, ~known] = model.estimate_unknown(pairs.users[~known], pairs.items[~known])
            if known.any():
                scores[:, known] = own_scorer(model, steps).pairs(pairs.take(known))
        elif len(pairs):
            scores = own_scorer(model, steps).pairs(pairs).astype(np.float64, copy=False)
    unaided = ~np.isnan(scores)
    if not unaided.all() and (biases := fallback_of(model, fallback)):
        return PairScores(biases.fill(scores, pairs.users, pairs.items), unaided)
    return PairScores(scores, unaided)


def clipped(model: Recommender, scores: Reals) -> Reals:
    """Scores as users see them: within the scale, if they are ratings."""
    return scores.clip(*model.train.scale) if predicts_ratings(model) else scores


def catalog_scorer(
    model: Recommender, steps: Steps, *, capped: bool, fallback: str = "none"
) -> Scorer:
    """The model's scores of whole catalogs, with the fallback's where it abstains."""
    scorer = own_scorer(model, steps)
    if capped and predicts_ratings(model) and model.list_ceiling is not None:
        scorer = Capped(scorer, model.list_ceiling)
    return WithFallback(scorer, biases) if (biases := fallback_of(model, fallback)) else scorer


def top_lists(
    model: Recommender,
    users: Indices,
    n: int,
    steps: Steps = AS_FITTED,
    *,
    fallback: str = "none",
    damping: float = 0,
    among: Candidates = UNSEEN,
) -> TopN:
    """Each of these users' best `n` items."""
    if model.settings.support_damping is not None:
        damping = model.settings.support_damping
    with serial_blas:
        scorer = catalog_scorer(model, steps, capped=damping > 0, fallback=fallback)
        if damping and predicts_ratings(model):
            support, lowest = model.damping_counts, among.min_score
            scorer = Damped(scorer, len(steps), model.train, support, damping, lowest)
        seen = among.hidden(model.served_history)
        return best_unseen(scorer, len(steps), seen, users, n, _tie_ranks(model), among.allowed)


def _tie_ranks(model: Recommender) -> Indices:
    """Popularity has no say in the lists of a model of ratings, which does not learn it."""
    if predicts_ratings(model):
        return np.arange(model.train.n_items, dtype=np.int32)
    ranks: Indices = model.train.popularity_ranks
    return ranks
