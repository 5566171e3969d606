"""What a metric is: a ratio of two sums over the test users, written as its terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, ratio
from recbench.core.phrases import suggestion
from recbench.evaluation.answers import Answers

Terms: TypeAlias = tuple[Floats, Floats]
"""Each test user's part of the numerator and of the denominator."""
Formula: TypeAlias = Callable[[Any, int], Terms]
"""From `Predictions` or `Lists`, and a list length. Its docstring explains it in reports."""
Kind: TypeAlias = Literal["error", "coverage", "rated", "catalog"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    kind: Kind
    formula: Formula
    needs_lists: bool
    """The formula reads `Lists`, and not `Predictions`."""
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

    @property
    def meaning(self) -> str:
        return " ".join((self.formula.__doc__ or "").split())

    @property
    def gist(self) -> str:
        """The first sentence of its meaning."""
        return self.meaning.partition(". ")[0].removesuffix(".") + "."

    def terms(self, answers: Answers, top_n: int | None) -> Terms:
        given = answers.lists if self.needs_lists else answers.predictions
        assert given is not None
        if (key := (self.name, top_n)) not in given.memo:
            given.memo[key] = self.formula(given, top_n or 0)
        terms: Terms = given.memo[key]
        return terms

    def loss(self, value: float) -> float:
        """What to minimize for the best value. Having none is worst."""
        return np.inf if np.isnan(value) else -value if self.higher_is_better else value

    def value(self, terms: Terms) -> float:
        """NaN if there is nothing to average."""
        top, bottom = (float(part.sum()) for part in terms)
        return float((top / bottom) ** (0.5 if self.root else 1)) if bottom else np.nan


METRICS: dict[str, Metric] = {}


def metric(title: str, kind: Kind, **traits: bool) -> Callable[[Formula], Formula]:
    """Makes a metric of a function, whose name it takes."""
    traits.setdefault("needs_lists", kind == "catalog")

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


def user_mean(top: NDArray[Any], bottom: NDArray[Any]) -> Terms:
    """The mean of top / bottom over the users for whom that is defined."""
    return ratio(top, bottom, 0), (bottom > 0).astype(np.float64)
