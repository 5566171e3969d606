"""claims.md: the verdict on each claim of Moya (2013), with its rule and its numbers."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from recbench.core.errors import InputError
from recbench.core.files import replacing
from recbench.report.typesetting import markdown, markdown_table
from recbench.report.wording import Sheet, data_name
from recbench.thesis import quality_claims, speed_claims
from recbench.thesis.robustness import UNDECIDED, Judgment, Judgments, judgments, summary_of
from recbench.thesis.runs import Thesis
from recbench.thesis.verdicts import Claim, Finding

_DECLARED = (vars(quality_claims) | vars(speed_claims)).values()
CLAIMS = sorted((c for c in _DECLARED if isinstance(c, Claim)), key=lambda claim: claim.number)

_METHOD = """\
Each claim is split into checks. It **holds** if all of them pass, **fails** if none does, and
holds **partly** otherwise. The thesis gives few numbers, so the margins in the rules are
recbench's reading of its words. MAE is the thesis's: per user, over the ratings that a model
predicts. A best k is picked on the test set, which favors k-NN a little. A narrow margin may fall
the other way on another split, and times belong to one machine and one implementation."""


_ROBUST_METHOD = """\
The later columns judge the claims about quality on many splits, with each k chosen on validation
ratings. There, a check is true or false only if the 95% interval of a paired test lies wholly on
one side of its limit. A claim with no false check, but one that the tests cannot decide, is
**too close to call**. The count is of the splits whose own numbers make every check true."""
_ANSWERS = {True: "yes", False: "no", None: UNDECIDED}


def write_claims(thesis: Thesis) -> tuple[dict[Claim, Finding], Judgments]:
    robust = judgments(thesis.robustness) if thesis.robustness else {}
    findings = {claim: claim.judge(thesis) for claim in CLAIMS}
    text = "\n\n".join(_page(thesis, findings, robust)) + "\n"
    try:
        with replacing(thesis.page) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        advice = "Copy the results to a folder that you can write to."
        raise InputError(f"{thesis.page}: {error.strerror}. {advice}") from None
    return findings, robust


def _page(thesis: Thesis, findings: dict[Claim, Finding], robust: Judgments) -> Iterator[str]:
    many = list(thesis.robustness.by_dataset().values()) if thesis.robustness else []
    runs = [*thesis.runs.values(), *many]
    names = " and ".join(dict.fromkeys(map(data_name, thesis.runs.values() or many)))
    yield f"# The claims of Moya (2013), measured on {markdown(names)}"
    if any(results.manifest.data.synthetic for results in runs):
        yield "> **Synthetic data.** These verdicts say nothing about the thesis."
    if departures := [f"> - {markdown(sentence)}" for sentence in thesis.departures()]:
        yield "\n".join(
            ["> **These runs depart from the thesis's experiments.**", ">", *departures]
        )
    rows = [
        [
            f"{c.number}. {c.statement}",
            f"**{f.verdict}**",
            *(summary_of(on.get(c.number)) for on in robust.values()),
        ]
        for c, f in findings.items()
    ]
    header = ["Claim", "On one split" if robust else "Verdict", *map(markdown, robust)]
    yield markdown_table(header, rows, align=":--")
    yield _METHOD
    yield (
        _ROBUST_METHOD
        if robust
        else "To judge them on ten splits, run configs/robustness.yaml too."
    )
    for claim, finding in findings.items():
        yield f"## {claim.number}. {claim.statement}"
        yield f"Verdict: **{finding.verdict}**. Rule: {claim.rule}"
        if finding.checks:
            checks = [[text, "yes" if so else "no"] for text, so in finding.checks.items()]
            yield _table(Sheet(["Check", "True"], checks))
        if finding.remark:
            yield markdown(finding.remark)
        if finding.numbers:
            yield _table(finding.numbers)
        if links := [link for config in claim.configs for link in _links(thesis, config)]:
            yield f"See {', '.join(links)}."
        for dataset, on in robust.items():
            yield from _on_many_splits(dataset, on.get(claim.number))


def _on_many_splits(dataset: str, judgment: Judgment | str | None) -> Iterator[str]:
    if isinstance(judgment, str):
        yield markdown(f"On {dataset}, {judgment}")
    elif judgment:
        yield f"On many splits of {markdown(dataset)}: **{judgment.verdict}**."
        rows = [
            [
                check.statement,
                f"{sum(check.splits)} of {len(check.splits)}",
                _ANSWERS[check.answer],
                check.evidence,
            ]
            for check in judgment.checks
        ]
        yield _table(
            Sheet(["Check", "Splits", "By the tests", "The least favorable interval"], rows)
        )


def _table(sheet: Sheet) -> str:
    header, *rows = ([*map(markdown, line)] for line in (sheet.header, *sheet.rows))
    return markdown_table(header, rows)


def _links(thesis: Thesis, config: str) -> Iterator[str]:
    names = thesis.runs[config].manifest.files if config in thesis.runs else []
    for name in (Path(name).name for name in names if name.endswith(".png")):
        path = f"{thesis.folders.chosen[config].name}/{name}"
        yield f"[{markdown(path)}]({quote(path)})"
