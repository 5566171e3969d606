"""The command that runs the side-by-side benchmark."""

import sys
import time
from collections.abc import Sequence

import click

import recbench
from benchmarks.common import DOCS, Row, read_csv, replace_table
from benchmarks.peers import figure, tables
from benchmarks.peers.jobs import DATASETS, JOBS, LARGE_DATASET
from benchmarks.peers.race import race
from benchmarks.peers.scoring import BenchmarkError
from benchmarks.peers.split import Split, Triples, hold_out


@click.command(context_settings={"show_default": True})
@click.option("--dataset", "datasets", type=click.Choice(DATASETS), multiple=True, default=DATASETS)
@click.option("--job", "jobs", type=click.Choice(JOBS), multiple=True, default=tuple(JOBS))
@click.option("--repeats", type=click.IntRange(1), default=5, help="A slow side gets fewer.")
@click.option(
    "--validation", is_flag=True, help="Score on a cut of the training data; store nothing."
)
@click.option("--redraw", is_flag=True, help="Only rewrite the docs from the stored results.")
def main(
    datasets: Sequence[str], jobs: Sequence[str], repeats: int, validation: bool, redraw: bool
) -> None:
    """Time recbench beside other libraries; update peers.csv and the docs' tables and figure.

    The first run installs the libraries (7 GB) in benchmarks/.peers, using the Python named by
    PEER_PYTHON, or else python3.13 or python3.12.
    """
    rows, failed = [], False
    for dataset in () if redraw else datasets:
        split = _split(dataset, validation)
        for job in (JOBS[name] for name in jobs):
            click.echo(f"{dataset} {job.name}: ", err=True, nl=False)
            if dataset == LARGE_DATASET and not job.peer_scales:
                click.echo(f"skipped, too large for {job.peer.name}", err=True)
                continue
            start = time.monotonic()
            try:
                rows.append(row := race(job, dataset, split, repeats))
            except BenchmarkError as error:
                click.echo(f"failed: {error}", err=True)
                failed = True
                continue
            click.echo(f"{tables.speedup(row)} (took {time.monotonic() - start:.0f} s)", err=True)
            if not validation:
                tables.store(row)
    for dataset, group in tables.by_dataset(rows).items():
        click.echo(f"\n{dataset}\n\n{tables.table(group)}")
    if not validation and (stored := read_csv("peers")):
        _update_docs(stored)
    sys.exit(failed)


def _split(dataset: str, validation: bool) -> Split:
    try:
        ratings = recbench.load(dataset)
    except recbench.InputError as error:
        raise click.ClickException(str(error)) from None
    train, test = hold_out(Triples(ratings.users, ratings.items, ratings.values), seed=0)
    if validation:
        train, test = hold_out(train, seed=1)
    return Split(train, test, (ratings.n_users, ratings.n_items), ratings.scale)


def _update_docs(rows: Sequence[Row]) -> None:
    for dataset, group in tables.by_dataset(rows).items():
        machines = "; ".join(sorted({row["machine"] for row in group}))
        text = f"{tables.table(group)}\n\nMeasured on {machines}."
        replace_table(DOCS / "performance.md", f"peers-{dataset}", text)
    figure.draw(rows, DOCS / "speed.png")


if __name__ == "__main__":
    main()
