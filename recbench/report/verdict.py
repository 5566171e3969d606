"""What a run comes to, in plain words: the model to use for ratings, and the one for lists."""

import shlex
from dataclasses import dataclass
from math import inf

from recbench.core.phrases import counted, in_words
from recbench.report import wording
from recbench.report.standings import Contest, Standing, ranked
from recbench.report.summaries import Measure, Summary, measures_by_goal, summaries_of
from recbench.results.tables import Results

MODELS_TO_BEAT = {"ratings": "baseline", "lists": "popularity"}
FEW_ITEMS = 100
"""Lists that have no more between them are much the same for everyone, if there are many users."""


@dataclass(frozen=True)
class Choice:
    goal: str
    label: str
    """The best model, or the simple one that it does not clearly beat."""
    headline: str
    reasons: str


@dataclass(frozen=True)
class Verdict:
    choices: list[Choice]
    """That for lists comes last."""
    next_step: str = ""
    command: str | None = None


def verdict_on(results: Results) -> Verdict:
    """None is given on several datasets, or where a `reference` leaves most pairs untested."""
    if results.manifest.datasets or results.manifest.config.reference:
        return Verdict([])
    results = results.at_full_share()
    goals = measures_by_goal(results).items()
    choices = [found for goal, (first, *_) in goals if (found := _choice(results, goal, first))]
    if not choices or (command := results.manifest.train_command) is None:
        return Verdict(choices)
    *others, last = choices
    has_test_file = results.manifest.config.split["kind"] == "file"
    step = f"Next, train {last.label} on {'the training set' if has_test_file else 'all the data'}"
    if others and others[0].label != last.label:
        step += f" (for ratings, add --label {shlex.quote(others[0].label)})"
    return Verdict(choices, f"{step}:", f"{command} --out model.npz")


def _choice(results: Results, goal: str, measure: Measure) -> Choice | None:
    """None if there is no contest, or if the best is a sweep's, picked by its test score."""
    rivals = [summary for summary in summaries_of(results) if summary.loss(measure) < inf]
    if len(rivals) < 2 or (top := (order := ranked(results, rivals, measure))[0]).swept:
        return None
    contest, models = Contest(results, rivals, measure), results.manifest.config.models
    simple = (s for s in rivals if models[s.label]["model"] == MODELS_TO_BEAT[goal] and not s.swept)
    to_beat = min(simple, key=lambda summary: summary.loss(measure), default=None)
    proven = [s for s in order if to_beat is None or contest.clearly_beats(s, to_beat)]
    if to_beat and not proven:
        return _nothing_better(goal, measure, top, to_beat)
    if (best := proven[0]).swept:
        return None
    marks = contest.standings(abridged=False)
    close = [s.name for s in rivals if s is not best and marks.get(s) is not Standing.PLAIN]
    reasons = [
        f"Its {measure.short_title} is {_value(best, measure)}{_gain(measure, best, to_beat)}."
    ]
    if best is not top:
        reasons.append(f"{top.name} has {_value(top, measure)}, but too unsteadily to count on.")
    elif close and marks:
        others = in_words(close) if len(close) < 4 else f"{len(close)} others"
        reasons.append(f"Its lead over {others} may be chance.")
    if goal == "lists":
        reasons += _variety(results, best, measure)
    return Choice(
        goal,
        best.label,
        f"For {goal}, {best.label} is {'best' if best is top else 'the safe choice'}.",
        " ".join(reasons),
    )


def _nothing_better(goal: str, measure: Measure, best: Summary, simple: Summary) -> Choice:
    what = "popularity" if goal == "lists" else "the baseline"
    does = "lists the most popular items" if goal == "lists" else "only adds up averages"
    reasons = f"{simple.label} {does}, and its {measure.short_title} is {_value(simple, measure)}."
    if best is not simple:
        reasons += f" {best.label} has {_value(best, measure)}, but that lead may be chance."
    reasons += " A personal model may win once there is more data on each user."
    return Choice(goal, simple.label, f"For {goal}, nothing beats {what}.", reasons)


def _gain(measure: Measure, best: Summary, simple: Summary | None) -> str:
    if simple is None:
        return ""
    ours, theirs, shown = (
        best.estimate(measure).value,
        simple.estimate(measure).value,
        _value(simple, measure),
    )
    if not measure.metric.higher_is_better:
        return f", which is {1 - ours / theirs:.1%} below the {shown} of the baseline"
    times = f"{ours / theirs:.2f} times" if theirs else "well above"
    return f", which is {times} the {shown} of listing the most popular items"


def _variety(results: Results, best: Summary, measure: Measure) -> list[str]:
    data, share = results.manifest.data, best.value("catalog_share", measure.top_n)
    if not share >= 0:
        return []
    different = round(share * data.items)
    sentence = f"Its lists draw on about {different:,} of the {counted(data.items, 'item')}"
    is_narrow = different <= min(FEW_ITEMS, data.items / 10, data.users / 10)
    return [sentence + (", so nearly everyone gets the same ones." if is_narrow else ".")]


def _value(summary: Summary, measure: Measure) -> str:
    return wording.precise(summary.estimate(measure).value)
