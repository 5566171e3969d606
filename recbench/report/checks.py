"""Conditions on one run's results, for CI. Unlike stored values, they hold as the data grows."""

from math import isfinite

from recbench.core.errors import InputError
from recbench.core.phrases import listed, suggestion
from recbench.core.table import Row
from recbench.evaluation.metrics import METRICS
from recbench.report.standings import Contest
from recbench.report.summaries import Summary, asked_measures, paired_tests, summaries_of
from recbench.results.tables import Results

COLUMNS = ("model", "metric", "value", "must", "against", "passed")


class Checks:
    """Of one model, by a `metric` such as rmse or catalog_ndcg@10, or else by its first."""

    def __init__(self, results: Results, name: str, metric: str | None) -> None:
        self._results, self._summaries = results, {s.name: s for s in summaries_of(results)}
        self._own = self._summary(name)
        measures = {m.spelled: m for m in self._own.estimates if m.name in METRICS}
        asked = [m for m in asked_measures(results) if m in self._own.estimates]
        measures = {m.name: m for m in reversed([*asked, *measures.values()])} | measures
        if metric is not None and metric not in measures:
            advice = suggestion(metric, measures)
            raise InputError(f"--metric: that run has no {metric} for {name}. {advice}")
        self._measure = measures[metric] if metric else asked[0]

    def reaches(self, target: float) -> Row:
        if not isfinite(target):
            raise InputError(f"--reaches: should be a number, not {target}.")
        passed = self._own.loss(self._measure) <= self._measure.metric.loss(target)
        return self._row("reach", target, passed)

    def beats(self, name: str) -> Row:
        """By a paired test, so that a lead that may be chance is not enough."""
        rival, contest = self._contest(name)
        passed = contest.clearly_beats(self._own, rival, corrected=False)
        return self._row(f"beat {name}", rival.estimate(self._measure).value, passed)

    def matches(self, name: str) -> Row:
        """Only a loss that the paired test finds real fails."""
        rival, contest = self._contest(name)
        passed = not (
            self._own.failed
            or rival.failed
            or contest.clearly_beats(rival, self._own, corrected=False)
        )
        return self._row(f"match {name}", rival.estimate(self._measure).value, passed)

    def _contest(self, name: str) -> tuple[Summary, Contest]:
        rival, tests = self._summary(name), paired_tests(self._results, self._measure)
        is_paired = frozenset((self._own.name, name)) in tests
        if not (is_paired or rival.failed or self._own.failed):
            pair = listed([self._own.name, name])
            raise InputError(f"that run has no paired test of {pair} on {self._measure.name}.")
        return rival, Contest(self._results, [self._own, rival], self._measure)

    def _summary(self, name: str) -> Summary:
        if name not in self._summaries:
            raise InputError(f"that run has no model '{name}'. {suggestion(name, self._summaries)}")
        return self._summaries[name]

    def _row(self, must: str, against: float, passed: bool) -> Row:
        value = self._own.estimate(self._measure).value
        cells = self._own.name, self._measure.spelled, value, must, against, bool(passed)
        return dict(zip(COLUMNS, cells, strict=True))
