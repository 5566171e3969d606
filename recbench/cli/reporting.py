"""`plot`, `claims`, `diff` and `check`: the commands that only read stored results."""

from pathlib import Path

import click

from recbench.cli import FAILED, options
from recbench.cli.output import show
from recbench.core.files import expanded
from recbench.core.progress import listener
from recbench.core.table import Table
from recbench.results.diff import COLUMNS, LARGEST_SHARE, LIST_TOLERANCE, TOLERANCE, Diff
from recbench.results.manifest import results_folders
from recbench.results.tables import Results
lazy from recbench import api
lazy from recbench.report import checks
lazy from recbench.thesis.page import write_claims
lazy from recbench.thesis.robustness import summary_of
lazy from recbench.thesis.runs import Thesis

FOLDER = expanded


@click.command()
@click.argument("paths", nargs=-1, required=True, type=FOLDER, metavar="DIR...")
@options.quiet
def plot(paths: tuple[Path, ...]) -> int:
    """Redraw figures, ranking tables and report.html from stored results. Nothing is fitted.

    DIR is a results folder, or a folder of several.
    """
    folders = [*results_folders(path) for path in paths]
    for folder in folders:
        Results.read(folder)
    for folder in folders:
        api.plot(folder)
        listener.get().say(f"Redrew {folder}/.")
    return 0


@click.command()
@click.argument("folder", default="results", type=FOLDER, metavar="[DIR]")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Judge the runs that were made with these overrides, on a page named after them.",
)
@options.quiet
def claims(folder: Path, overrides: tuple[str, ...]) -> int:
    """Judge the thesis's ten claims from the results under DIR, and write DIR/claims.md.

    DIR is `results` unless given. A claim that fails is a finding, so the exit status is still 0.
    """
    thesis = Thesis(folder, overrides)
    findings, robust = write_claims(thesis)
    rows = [
        {"claim": claim.number, "verdict": finding.verdict, "statement": claim.statement}
        | {dataset: summary_of(on.get(claim.number)) for dataset, on in robust.items()}
        for claim, finding in findings.items()
    ]
    show(Table.from_rows(rows, rows[0]))
    gaps = dict.fromkeys(finding.remark for finding in findings.values() if not finding.checks)
    for note in (*thesis.departures(), *gaps):
        listener.get().say(f"Note: {note}")
    listener.get().say(f"Wrote {thesis.page}, with the rules and the numbers.")
    return 0


@click.command()
@click.argument("old", type=FOLDER)
@click.argument("new", type=FOLDER)
@click.option(
    "--tolerance",
    type=float,
    metavar="X",
    help=f"The largest change that passes. The default allows for another machine: {TOLERANCE} "
    f"(relative above 1), or one user's share of a list metric, up to {LIST_TOLERANCE}; "
    f"never more than {LARGEST_SHARE:.0%} of the value.",
)
@click.option("--worse-only", is_flag=True, help="Let improvements pass.")
@options.quiet
def diff(old: Path, new: Path, tolerance: float | None, worse_only: bool) -> int:
    """Compare the metrics of two results folders, or of two folders of several, never the times.

    Lists what moved, is missing or newly failed, and exits with 1 if anything did. What only NEW
    has is no difference.
    """
    found = Diff(tolerance, worse_only)
    found.compare(old, new)
    if found.problems:
        show(Table.from_rows(found.problems, COLUMNS))
    for note in found.notes:
        listener.get().say(f"Note: {note}")
    listener.get().say(f"Values compared: {found.compared:,}. Problems: {len(found.problems):,}.")
    return FAILED if found.problems else 0


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@options.once("--label", required=True, help="The model to judge.")
@options.once("--dataset", metavar="LABEL", help="Which of the run's, if it has several.")
@options.once("--metric", metavar="NAME", help="Such as rmse (default: the run's first).")
@click.option("--beats", multiple=True, metavar="LABEL", help="It must be significantly better.")
@click.option(
    "--matches", multiple=True, metavar="LABEL", help="It must not be significantly worse."
)
@options.once("--reaches", type=float, metavar="X", help="It must be at least this good.")
@options.quiet
def check(
    folder: Path,
    label: str,
    dataset: str | None,
    metric: str | None,
    beats: tuple[str, ...],
    matches: tuple[str, ...],
    reaches: float | None,
) -> int:
    """Exit with 1 unless a model in the results folder DIR meets every condition."""
    if not (beats or matches) and reaches is None:
        raise click.UsageError("Give --beats, --matches or --reaches.")
    judge = checks.Checks(Results.read(folder).on(dataset).at_full_share(), label, metric)
    rows = [*map(judge.beats, beats), *map(judge.matches, matches)]
    rows += [] if reaches is None else [judge.reaches(reaches)]
    show(Table.from_rows(rows, checks.COLUMNS))
    return 0 if all(row["passed"] for row in rows) else FAILED
