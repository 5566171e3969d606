"""From a run's outcomes to the rows of its tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from recbench.config.schema import TIMES, Config
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.evaluation.answers import Answers
from recbench.evaluation.breakdown import breakdown
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics import Metric
from recbench.evaluation.statistics import by_group, holm, interval, paired
from recbench.experiment.outcome import Outcome
from recbench.experiment.plan import Fit, Variant
from recbench.experiment.run import Run
from recbench.results.tables import MAX_COMPARED, variant_name

type Measures = list[tuple[Metric, int | None]]
"""Metrics, each at a list length if it takes one."""


@dataclass(frozen=True)
class Entrant:
    """A variant's answers on each split whose fit worked, and what to measure of them."""

    variant: Variant
    answers: dict[int, Answers]
    measures: Measures
    whole: bool
    """It worked on every split. A mean of just some would hide the failure."""

    @property
    def name(self) -> str:
        return variant_name(self.variant.label, self.variant.swept_settings)


def tables_of(run: Run) -> dict[str, list[Row]]:
    variants, config = run.experiment.variants, run.experiment.config
    by_share = {
        v.train_share: [w for w in variants if w.train_share == v.train_share] for v in variants
    }
    to_compare = {variant for alike in by_share.values() for variant in _comparable(alike, run)}
    rows_of: dict[Variant, dict[str, list[Row]]] = {}
    compared: dict[Variant, Entrant] = {}
    sharing: dict[tuple[Fit, ...], list[Variant]] = defaultdict(list)
    for variant, slots in run.test_slots.items():
        sharing[tuple(slot.fit for slot in slots.values())].append(variant)

    def tabulate(fits: tuple[Fit, ...]) -> None:
        """The variants that share these fits, so that each outcome is read once."""
        outcomes = {fit: run.outcome(fit) for fit in fits}
        for variant in sharing[fits]:
            entrant = _entrant(run, variant, outcomes)
            rows_of[variant] = {
                "metrics": list(_metrics(entrant)),
                "summary": list(_summary(entrant, config.split.groups)),
                "timings": list(_timings(run, variant, outcomes)),
                "factors": list(_factors(run, variant, outcomes)),
                "examples": list(_examples(run, variant, outcomes)),
            }
            if entrant.whole and variant in to_compare:
                compared[variant] = entrant
                if not run.ranks_only(variant):
                    predictions = [a.predictions for a in entrant.answers.values() if a.predictions]
                    rows_of[variant]["breakdown"] = list(breakdown(predictions))

    run.holdouts  # noqa: B018  (made now, or each thread would make its own copy)
    parallel_map(tabulate, sharing)
    tables: dict[str, list[Row]] = defaultdict(list)
    for variant in variants:
        for name, rows in rows_of[variant].items():
            tables[name] += [variant.columns | row for row in rows]
    comparisons = [
        {TRAIN_SHARE: share, **row}
        for share, alike in by_share.items()
        for row in _comparisons([compared[v] for v in alike if v in compared], config)
    ]
    return {**tables, "tuning": list(_tuning(run)), "comparisons": comparisons}


def _comparable(variants: list[Variant], run: Run) -> list[Variant]:
    """Choosing a long sweep's best value to compare would be tuning on the test set."""
    if len(variants) <= MAX_COMPARED:
        return variants
    unswept = [variant for variant in variants if not variant.swept_settings]
    return unswept if run.experiment.config.reference else unswept[:MAX_COMPARED]


def measures_of(run: Run, variant: Variant) -> Measures:
    config, ranks_only = run.experiment.config, run.ranks_only(variant)
    return [
        (metric, top_n)
        for metric in config.measured
        if not (ranks_only and metric.kind == "error")
        for top_n in (config.top_n if metric.takes_top_n else [None])
    ]


def _entrant(run: Run, variant: Variant, outcomes: Mapping[Fit, Outcome]) -> Entrant:
    answers = {
        split: outcomes[fit].answers(run.holdout(variant, split), step)
        for split, (fit, step) in run.test_slots[variant].items()
    }
    return Entrant(variant, answers, measures_of(run, variant), len(answers) == len(run.holdouts))


def _metrics(entrant: Entrant) -> Iterator[Row]:
    for split, answers in entrant.answers.items():
        for metric, top_n in entrant.measures:
            terms = metric.terms(answers, top_n)
            measured = {"value": metric.value(terms), "count": round(terms[1].sum())}
            yield {"split": split, "top_n": top_n, "metric": metric.name, **measured}


def _summary(entrant: Entrant, groups: Sequence[int]) -> Iterator[Row]:
    splits = list(entrant.answers.values())
    for metric, top_n in entrant.measures:
        value, low, high = interval(metric, top_n, splits) if entrant.whole else [np.nan] * 3
        estimate = {"value": value, "low": low, "high": high, "splits": len(splits)}
        if entrant.whole and len(splits) > 1:
            values = [metric.value(metric.terms(answers, top_n)) for answers in splits]
            estimate["deviation"] = float(np.std(by_group(values, groups), ddof=1))
        yield {"top_n": top_n, "metric": metric.name, **estimate}


def _timings(run: Run, variant: Variant, outcomes: Mapping[Fit, Outcome]) -> Iterator[Row]:
    for split, (fit, step) in run.test_slots[variant].items():
        outcome = outcomes[fit]
        seconds = {name: getattr(outcome, name)[step] for name in TIMES}
        yield {"split": split, **seconds, "threads": outcome.threads}


def _factors(run: Run, variant: Variant, outcomes: Mapping[Fit, Outcome]) -> Iterator[Row]:
    """A fit's log stands once, under its last step."""
    for split, (fit, step) in run.test_slots[variant].items():
        if step == len(fit.steps) - 1:
            yield from ({"split": split, **row} for row in outcomes[fit].factor_log)


def _examples(run: Run, variant: Variant, outcomes: Mapping[Fit, Outcome]) -> Iterator[Row]:
    data, first = run.experiment.data, run.test_slots[variant].get(0)
    of_lists = any(metric.kind == "catalog" for metric in run.experiment.config.measured)
    is_full = variant.train_share == max(run.experiment.folds.split.train_share or [1])
    if variant.swept_settings or first is None or not (of_lists and is_full):
        return
    ids, titles = data.item_ids.labels, data.item_info.titles
    for source, *items in outcomes[first.fit].examples:
        for rank, item in enumerate(items, start=1):
            named = {} if titles is None else {"of_title": titles[source], "title": titles[item]}
            yield {"of": ids[source], "rank": rank, "item": ids[item], **named}


def _tuning(run: Run) -> Iterator[Row]:
    winners = set(run.winners)
    for trial in run.plan.slots:
        if trial.fold.validation:
            yield {
                **trial.variant.columns,
                **trial.tuned,
                "split": trial.fold.split,
                "metric": trial.variant.metric.name,
                "value": run.validation_scores.get(trial),
                "chosen": trial in winners,
            }


def _comparisons(compared: Sequence[Entrant], config: Config) -> list[Row]:
    """Pairs, on the ratings that both predicted, with Holm's correction for each metric.

    The pairs within `table.models` are corrected apart, so that a figure cannot change the table.
    """
    pairs, groups = list(combinations(compared, 2)), config.split.groups
    if (reference := config.reference) is not None:
        pairs = [(a, b) for a in compared if a.name == reference for b in compared if b is not a]
    tabled = {*(config.table.models or config.models), reference}
    families: dict[tuple[str, int | None, bool], list[Row]] = defaultdict(list)
    for first, second in pairs:
        splits = list(zip(first.answers.values(), second.answers.values(), strict=True))
        ours, theirs = [a.shared_with(b) for a, b in splits], [b.shared_with(a) for a, b in splits]
        names = {"first": first.name, "second": second.name}
        is_tabled = {first.variant.label, second.variant.label} <= tabled
        for metric, top_n in first.measures:
            if not metric.descriptive and (metric, top_n) in second.measures:
                test = vars(paired(metric, top_n, ours, theirs, groups))
                row = {"top_n": top_n, "metric": metric.name, **names, **test}
                families[metric.name, top_n, is_tabled].append(row)
    return [
        row | {"p_holm": adjusted}
        for family in families.values()
        for row, adjusted in zip(family, holm([row["p_value"] for row in family]), strict=True)
    ]
