"""The thesis's claims about errors, coverage and lists, each with the rule that decides it."""

from itertools import product
from statistics import fmean

from recbench.report.summaries import SIGNIFICANCE, Measure, Summary, paired_tests
from recbench.report.wording import Sheet, decimal, p_value, percent
from recbench.thesis.runs import CLASSIC, KNNS, MAE, NEWER, SVDS, NotMeasuredError, Thesis
from recbench.thesis.verdicts import CLOSE, NO_GAIN, SAME_MAE, Finding, claim


@claim(
    1,
    "Both SVDs have a lower MAE than every k-NN",
    "One check per SVD: its MAE is below that of each similarity at each k.",
    "mae",
    "regularization",
)
def svd_beats_neighbors(thesis: Thesis) -> Finding:
    best = _lowest(thesis, *SVDS, *KNNS)
    rival = min((best[label] for label in KNNS), key=_mae)
    checks = {
        f"{_scored(best[svd])} is below {_scored(rival)}": _mae(best[svd]) < _mae(rival)
        for svd in SVDS
    }
    try:
        sweeps = {svd: thesis.along("regularization", svd, "regularization", MAE) for svd in SVDS}
    except NotMeasuredError as gap:
        return Finding(checks, remark=f"Other penalties were not measured: {gap}")
    rows = []
    for penalty in (penalty for penalty in sweeps["SVD"] if penalty in sweeps["SVD SF"]):
        errors = [_mae(sweeps[svd][penalty]) for svd in SVDS]
        winners = [svd for svd, error in zip(SVDS, errors, strict=True) if error < _mae(rival)]
        below = "both" if len(winners) == len(SVDS) else "".join(winners) or "neither"
        rows.append([f"{penalty:g}", *map(decimal, errors), below])
    where = ", ".join(row[0] for row in rows if row[-1] == "both")
    return Finding(
        checks,
        Sheet(["λ", *SVDS, "Below the best k-NN"], rows),
        f"With other penalties, the claim holds at {f'λ = {where}' if where else 'none tried'}.",
    )


@claim(
    2,
    "JMSD and SING come close to SVD, and the classic measures are far off",
    f"One check per similarity, at its best k. Close is an MAE at most {CLOSE:.0%} above the "
    "better SVD's, and far off is any more.",
    "mae",
)
def newer_measures_come_close(thesis: Thesis) -> Finding:
    best = _lowest(thesis, *SVDS, *KNNS)
    svd = min((best[label] for label in SVDS), key=_mae)
    checks = {}
    for label in (*NEWER, *CLASSIC):
        gap, expected = _mae(best[label]) / _mae(svd) - 1, label in NEWER
        said = "close to" if expected else "far off"
        text = f"{_scored(best[label])} is {said} {_scored(svd)}: {gap:+.1%}"
        checks[text] = (gap <= CLOSE) == expected
    curves = {label: thesis.along("mae", label, "k", MAE) for label in KNNS}
    ks = [k for k in curves["COS"] if all(k in curve for curve in curves.values())]
    shown = dict.fromkeys(ks[round(part * (len(ks) - 1))] for part in (0, 0.1, 0.3, 1) if ks)
    rows = [[str(k), *(decimal(_mae(curves[label][k])) for label in KNNS)] for k in shown]
    return Finding(checks, Sheet(["k", *KNNS], rows))


@claim(
    3,
    "SVD is best at 4 factors, and SVD SF is flat",
    f"The fewest factors that bring SVD within {NO_GAIN} of its lowest MAE are 4. The MAE of "
    f"SVD SF varies by at most {SAME_MAE}.",
    "factors",
)
def four_factors_suffice(thesis: Thesis) -> Finding:
    plain, centered = (
        {n: _mae(s) for n, s in thesis.along("factors", svd, "factors", MAE).items()}
        for svd in SVDS
    )
    if 4 not in plain or max(plain) == 4:
        raise thesis.lacks("factors", "sweep through 4 factors and beyond")
    enough = next(n for n in plain if plain[n] - min(plain.values()) <= NO_GAIN)
    spread = max(centered.values()) - min(centered.values())
    checks = {
        f"SVD stops gaining at 4 factors: the last to gain is factor {enough}": enough == 4,
        f"SVD SF is flat: it varies by {decimal(spread)}": spread <= SAME_MAE,
    }
    rows = [[str(n), decimal(plain[n]), decimal(centered[n])] for n in plain if n in centered]
    return Finding(checks, Sheet(["Factors", *SVDS], rows))


@claim(
    4,
    "SVD covers every item, and k-NN does not",
    "Both SVDs have a coverage of 100%. No similarity reaches it at any k.",
    "coverage",
)
def svd_covers_everything(thesis: Thesis) -> Finding:
    best = {label: thesis.best("coverage", label, Measure("coverage")) for label in (*SVDS, *KNNS)}
    shares = {label: summary.value("coverage") for label, summary in best.items()}
    least, most = min(shares[svd] for svd in SVDS), max(shares[knn] for knn in KNNS)
    checks = {
        f"The SVDs cover everything: {percent(least)}%": least == 1,
        f"No k-NN does: {percent(most)}% at most": most < 1,
    }
    rows = [[best[label].name, percent(share)] for label, share in shares.items()]
    return Finding(checks, Sheet(["Model", "Highest coverage, %"], rows))


@claim(
    5,
    "In precision and recall, SVD is like JMSD and SING, and above the classic measures",
    "Each metric is averaged over the list lengths. For each, both SVDs are within "
    f"{CLOSE:.0%} of JMSD and of SING, and both are above COS, CORR and MSD.",
    "precision_recall",
)
def lists_are_alike(thesis: Thesis) -> Finding:
    lengths = thesis.run("precision_recall").manifest.config.top_n
    checks, means = {}, dict[str, dict[str, float]]()
    for word in ("precision", "recall"):
        measures = [Measure(f"rated_{word}", n) for n in lengths]
        mean = means[word] = {
            label: max(
                fmean(summary.estimate(measure).value for measure in measures)
                for summary in thesis.sweep("precision_recall", label, *measures)
            )
            for label in (*SVDS, *NEWER, *CLASSIC)
        }
        gap = max(abs(mean[svd] / (mean[knn] or 1) - 1) for svd, knn in product(SVDS, NEWER))
        lead = min(mean[svd] - mean[knn] for svd, knn in product(SVDS, CLASSIC))
        checks[f"The {word} is like that of JMSD and SING: {gap:.1%} apart at most"] = gap <= CLOSE
        checks[f"The {word} is above the classic measures': {lead:+.4f} at least"] = lead > 0
    rows = [[label, *(decimal(m[label]) for m in means.values())] for label in means["recall"]]
    return Finding(checks, Sheet(["Model", "Mean precision", "Mean recall"], rows))


@claim(
    9,
    "SVD SF predicts better than SVD",
    f"Its MAE is lower, with p below {SIGNIFICANCE} in the paired test over users.",
    "mae",
)
def centering_helps(thesis: Thesis) -> Finding:
    plain, centered = _lowest(thesis, *SVDS).values()
    test = paired_tests(thesis.run("mae"), MAE).get(frozenset((plain.name, centered.name)))
    if test is None:
        raise thesis.lacks("mae", "paired test of SVD and SVD SF")
    text = f"{_scored(centered)} is below {_scored(plain)} (p: {p_value(test['p_holm'])})"
    return Finding({text: _mae(centered) < _mae(plain) and test["p_holm"] < SIGNIFICANCE})


def _lowest(thesis: Thesis, *labels: str) -> dict[str, Summary]:
    return {label: thesis.best("mae", label, MAE) for label in labels}


def _mae(summary: Summary) -> float:
    return summary.value(MAE.name)


def _scored(summary: Summary) -> str:
    return f"{summary.name} at {decimal(_mae(summary))}"
