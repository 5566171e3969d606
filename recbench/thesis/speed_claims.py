"""The thesis's claims about time and stopping, each with the rule that decides it."""

from itertools import product
from math import isnan

from recbench.core.phrases import counted
from recbench.report.summaries import Measure
from recbench.report.wording import Sheet, seconds
from recbench.thesis.runs import KNNS, MAE, SVDS, Thesis
from recbench.thesis.verdicts import MUCH_FASTER, SAME_MAE, Finding, claim

FIT = Measure("fit_seconds")


@claim(
    6,
    "The 0.1% rule for singular values stops at 4 factors",
    "One check per SVD: with that rule alone, it keeps exactly 4 factors in every split.",
    "timing",
)
def singular_rule_keeps_four(thesis: Thesis) -> Finding:
    checks, rows = {}, []
    for svd in SVDS:
        label = f"{svd}, singular stop"
        thesis.sweep("timing", label, MAE)
        factors = [row for row in thesis.run("timing").factors if row["label"] == label]
        if not factors:
            raise thesis.lacks("timing", f"singular values for {label}")
        splits = [[r for r in factors if r["split"] == s] for s in {r["split"] for r in factors}]
        kept = sorted({sum(row["kept"] for row in split) for split in splits})
        checks[f"{svd} keeps 4 factors: it keeps {' or '.join(map(str, kept))}"] = kept == [4]
        values = [row["singular_value"] for row in splits[0]]
        rows.append([svd, ", ".join(f"{100 * v / (max(values) or 1):.3g}" for v in values)])
    return Finding(checks, Sheet(["Model", "Singular values, % of the largest"], rows))


@claim(
    7,
    "The residual cache saves 30 to 35% of the time",
    "Two checks on a short fit: the cache saves time, and the saving rounds to 30 to 35%.",
)
def cache_saves_a_third(thesis: Thesis) -> Finding:
    cached, uncached = (
        thesis.sweep("timing", f"Short, {kind}", FIT)[-1].value(FIT.name)
        for kind in ("cached", "uncached")
    )
    saving = 1 - cached / uncached
    checks = {
        f"It saves time: {seconds(cached)} s against {seconds(uncached)} s": saving > 0,
        f"It saves 30 to 35%: {saving:.0%}": 30 <= round(100 * saving) <= 35,
    }
    return Finding(checks)


@claim(
    8,
    "Each stopping rule cuts the time greatly, at practically the same MAE",
    f"One check per SVD and rule, at the most factors: the fit is at least {MUCH_FASTER} times as "
    f"fast as without the rule, and its MAE is within {SAME_MAE}.",
    "timing",
)
def stopping_saves_time(thesis: Thesis) -> Finding:
    checks = {}
    for svd, rule in product(SVDS, ("singular", "change")):
        labels = svd, f"{svd}, {rule} stop"
        without, with_rule = (thesis.along("timing", label, "factors", MAE) for label in labels)
        if (most := max(without)) not in with_rule:
            raise thesis.lacks("timing", f"fit of {counted(most, 'factor')} for {labels[1]}")
        slow, fast = without[most].value(FIT.name), with_rule[most].value(FIT.name)
        change = with_rule[most].value(MAE.name) - without[most].value(MAE.name)
        times = f"{seconds(fast)} s against {seconds(slow)} s, {slow / fast:.1f} times as fast"
        checks[f"{labels[1]}: {times}; MAE {change:+.4f}"] = (
            slow >= MUCH_FASTER * fast and abs(change) <= SAME_MAE
        )
    return Finding(checks)


@claim(
    10,
    "SVD takes far longer than k-NN",
    f"One check per SVD: fitting and predicting take at least {MUCH_FASTER} times as long as the "
    "slowest similarity takes for all values of k.",
)
def svd_is_slow(thesis: Thesis) -> Finding:
    times = {label: _whole_time(thesis, label) for label in (*SVDS, *KNNS)}
    slowest = max(KNNS, key=times.__getitem__)
    checks = {
        f"{svd} takes far longer than {slowest}: {seconds(times[svd])} s against "
        f"{seconds(times[slowest])} s": times[svd] >= MUCH_FASTER * times[slowest]
        for svd in SVDS
    }
    return Finding(checks, remark="These times are rough, since the fits shared the cores.")


def _whole_time(thesis: Thesis, label: str) -> float:
    """Of a sweep whose values share one fit, only the largest has a time."""
    times = [variant.value("seconds") for variant in thesis.sweep("mae", label, MAE)]
    if not (known := [time for time in times if not isnan(time)]):
        raise thesis.lacks("mae", f"time for {label}")
    return max(known)
