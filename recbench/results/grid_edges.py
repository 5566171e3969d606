"""Advice on tuning grids that stop too early."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf, nan, nextafter
from statistics import fmean
from typing import Any

from recbench.config.tuning import are_numbers, is_grid
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.core.table import as_text
from recbench.experiment.plan import Variant
from recbench.experiment.run import Run
from recbench.results.tables import variant_name

SMALLEST_GAIN = 1e-4
"""The share by which a value at the edge of a grid must beat the next, for more to be worth it."""


def edge_advice(run: Run, variant: Variant) -> Iterator[str]:
    """Tuned settings that were still gaining at an end of their grid, and could go further."""
    scores = defaultdict(list)
    for trial, score in run.validation_scores.items():
        if trial.variant is variant:
            scores[as_text(trial.tuned)].append(score)
    winners = [trial.tuned for trial in run.winners if trial.variant is variant]
    if not winners or not is_grid(variant.tune):
        return

    def loss(tuned: dict[str, Any]) -> float:
        return variant.metric.loss(fmean(scores.get(as_text(tuned), [nan])))

    best = min(winners, key=loss)
    for name, grid in variant.tune.items():
        if not isinstance(grid, list) or len(grid) < 2 or not are_numbers(grid):
            continue
        rising, value = sorted(grid), best[name]
        for end, inner, word in ((0, 1, "smaller"), (-1, -2, "larger")):
            gain = loss(best | {name: rising[inner]}) - loss(best)
            if value != rising[end] or not inf > gain > SMALLEST_GAIN * abs(loss(best)):
                continue
            if _accepts(variant, best | {name: _just_beyond(value, rising[inner])}):
                wins = sum(tuned[name] == value for tuned in winners)
                yield (
                    f"{variant_name(variant.label, variant.swept)}: {name} = {as_text(value)} "
                    f"won in {wins} of {counted(len(winners), 'split')}, at the edge of its grid. "
                    f"Try a {word} value."
                )


def _just_beyond(edge: float, inner: float) -> float:
    outward = 1 if edge > inner else -1
    return edge + outward if type(edge) is int else nextafter(edge, outward * inf)


def _accepts(variant: Variant, tuned: dict[str, Any]) -> bool:
    try:
        variant.model(tuned)
    except InputError:
        return False
    return True
