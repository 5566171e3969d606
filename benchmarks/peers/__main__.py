"""The command that runs the side-by-side benchmark."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

import recbench
from benchmarks.common import DOCS, Row, read_csv, replace_table
from benchmarks.peers import figure, fixed_splits, tables
from benchmarks.peers.jobs import DATASETS, JOBS, LIST_DATASETS, MAIN_DATASET, MYFM_SPLIT
from benchmarks.peers.race import race
from benchmarks.peers.scoring import BenchmarkError
from benchmarks.peers.split import Split, Triples, a_tenth
from recbench.data.catalog import data_directory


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
    PEER_PYTHON, or else python3.13 or python3.12. The list jobs run on ml-1m-anelli and gowalla,
    if those are in the data directory: docs/benchmarks.md says where to get them.
    """
    if not any(dataset in JOBS[name].datasets for dataset in datasets for name in jobs):
        places = (f"{name} runs on {', '.join(JOBS[name].datasets)}" for name in jobs)
        raise click.UsageError(f"No such job on {', '.join(datasets)}: {'; '.join(places)}.")
    rows, failed = [], False
    for dataset in () if redraw else datasets:
        chosen = [JOBS[name] for name in jobs if dataset in JOBS[name].datasets]
        if not chosen:
            continue
        if missing := _missing_files(dataset):
            click.echo(f"{dataset}: skipped, no {missing[0]} (see docs/benchmarks.md)", err=True)
            continue
        split = _split(dataset, validation)
        for job in chosen:
            click.echo(f"{dataset} {job.name}: ", err=True, nl=False)
            if not job.peers_on(dataset):
                click.echo(f"skipped, too large for {job.too_slow[dataset].name}", err=True)
                continue
            start = time.monotonic()
            try:
                rows.append(row := race(job, split, repeats))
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


def _missing_files(dataset: str) -> list[Path]:
    """Nothing downloads the fixed splits."""
    needed = fixed_splits.files(dataset, data_directory()) if dataset in LIST_DATASETS else []
    return [path for path in needed if not path.exists()]


def _split(dataset: str, validation: bool) -> Split:
    if dataset in LIST_DATASETS:
        split = fixed_splits.read(dataset, data_directory())
    else:
        split = _rating_split(dataset)
    return split.holding_out(a_tenth(len(split.train.values), seed=1)) if validation else split


def _rating_split(dataset: str) -> Split:
    try:
        ratings = recbench.load(MAIN_DATASET if dataset == MYFM_SPLIT else dataset)
    except recbench.InputError as error:
        raise click.ClickException(str(error)) from None
    everything = Triples(ratings.users, ratings.items, ratings.values)
    whole = Split(
        everything, everything, (ratings.n_users, ratings.n_items), ratings.scale, dataset
    )
    if dataset == MYFM_SPLIT:
        return whole._replace(train_times=ratings.times).holding_out(
            fixed_splits.myfm_test(ratings)
        )
    return whole.holding_out(a_tenth(len(ratings), seed=0))


def _update_docs(rows: Sequence[Row]) -> None:
    for dataset, group in tables.by_dataset(rows).items():
        machines = "; ".join(sorted({row["machine"] for row in group}))
        text = f"{tables.table(group)}\n\nMeasured on {machines}."
        replace_table(f"peers-{dataset}", text)
    figure.draw(rows, DOCS / "speed.png")


if __name__ == "__main__":
    main()
