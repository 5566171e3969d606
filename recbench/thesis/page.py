"""claims.md: the verdict on each claim of Moya (2013), with its rule and its numbers."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from recbench.core.errors import InputError
from recbench.core.files import replacing
from recbench.report.typesetting import markdown, markdown_table
from recbench.report.wording import Sheet, data_name
from recbench.thesis import quality_claims, speed_claims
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


def write_claims(thesis: Thesis) -> dict[Claim, Finding]:
    findings = {claim: claim.judge(thesis) for claim in CLAIMS}
    text = "\n\n".join(_page(thesis, findings)) + "\n"
    try:
        with replacing(thesis.page) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        advice = "Copy the results to a folder that you can write to."
        raise InputError(f"{thesis.page}: {error.strerror}. {advice}") from None
    return findings


def _page(thesis: Thesis, findings: dict[Claim, Finding]) -> Iterator[str]:
    runs = thesis.runs.values()
    names = " and ".join(dict.fromkeys(map(data_name, runs)))
    yield f"# The claims of Moya (2013), measured on {markdown(names)}"
    if any(results.manifest.data.synthetic for results in runs):
        yield "> **Synthetic data.** These verdicts say nothing about the thesis."
    if departures := [f"> - {markdown(sentence)}" for sentence in thesis.departures()]:
        yield "\n".join(
            ["> **These runs depart from the thesis's experiments.**", ">", *departures]
        )
    rows = [[f"{c.number}. {c.statement}", f"**{f.verdict}**"] for c, f in findings.items()]
    yield markdown_table(["Claim", "Verdict"], rows, align=":--")
    yield _METHOD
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


def _table(sheet: Sheet) -> str:
    header, *rows = ([*map(markdown, line)] for line in (sheet.header, *sheet.rows))
    return markdown_table(header, rows)


def _links(thesis: Thesis, config: str) -> Iterator[str]:
    names = thesis.runs[config].manifest.files if config in thesis.runs else []
    for name in (Path(name).name for name in names if name.endswith(".png")):
        path = f"{thesis.folders.chosen[config].name}/{name}"
        yield f"[{markdown(path)}]({quote(path)})"
