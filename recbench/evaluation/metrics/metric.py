"""What a metric is: a ratio of two sums over the test users, written as its terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, ratio
from recbench.core.errors import InputError
from recbench.core.phrases import suggestion
from recbench.core.plugged import Names
from recbench.evaluation.answers import Answers, Lists, Predictions

type Terms = tuple[Floats, Floats]
"""Each test user's part of the numerator and of the denominator."""
type Formula = Callable[[Any, int], Terms | Floats]
"""From `Predictions` or `Lists`, and a list length. Its docstring explains it in reports."""
type Kind = Literal["error", "coverage", "rated", "catalog"]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    kind: Kind
    formula: Formula | None
    """None for a plugin's metric that is known only from stored results."""
    meaning: str
    higher_is_better: bool
    needs_lists: bool
    """The formula reads `Lists`, and not `Predictions`."""
    root: bool = False
    """The value is the square root of the ratio."""
    descriptive: bool = False
    """It describes a model, and is no ground for tuning or a paired test."""
    additive: bool = True
    """Users contribute independently, so that it has an interval."""

    @property
    def takes_top_n(self) -> bool:
        return self.kind in ("rated", "catalog")

    @property
    def gist(self) -> str:
        """The first sentence of its meaning."""
        return self.meaning.partition(". ")[0].removesuffix(".") + "." * bool(self.meaning)

    def terms(self, answers: Answers, top_n: int | None) -> Terms:
        given = answers.lists if self.needs_lists else answers.predictions
        assert given is not None
        if (key := (self.name, top_n)) not in given.memo:
            given.memo[key] = self._worked_out(given, top_n or 0)
        terms: Terms = given.memo[key]
        return terms

    def _worked_out(self, given: Predictions | Lists, n: int) -> Terms:
        """A formula may also give each test user's value, with NaN for those who do not count."""
        assert self.formula is not None
        found = self.formula(given, n)
        if self.name in METRICS.built_in:
            return cast("Terms", found)
        if not isinstance(found, tuple):
            values = np.asarray(found, dtype=np.float64)
            found = np.where(np.isnan(values), 0, values), np.where(np.isnan(values), 0.0, 1.0)
        top, bottom = (np.asarray(part, dtype=np.float64) for part in found)
        if not top.shape == bottom.shape == given.holdout.users.shape:
            wanted = f"a value for each of {len(given.holdout.users):,} test users"
            raise InputError(f"{self.name} gave the shape {top.shape}, and not {wanted}.")
        if not (np.isfinite(top) & np.isfinite(bottom)).all():
            advice = "For a user who does not count, give NaN, or 0 in both of two arrays."
            raise InputError(f"{self.name} gave a value that is not finite. {advice}")
        return top, bottom

    def loss(self, value: float) -> float:
        """What to minimize for the best value. Having none is worst."""
        return np.inf if np.isnan(value) else -value if self.higher_is_better else value

    def value(self, terms: Terms) -> float:
        """NaN if there is nothing to average."""
        top, bottom = (float(part.sum()) for part in terms)
        return float((top / bottom) ** (0.5 if self.root else 1)) if bottom else np.nan


METRICS = Names[Metric]("metric")


def metric(title: str, kind: Kind, **traits: bool) -> Callable[[Formula], Formula]:
    """Makes a metric of a function, whose name it takes, and whose docstring explains it.

    For the `kind` "catalog" it gets each test user's `Lists`, and for "error" and "rated" the
    `Predictions`. Higher is better, but for an error, or with `higher_is_better=False`.
    """
    if kind not in (kinds := get_args(Kind.__value__)):
        raise InputError(f"a metric has no kind '{kind}'. {suggestion(kind, kinds)}")
    traits = {"needs_lists": kind == "catalog", "higher_is_better": kind != "error"} | traits

    def add(formula: Formula) -> Formula:
        name, meaning = formula.__name__, " ".join((formula.__doc__ or "").split())
        METRICS.add(name, Metric(name, title, kind, formula, meaning, **traits), formula.__module__)
        return formula

    return add


def known_metric(name: str) -> str:
    """`name` if it is a metric. Otherwise a `ValueError` that helps."""
    if f"rated_{name}" in METRICS and f"catalog_{name}" in METRICS:
        raise ValueError(
            f"'{name}' has two meanings. Say rated_{name}, which ranks a user's test items, "
            f"or catalog_{name}, which ranks all unseen items."
        )
    if name not in METRICS or METRICS[name].formula is None:
        advice = f"{suggestion(name, METRICS)} A metric of your own needs --plugin."
        raise ValueError(f"unknown metric '{name}'. {advice}")
    return name


def user_mean(top: NDArray[Any], bottom: NDArray[Any]) -> Terms:
    """The mean of top / bottom over the users for whom that is defined."""
    return ratio(top, bottom, 0), (bottom > 0).astype(np.float64)
