"""Which model is ahead. Order and marks follow the paired tests, which use the same ratings."""

from enum import Enum
from math import inf

from recbench.core.table import Row
from recbench.evaluation.statistics import skippers
from recbench.report.summaries import (
    SIGNIFICANCE,
    Measure,
    Summary,
    asked_measures,
    by_label,
    paired_tests,
)
from recbench.results.tables import MAX_COMPARED, Results


class Standing(Enum):
    """How a value compares with the best in its column, and the sign for that."""

    PLAIN = ""
    BEST = "*"
    TIED = "†"
    UNTESTED = "‡"


class Contest:
    """Some variants, compared on one measure."""

    def __init__(self, results: Results, summaries: list[Summary], measure: Measure) -> None:
        self.measure, self._tests = measure, paired_tests(results, measure)
        self._rivals = [summary for summary in summaries if summary.loss(measure) < inf]
        self.skippers = _skippers(self._rivals, measure)

    def place(self, summary: Summary) -> tuple[bool, bool, int]:
        """A key that sorts the best first, those that skip ratings after, and last no value."""
        defeats = sum(self._lead(rival, summary) > 0 for rival in self._rivals)
        return summary.loss(self.measure) == inf, summary in self.skippers, defeats

    def standings(self, *, abridged: bool) -> dict[Summary, Standing]:
        """Empty if nothing can be called best: it must skip little, and lose no paired test.

        Nor may it have been picked from a sweep by its test score, as in an `abridged` ranking.
        """
        entitled = [s for s in self._rivals if s not in self.skippers and not self._beaten(s)]
        if self.measure.metric.descriptive or len(self._rivals) < 2 or not entitled:
            return {}
        best = min(entitled, key=lambda s: (self.place(s), s.loss(self.measure)))
        if abridged and best.swept:
            return {}
        marks = {}
        for summary in self._rivals:
            if summary in entitled and self._same(best, summary):
                marks[summary] = Standing.BEST
            elif test := self._test(best, summary):
                marks[summary] = Standing.PLAIN if _is_significant(test) else Standing.TIED
            else:
                marks[summary] = Standing.UNTESTED
        return marks

    def clearly_beats(self, one: Summary, other: Summary, *, corrected: bool = True) -> bool:
        """A pair that was chosen in advance needs no correction for the others."""
        if (test := self._test(one, other)) is None or self._lead(one, other) <= 0:
            return False
        return _is_significant(test) if corrected else bool(test["p_value"] < SIGNIFICANCE)

    def were_tested(self, one: Summary, other: Summary) -> bool:
        return self._test(one, other) is not None

    def _test(self, one: Summary, other: Summary) -> Row | None:
        return self._tests.get(frozenset((one.name, other.name)))

    def _lead(self, one: Summary, other: Summary) -> float:
        """By how much `one` is better: on the ratings that both predicted, if they were paired."""
        if (test := self._test(one, other)) is None:
            return other.loss(self.measure) - one.loss(self.measure)
        is_first = test["first"] == one.name
        return -self.measure.metric.loss(test["difference"] if is_first else -test["difference"])

    def _same(self, one: Summary, other: Summary) -> bool:
        """Equal values, and if they were paired, for every user."""
        test = self._test(one, other)
        no_gap = test is None or test["low"] == test["high"] == 0
        return no_gap and one.loss(self.measure) == other.loss(self.measure)

    def _beaten(self, summary: Summary) -> bool:
        return any(self.clearly_beats(rival, summary) for rival in self._rivals)


def ranked(results: Results, summaries: list[Summary], *measures: Measure) -> list[Summary]:
    """Best first, by the run's own measures unless some are given.

    Of a long sweep, only each label's best and one of its failures.
    """
    measures = measures or tuple(asked_measures(results))
    if len(summaries) > MAX_COMPARED:
        parts = ([s for s in summaries if s.failed == failed] for failed in (False, True))
        sweeps = (*by_label(part).values() for part in parts)
        summaries = [_best_of(sweep, measures) for sweep in sweeps]
    place = Contest(results, summaries, measures[0]).place
    return sorted(summaries, key=lambda s: (s.failed, place(s), *map(s.loss, measures)))


def _best_of(sweep: list[Summary], measures: tuple[Measure, ...]) -> Summary:
    skipping = _skippers(sweep, measures[0])
    return min(sweep, key=lambda summary: (summary in skipping, *map(summary.loss, measures)))


def _skippers(summaries: list[Summary], measure: Measure) -> set[Summary]:
    return skippers(measure.metric, {s: s.value("test_coverage") for s in summaries})


def _is_significant(test: Row) -> bool:
    return bool(test["p_holm"] < SIGNIFICANCE)
