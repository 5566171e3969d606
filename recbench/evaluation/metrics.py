"""The metrics. Each is a ratio of two sums over the test users, and is written as its terms.

Means, intervals and paired tests are all made from those terms, so a new metric is one function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, ratio
from recbench.core.errors import suggestion
from recbench.evaluation.evidence import Evidence

Terms: TypeAlias = tuple[Floats, Floats]
"""Each test user's part of the numerator and of the denominator."""
Formula: TypeAlias = Callable[[Evidence, int], Terms]
Kind: TypeAlias = Literal["error", "coverage", "rated", "catalog"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    kind: Kind
    formula: Formula
    root: bool = False
    """The value is the square root of the ratio."""
    descriptive: bool = False
    """It describes a model, and is no ground for tuning or a paired test."""
    additive: bool = True
    """Users contribute independently, so that it has an interval."""

    @property
    def higher_is_better(self) -> bool:
        return self.kind != "error"

    @property
    def takes_top_n(self) -> bool:
        return self.kind in ("rated", "catalog")

    def terms(self, evidence: Evidence, top_n: int | None) -> Terms:
        if (key := (self.name, top_n)) not in evidence.memo:
            evidence.memo[key] = self.formula(evidence, top_n or 0)
        terms: Terms = evidence.memo[key]
        return terms

    def value(self, terms: Terms) -> float:
        """NaN if there is nothing to average."""
        top, bottom = (float(part.sum()) for part in terms)
        return float((top / bottom) ** (0.5 if self.root else 1)) if bottom else np.nan


METRICS: dict[str, Metric] = {}


def metric(title: str, kind: Kind, **traits: bool) -> Callable[[Formula], Formula]:
    def add(formula: Formula) -> Formula:
        METRICS[formula.__name__] = Metric(formula.__name__, title, kind, formula, **traits)
        return formula

    return add


def known_metric(name: str) -> str:
    """`name` if it is a metric. Otherwise a `ValueError` that helps."""
    if f"rated_{name}" in METRICS and f"catalog_{name}" in METRICS:
        raise ValueError(
            f"'{name}' has two meanings. Say rated_{name}, which ranks a user's test items, "
            f"or catalog_{name}, which ranks all unseen items."
        )
    if name not in METRICS:
        raise ValueError(f"unknown metric '{name}'. {suggestion(name, METRICS)}")
    return name


def _user_mean(top: NDArray[Any], bottom: NDArray[Any]) -> Terms:
    """The mean of top / bottom over the users for whom that is defined."""
    return ratio(top, bottom, 0), (bottom > 0).astype(np.float64)


def _ideal_gain(e: Evidence, n: int) -> Floats:
    hits = np.minimum(e.holdout.n_relevant, n).astype(np.intp)
    return np.append(0.0, np.cumsum(1 / np.log2(np.arange(hits.max()) + 2)))[hits]


@metric("MAE", "error")
def mae(e: Evidence, n: int) -> Terms:
    return e.holdout.per_user(e.errors), e.n_predicted


@metric("RMSE", "error", root=True)
def rmse(e: Evidence, n: int) -> Terms:
    return e.holdout.per_user(e.errors**2), e.n_predicted


@metric("MAE per user", "error")
def user_mae(e: Evidence, n: int) -> Terms:
    return _user_mean(*mae(e, n))


@metric("RMSE per user", "error")
def user_rmse(e: Evidence, n: int) -> Terms:
    squares, counted = _user_mean(*rmse(e, n))
    return np.sqrt(squares), counted


@metric("Test coverage", "coverage", descriptive=True)
def test_coverage(e: Evidence, n: int) -> Terms:
    return e.n_predicted, e.holdout.per_user(np.ones(len(e.scores)))


@metric("Coverage before fallback", "coverage", descriptive=True)
def unaided_coverage(e: Evidence, n: int) -> Terms:
    return e.holdout.per_user(e.unaided), test_coverage(e, n)[1]


@metric("Coverage", "coverage", descriptive=True)
def coverage(e: Evidence, n: int) -> Terms:
    holdout = e.holdout
    return _user_mean(e.covered, holdout.test.n_items - holdout.user_counts[holdout.users])


@metric("Precision on rated items", "rated")
def rated_precision(e: Evidence, n: int) -> Terms:
    return _user_mean(e.holdout.per_user(e.hit_ranks <= n), np.minimum(e.n_predicted, n))


@metric("Recall on rated items", "rated")
def rated_recall(e: Evidence, n: int) -> Terms:
    return _user_mean(e.holdout.per_user(e.hit_ranks <= n), e.holdout.n_relevant)


@metric("F1 on rated items", "rated")
def rated_f1(e: Evidence, n: int) -> Terms:
    relevant = e.holdout.n_relevant
    both = np.where(relevant > 0, np.minimum(e.n_predicted, n) + relevant, 0)
    return _user_mean(2 * e.holdout.per_user(e.hit_ranks <= n), both)


@metric("NDCG on rated items", "rated")
def rated_ndcg(e: Evidence, n: int) -> Terms:
    gains = (e.hit_ranks <= n) / np.log2(e.hit_ranks + 1)
    return _user_mean(e.holdout.per_user(gains), _ideal_gain(e, n))


@metric("Catalog precision", "catalog")
def catalog_precision(e: Evidence, n: int) -> Terms:
    return _user_mean(e.list_hits[:, :n].sum(axis=1), n * (e.holdout.n_relevant > 0))


@metric("Catalog recall", "catalog")
def catalog_recall(e: Evidence, n: int) -> Terms:
    return _user_mean(e.list_hits[:, :n].sum(axis=1), e.holdout.n_relevant)


@metric("Catalog NDCG", "catalog")
def catalog_ndcg(e: Evidence, n: int) -> Terms:
    hits = e.list_hits[:, :n]
    return _user_mean((hits / np.log2(np.arange(hits.shape[1]) + 2)).sum(axis=1), _ideal_gain(e, n))


@metric("Share of catalog listed", "catalog", descriptive=True, additive=False)
def catalog_share(e: Evidence, n: int) -> Terms:
    distinct = np.count_nonzero(np.bincount(e.lists[:, :n][e.listed[:, :n]]))
    return np.array([distinct], dtype=float), np.array([e.holdout.test.n_items], dtype=float)


@metric("Novelty (bits)", "catalog", descriptive=True)
def novelty(e: Evidence, n: int) -> Terms:
    bits = -np.log2((e.holdout.item_counts + 1) / (e.holdout.test.n_users + 1))
    listed = e.listed[:, :n]
    return (bits.take(e.lists[:, :n], mode="clip") * listed).sum(axis=1), 1.0 * listed.sum(axis=1)
