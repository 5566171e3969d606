"""`data list`, `data fetch` and `data info`."""

import json
from typing import Any

import click

from recbench.cli import options
from recbench.cli.output import show
from recbench.core.table import Table
from recbench.data.catalog import DATASETS
from recbench.data.loading import load
from recbench.data.named import download
from recbench.data.summary import facts, summary


@click.group()
def data() -> None:
    """List, download and inspect datasets."""


@data.command("list")
@options.data_dir
def list_datasets(data_dir: str | None) -> None:
    """List the named datasets, and where they are."""
    rows = [
        {
            **vars(dataset),
            "feedback": "explicit" if dataset.scale else "implicit",
            "location": "generated" if dataset.synthetic else dataset.location(data_dir),
        }
        for dataset in DATASETS.values()
    ]
    show(
        Table.from_rows(
            rows, ["name", "ratings", "users", "items", "description", "location", "feedback"]
        )
    )


@data.command()
@click.argument("name")
@options.data_dir
@options.quiet
def fetch(name: str, data_dir: str | None) -> None:
    """Download a named dataset, unless it is there, and print its path."""
    click.echo(download.fetch(name, data_dir))


@data.command()
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.data_dir
@options.quiet
@options.dataset_keys()
def info(data: str, as_json: bool, **reading: Any) -> None:
    """Show how DATA, a file or a dataset's name, is read."""
    loaded = load(data, **reading)
    click.echo(json.dumps(vars(facts(loaded)), indent=1) if as_json else summary(loaded))
