"""The claims about quality, judged on many splits by paired tests."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product
from math import inf
from typing import NamedTuple

from recbench.report.summaries import Measure, asked_measures, paired_tests, summaries_of
from recbench.results.tables import Results
from recbench.thesis.runs import CLASSIC, KNNS, MAE, NEWER, SVDS, NotMeasuredError
from recbench.thesis.verdicts import CLOSE, NO_GAIN, SAME_MAE

UNDECIDED = "too close to call"


class Gap(NamedTuple):
    """That the first variant's value less the second's lies between two limits."""

    first: str
    second: str
    measure: Measure = MAE
    low: float = -inf
    high: float = inf
    relative: bool = False
    """The limits are shares of the second's value."""


class Check(NamedTuple):
    statement: str
    splits: list[bool]
    """Whether it is so in each split."""
    answer: bool | None
    """What the paired tests say, or None if they cannot tell."""
    evidence: str


@dataclass(frozen=True)
class Judgment:
    checks: list[Check]

    @property
    def verdict(self) -> str:
        answers = {check.answer for check in self.checks}
        if False in answers:
            return "partly" if True in answers else "fails"
        return UNDECIDED if None in answers else "holds"

    @property
    def summary(self) -> str:
        """With the number of splits in which all the checks are true."""
        splits = list(map(all, zip(*(check.splits for check in self.checks), strict=True)))
        return f"{self.verdict} (true in {sum(splits)} of {len(splits)} splits)"


class Splits:
    """One dataset's results."""

    def __init__(self, results: Results) -> None:
        self.results, self.summaries = results, {s.name: s for s in summaries_of(results)}
        self._values: dict[tuple[str, Measure], list[float]] = defaultdict(list)
        for row in results.metrics:
            self._values[results.name(row), Measure(row["metric"], row["top_n"])].append(
                row["value"]
            )

    def values(self, name: str, measure: Measure) -> list[float]:
        found = self._values[name, measure]
        if len(found) < self.results.manifest.protocol.splits or None in found:
            raise NotMeasuredError(f"robustness has no {measure.title} for {name}.")
        return found

    def mean(self, name: str, measure: Measure = MAE) -> float:
        return sum(values := self.values(name, measure)) / len(values)

    def check(self, statement: str, *gaps: Gap) -> Check:
        """That all of these gaps hold. The evidence is that of the one which comes off worst."""
        held = list(map(all, zip(*map(self._by_split, gaps), strict=True)))
        answers = [self._tested(gap) for gap in gaps]
        answer, _, evidence = min(
            answers, key=lambda each: ([False, None, True].index(each[0]), each[1])
        )
        return Check(statement, held, answer, evidence)

    def _by_split(self, gap: Gap) -> list[bool]:
        both = zip(
            self.values(gap.first, gap.measure), self.values(gap.second, gap.measure), strict=True
        )
        return [gap.low < (a - b) / ((b or 1) if gap.relative else 1) < gap.high for a, b in both]

    def _tested(self, gap: Gap) -> tuple[bool | None, float, str]:
        """Whether the gap's interval is within its limits, by how much it is, and its numbers."""
        test = paired_tests(self.results, gap.measure).get(frozenset((gap.first, gap.second)))
        if test is None:
            raise NotMeasuredError(
                f"robustness has no paired test of {gap.first} and {gap.second}."
            )
        sign = 1 if test["first"] == gap.first else -1
        low, high = sorted([sign * test["low"], sign * test["high"]])
        unit = self.mean(gap.second, gap.measure) if gap.relative else 1
        room = min(low - gap.low * unit, gap.high * unit - high)
        is_outside = high <= gap.low * unit or low >= gap.high * unit
        evidence = f"{gap.first} − {gap.second}: {low:+.4f} to {high:+.4f}"
        return (True if room > 0 else False if is_outside else None), room, evidence


type Judgments = dict[str, dict[int, Judgment | str]]
type Rule = Callable[[Splits], list[Check]]


def _svd_beats_neighbors(splits: Splits) -> list[Check]:
    return [
        splits.check(f"{svd} is below every k-NN", *(Gap(svd, knn, high=0) for knn in KNNS))
        for svd in SVDS
    ]


def _newer_measures_come_close(splits: Splits) -> list[Check]:
    svd = min(SVDS, key=splits.mean)
    return [
        *(
            splits.check(f"{knn} is close to {svd}", Gap(knn, svd, high=CLOSE, relative=True))
            for knn in NEWER
        ),
        *(
            splits.check(f"{knn} is far off {svd}", Gap(knn, svd, low=CLOSE, relative=True))
            for knn in CLASSIC
        ),
    ]


def _four_factors_suffice(splits: Splits) -> list[Check]:
    plain, centered = (
        {
            s.swept["factors"]: s.name
            for s in splits.summaries.values()
            if s.label == f"{svd}, by factors" and "factors" in s.swept
        }
        for svd in SVDS
    )
    if not {3, 4} <= plain.keys() or max(plain) == 4 or len(centered) < 2:
        raise NotMeasuredError("robustness has no sweep through 4 factors and beyond.")
    more = (Gap(plain[4], plain[n], high=NO_GAIN) for n in plain if n > 4)
    flat = (Gap(a, b, low=-SAME_MAE, high=SAME_MAE) for a, b in combinations(centered.values(), 2))
    return [
        splits.check(
            "SVD needs more than 3 factors", Gap(plain[3], plain[max(plain)], low=NO_GAIN)
        ),
        splits.check("SVD gains nothing after 4", *more),
        splits.check("SVD SF is flat", *flat),
    ]


def _svd_covers_everything(splits: Splits) -> list[Check]:
    """Coverage describes a model, and has no test. The splits have to agree."""
    checks = []
    for labels, statement, whole in (
        (SVDS, "The SVDs cover everything", True),
        (KNNS, "No k-NN does", False),
    ):
        shares = list(
            zip(*(splits.values(label, Measure("coverage")) for label in labels), strict=True)
        )
        held = [all((share == 1) == whole for share in split) for split in shares]
        evidence = f"{min(map(min, shares)):.1%} to {max(map(max, shares)):.1%}"
        checks.append(Check(statement, held, held[0] if len(set(held)) == 1 else None, evidence))
    return checks


def _lists_are_alike(splits: Splits) -> list[Check]:
    checks, length = [], next((m.top_n for m in asked_measures(splits.results) if m.top_n), None)
    for word in ("precision", "recall"):
        measure = Measure(f"rated_{word}", length)
        like = (Gap(*pair, measure, -CLOSE, CLOSE, relative=True) for pair in product(SVDS, NEWER))
        above = (Gap(*pair, measure, low=0) for pair in product(SVDS, CLASSIC))
        checks.append(splits.check(f"The {word} at {length} is like that of JMSD and SING", *like))
        checks.append(
            splits.check(f"The {word} at {length} is above the classic measures'", *above)
        )
    return checks


def _centering_helps(splits: Splits) -> list[Check]:
    return [splits.check("SVD SF is below SVD", Gap("SVD SF", "SVD", high=0))]


RULES: dict[int, Rule] = {
    1: _svd_beats_neighbors,
    2: _newer_measures_come_close,
    3: _four_factors_suffice,
    4: _svd_covers_everything,
    5: _lists_are_alike,
    9: _centering_helps,
}


def judgments(results: Results) -> Judgments:
    """For each dataset and claim, its judgment, or what is missing for one."""
    found: Judgments = defaultdict(dict)
    for dataset, part in results.by_dataset().items():
        splits = Splits(part.at_full_share())
        for number, rule in RULES.items():
            try:
                found[dataset][number] = Judgment(rule(splits))
            except NotMeasuredError as gap:
                found[dataset][number] = str(gap)
    return found


def summary_of(judgment: Judgment | str | None) -> str:
    return (
        judgment.summary if isinstance(judgment, Judgment) else "not measured" if judgment else ""
    )
