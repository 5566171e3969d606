"""`run` and `compare`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click
import yaml

from recbench.api import Batch, Options
from recbench.cli import FAILED, options
from recbench.cli.output import show, show_aligned, terminal_width, wrapped
from recbench.config.compare import compare_config, write_compare_config
from recbench.config.contenders import Goal
from recbench.core import plugged
from recbench.core.progress import listener
from recbench.core.table import Table
from recbench.data.spec import DatasetSpec
from recbench.experiment.datasets import Datasets
from recbench.models.plugins import Plugin, load_plugins
from recbench.report.across_datasets import mean_ranks
from recbench.report.ranking_table import rankings
from recbench.report.verdict import verdict_on
from recbench.results.tables import Results

SUMMARY_COLUMNS = ("config", "name", "top_n", "metric", "value", "low", "high")


def run_options(command: options.Command) -> options.Command:
    shared = [
        click.option(
            "--out", metavar="DIR", help="Write to DIR/<config name>/ (default: results)."
        ),
        click.option(
            "--set",
            "overrides",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change a key, as in split.repeats=3 or 'models.*.factors=5'.",
        ),
        options.jobs,
        options.data_dir,
        click.option("--fresh", is_flag=True, help="Ignore cached fits."),
        click.option("--overwrite", is_flag=True, help="Replace another config's results."),
        click.option("--dry-run", is_flag=True, help="List the fits and their memory, and stop."),
        click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster."),
        options.plugin_paths,
        options.quiet,
    ]
    for option in reversed(shared):
        command = option(command)
    return command


@click.command()
@click.argument("configs", nargs=-1, required=True, metavar="CONFIG...")
@run_options
def run(configs: tuple[str, ...], dry_run: bool, **chosen: Any) -> int:
    """Run experiments, write each to results/<config name>/, and print a summary."""
    return _carry_out(Batch(configs, Options(**chosen)), dry_run)


@click.command()
@click.argument("data")
@click.option(
    "--goal",
    type=click.Choice(get_args(Goal.__value__)),
    help="Predicting ratings, or good lists (default: both, if the data has ratings).",
)
@run_options
@options.dataset_keys()
def compare(data: str, goal: Goal | None, dry_run: bool, **given: Any) -> int:
    """Find the best model for DATA, a file or a dataset's name, and say how to train it.

    The config that it runs is written beside the results, for you to edit.
    """
    spec = DatasetSpec.of(data, **{k: given.pop(k) for k in DatasetSpec.model_fields if k in given})
    overrides, chosen = given.pop("overrides"), Options(**given)
    datasets = Datasets(chosen.data_dir)
    loaded = datasets.load(spec)
    with plugged.scope(load_plugins(map(Plugin.read, chosen.plugins))):  # for the overrides
        if dry_run:
            config = yaml.safe_load(compare_config(spec, loaded, goal, overrides, Path()))
        else:
            config = write_compare_config(
                spec, loaded, goal, overrides, chosen.out, chosen.overwrite
            )
            listener.get().say(f"Running {config}, which you can edit and give to `recbench run`.")
            for line in config.read_text("utf-8").splitlines()[1:]:
                if line.startswith("# "):
                    listener.get().say(f"Note: {line.removeprefix('# ')}")
    return _carry_out(Batch([config], chosen, datasets), dry_run)


def _carry_out(batch: Batch, dry_run: bool) -> int:
    if dry_run:
        fits = batch.preview()
        is_evident = sys.stdout.isatty() and len({fit["config"] for fit in fits}) == 1
        columns = [name for name in fits[0] if name != "config" or not is_evident]
        show(Table.from_rows(fits, columns))
        return 0
    failed = False
    for place, (folder, results) in enumerate(batch.run()):
        _show_summary(results, first=place == 0)
        for note in results.manifest.notes:
            listener.get().say(f"Note: {note}")
        for failure in results.failures:
            click.echo(f"Error: {failure}", err=True)
            failed = True
        listener.get().say(f"Wrote {folder}/. Open report.html there.")
        _show_verdict(results)
    return FAILED if failed else 0


def _show_summary(results: Results, *, first: bool) -> None:
    if sys.stdout.isatty():
        _show_rankings(results)
        return
    rows = []
    for row in results.summary:
        config = "/".join(filter(None, [results.manifest.name, row.get("dataset")]))
        rows.append(row | {"config": config, "name": results.name(row)})
    show(Table.from_rows(rows, SUMMARY_COLUMNS), header=first)


def _show_rankings(results: Results) -> None:
    several = bool(results.manifest.datasets)
    tables = [
        table
        for part in results.by_dataset().values()
        for table in rankings(part.at_full_share(), terminal_width(), sweeps=not several)
    ]
    tables += filter(None, [mean_ranks(results)])
    # Each dataset may have its own number of splits, which the second remark tells.
    above = 2 if several else 1
    for table in tables:
        click.echo(f"\n{wrapped(' '.join(table.remarks[:above]))}")
        show_aligned(table.header, table.rows)
    below = (*table.sentences()[above:] for table in tables)
    listener.get().say("\n" + " ".join(dict.fromkeys(below)))


def _show_verdict(results: Results) -> None:
    """In a pipe, stdout is for the table alone."""
    verdict = verdict_on(results)
    paragraphs = [f"{choice.headline} {choice.reasons}" for choice in verdict.choices]
    if verdict.command:
        paragraphs.append(f"{verdict.next_step}\n  {verdict.command}")
    for paragraph in paragraphs:
        if sys.stdout.isatty():
            click.echo(f"\n{wrapped(paragraph)}")
        else:
            listener.get().say(f"\n{paragraph}")
