"""The commands that ask a saved model: `predict`, `recommend`, `similar` and `explain`."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from recbench.cli import options
from recbench.cli.output import show
from recbench.contract.recommender import By, reads_times
from recbench.core.arrays import Texts, slices
from recbench.core.files import expanded
from recbench.core.phrases import counted, listed
from recbench.core.progress import following, listener
from recbench.core.table import Table
from recbench.data.ids import UNKNOWN
from recbench.data.summary import summary
from recbench.models.registry import load_model
from recbench.serving.lookup import allowed_items
from recbench.serving.served import Served
from recbench.serving.similar import nearest
lazy from recbench.cli.exports import export, require_exportable
lazy from recbench.data.loading import load_item_ids, load_newcomers, load_pairs

TEXT_KEYS = ("columns", "separator", "encoding")
HISTORY_KEYS = ("feedback", "date_format", "missing", "duplicates", "min_rating", "layout")
length = click.option("-n", default=10, show_default=True, help="Length of the list.")
out_file = click.option(
    "--out", type=expanded, metavar="FILE", help="Write to a .csv, .jsonl or .parquet file."
)


def asks_a_model(command: options.Command) -> options.Command:
    return click.argument("file")(options.jobs(options.plugin(options.quiet(command))))


def filters_items(command: options.Command) -> options.Command:
    only = options.once("--items", metavar="FILE", help="List only the items that it names.")
    return only(options.once("--exclude", metavar="FILE", help="Never list these.")(command))


@click.command()
@asks_a_model
@click.argument("pairs")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add low and high, between which this share of ratings lie, such as 0.9.",
)
@out_file
@options.dataset_keys(*TEXT_KEYS, "date_format")
def predict(
    file: str, pairs: str, interval: float | None, out: Path | None, **reading: Any
) -> None:
    """Predict the rating, or score, of each user,item row in PAIRS, with the model in FILE.

    A model that knows of time also reads a time column, if there is one.
    """
    _check_out(out, file, pairs)
    model = load_model(file)
    users, items, times = load_pairs(pairs, with_times=reads_times(model), **reading)
    if interval is None:
        answers = Table(prediction=model.predict(users, items, times))
    else:
        answers = model.predict_interval(users, items, times, interval)
    columns = {"user": users, "item": items, **answers}
    parts = slices(len(users), 100_000)
    _deliver((Table({name: cells[part] for name, cells in columns.items()}) for part in parts), out)


@click.command()
@asks_a_model
@click.option("--user", multiple=True, metavar="ID", help="A user that the model was trained on.")
@click.option("--all", "everyone", is_flag=True, help="Every such user.")
@options.once(
    "--ratings", metavar="NEW", help="The users in this file of ratings or likes, with no refit."
)
@click.option("--anonymous", is_flag=True, help="A visitor of whom nothing is known.")
@length
@filters_items
@click.option("--include-seen", is_flag=True, help="Also list what a user has had before.")
@click.option(
    "--min-score", type=float, metavar="X", help="Leave out lower predictions, or scores."
)
@out_file
@options.dataset_keys(*TEXT_KEYS, *HISTORY_KEYS)
def recommend(
    file: str,
    user: tuple[str, ...],
    everyone: bool,
    ratings: str | None,
    anonymous: bool,
    n: int,
    items: str | None,
    exclude: str | None,
    include_seen: bool,
    min_score: float | None,
    out: Path | None,
    **reading: Any,
) -> None:
    """List the best items that users have not seen, by the model in FILE."""
    if bool(user) + everyone + bool(ratings) + anonymous != 1:
        raise click.UsageError("Give one of --user, --all, --ratings and --anonymous.")
    _check_out(out, file, ratings, items, exclude)
    model = load_model(file)
    only, never = (_listed_in(path, model, reading["encoding"]) for path in (items, exclude))
    if ratings:
        newcomers = load_newcomers(ratings, model.train, **reading)
        listener.get().say(summary(newcomers))
        model = model.fold_in(newcomers)
    lists = model.recommend_in_batches(
        list(user) or None,
        n,
        min_score,
        items=only,
        exclude=never,
        include_seen=include_seen,
        anonymous=anonymous,
    )
    with following("listing") if everyone or ratings else nullcontext():
        _deliver(lists, out)


@click.command()
@asks_a_model
@click.option("--item", multiple=True, metavar="ID", help="Find items near this one.")
@click.option("--all", "every_item", is_flag=True, help="Find items near each in the catalog.")
@click.option("--user", multiple=True, metavar="ID", help="Find users near this one.")
@length
@filters_items
@click.option(
    "--by",
    type=click.Choice(get_args(By.__value__)),
    default="similarity",
    show_default=True,
    help="A factor model also has the distance between factors.",
)
@out_file
@options.dataset_keys("encoding")
def similar(
    file: str,
    item: tuple[str, ...],
    every_item: bool,
    user: tuple[str, ...],
    n: int,
    items: str | None,
    exclude: str | None,
    by: By,
    out: Path | None,
    encoding: str | None,
) -> None:
    """List the nearest items or users, by the model in FILE. --item and --user may be repeated."""
    if bool(item) + every_item + bool(user) != 1:
        raise click.UsageError("Give one of --item, --all and --user.")
    if user and (items or exclude):
        raise click.UsageError("--items and --exclude filter items, and --user lists users.")
    _check_out(out, file, items, exclude)
    model = load_model(file)
    only, never = (_listed_in(path, model, encoding) for path in (items, exclude))
    allowed = allowed_items(model.train.item_ids, only, never)
    lists = nearest(model, "user" if user else "item", user or item or None, n, by, allowed)
    with following("listing") if every_item else nullcontext():
        _deliver(lists, out)


@click.command()
@asks_a_model
@options.once("--user", required=True, metavar="ID")
@options.once("--item", required=True, metavar="ID")
def explain(file: str, user: str, item: str) -> None:
    """Show the neighbors, or biases and factors, that add up to one prediction."""
    show(load_model(file).explain(user, item))


def _listed_in(path: str | None, model: Served, encoding: str | None) -> Texts | None:
    if path is None:
        return None
    ids = load_item_ids(path, model.train.item_ids, encoding)
    if len(unknown := np.unique(ids[model.train.item_ids.find(ids) == UNKNOWN])):
        count = counted(len(unknown), "item")
        listener.get().say(f"{path}: the model does not know {count}: {listed(list(unknown))}.")
    return ids


def _check_out(out: Path | None, *inputs: str | None) -> None:
    if out:
        require_exportable(out, inputs)


def _deliver(tables: Iterable[Table], out: Path | None) -> None:
    if out is None:
        show(tables)
        return
    export(tables, out)
    listener.get().say(f"Wrote {out}.")
