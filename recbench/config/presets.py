"""How `recbench compare` spends its time: which models it tries, and how long it tunes each."""

from collections.abc import Collection
from typing import Any, NamedTuple

from recbench.config.contenders import Contender, Goal, contenders, ranking_seconds
from recbench.core.memory import total_memory
from recbench.data.interactions import Interactions
from recbench.models import registry

FEWEST_SECONDS, MOST_SECONDS = 1, 110
"""For one split, whatever the size of the data."""
TUNING_SECONDS = 4.5
"""For one split, even if the fits themselves have used up the budget."""
QUICK, WORTH_WAITING_FOR = 3, 15
"""A fit this quick is made whatever the budget: by any model, and by one that often wins."""
OFTEN_WINS = 8
MOST_BYTES = 3 * 10**9
FEWEST_TRIALS, MOST_TRIALS = 3, 20
TUNING: dict[Goal, dict[str, Any]] = {
    "ratings": {"metric": "rmse", "margin": 0.04},
    "lists": {"metric": "catalog_ndcg", "margin": 0.15},
}


class Preset(NamedTuple):
    models: dict[str, dict[str, Any]]
    metrics: list[str]
    left_out: dict[str, str]
    """Each label that this data is too large for, with the reason."""


def preset_for(data: Interactions, goals: Collection[Goal]) -> Preset:
    millions = len(data) / 1e6
    by_size = 12 * millions ** (0.45 if millions < 1 else 0.85) + 4 * ranking_seconds(data)
    budget = spare = max(FEWEST_SECONDS, min(MOST_SECONDS, by_size))
    admitted: list[Contender] = []
    left_out = {}
    for each in (c for c in contenders(data, budget) if c.goal in goals):
        patience = WORTH_WAITING_FOR if each.promise >= OFTEN_WINS else QUICK
        # The first two of a goal are the one to beat, and one that may beat it.
        is_needed = sum(other.goal == each.goal for other in admitted) < 2
        if not is_needed and each.seconds > max(spare, patience):
            left_out[each.label] = "at this size it would take too long"
        elif not is_needed and _bytes(each, data) > min(MOST_BYTES, total_memory() / 2):
            left_out[each.label] = "at this size it would need too much memory"
        else:
            admitted.append(each)
            spare -= each.seconds if each.seconds <= spare else min(each.seconds, budget / 10)
    trials = _trials(admitted, max(spare, min(budget, TUNING_SECONDS)))
    in_order = sorted(
        admitted, key=lambda each: (each.label != "Popularity", each.goal != "ratings")
    )
    models = {each.label: each.settings | _tuned(each, trials.get(each.label)) for each in in_order}
    return Preset(models, _metrics(goals), left_out)


def _trials(admitted: list[Contender], seconds: float) -> dict[str, int]:
    """Share the seconds out by promise. What one has no use for goes to the others."""
    tuned = [each for each in admitted if each.promise]
    tuned.sort(key=lambda each: each.trial_seconds / each.promise)
    while tuned:
        unit = seconds / sum(each.promise for each in tuned)
        trials = {each.label: int(unit * each.promise / each.trial_seconds) for each in tuned}
        if trials[tuned[-1].label] >= FEWEST_TRIALS:
            return {label: min(count, MOST_TRIALS) for label, count in trials.items()}
        tuned.pop()
    return {}


def _tuned(contender: Contender, trials: int | None) -> dict[str, Any]:
    return {"tune": "auto", "tuning": TUNING[contender.goal] | {"trials": trials}} if trials else {}


def _bytes(contender: Contender, data: Interactions) -> int:
    return registry.build(contender.settings).memory(data)


def _metrics(goals: Collection[Goal]) -> list[str]:
    if "ratings" not in goals:
        return ["catalog_ndcg", "catalog_recall", "catalog_share"]
    of_lists = ["catalog_ndcg", "catalog_precision", "catalog_share"]
    return ["rmse", "mae", *(of_lists if "lists" in goals else [])]
