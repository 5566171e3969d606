"""The commands that ask a saved model: `predict`, `recommend`, `similar` and `explain`."""

from typing import Any, get_args

import click

from recbench.cli import options
from recbench.cli.output import show
from recbench.contract.recommender import reads_times
from recbench.core.arrays import slices
from recbench.core.progress import listener
from recbench.core.table import Table
from recbench.data.summary import summary
from recbench.models.registry import load_model
from recbench.serving.similar import By

TEXT_KEYS = ("columns", "separator", "encoding")
length = click.option("-n", default=10, show_default=True, help="Length of the list.")


def asks_a_model(command: options.Command) -> options.Command:
    return click.argument("file")(options.jobs(options.plugin(options.quiet(command))))


@click.command()
@asks_a_model
@click.argument("pairs")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add low and high, between which this share of ratings lie, such as 0.9.",
)
@options.dataset_keys(*TEXT_KEYS, "date_format")
def predict(file: str, pairs: str, interval: float | None, **reading: Any) -> None:
    """Predict the rating, or score, of each user,item row in PAIRS, with the model in FILE.

    A model that knows of time also reads a time column, if there is one.
    """
    from recbench.data.loading import load_pairs

    model = load_model(file)
    users, items, times = load_pairs(pairs, with_times=reads_times(model), **reading)
    if interval is None:
        answers = Table(prediction=model.predict(users, items, times))
    else:
        answers = model.predict_interval(users, items, times, interval)
    columns = {"user": users, "item": items, **answers}
    show(
        Table(**{name: column[part] for name, column in columns.items()})
        for part in slices(len(users), 100_000)
    )


@click.command()
@asks_a_model
@click.option("--user", multiple=True, metavar="ID", help="A user that the model was trained on.")
@click.option("--all", "everyone", is_flag=True, help="Every such user.")
@options.once("--ratings", metavar="NEW", help="The users in this file, folded in with no refit.")
@length
@click.option(
    "--min-score", type=float, metavar="X", help="Leave out lower predictions, or scores."
)
@options.dataset_keys(*TEXT_KEYS, "date_format", "missing", "duplicates", "min_rating", "layout")
def recommend(
    file: str,
    user: tuple[str, ...],
    everyone: bool,
    ratings: str | None,
    n: int,
    min_score: float | None,
    **reading: Any,
) -> None:
    """List the best items that users have not seen, by the model in FILE."""
    if bool(user) + everyone + bool(ratings) != 1:
        raise click.UsageError("Give one of --user, --all and --ratings.")
    model = load_model(file)
    if ratings:
        from recbench.data.loading import load_newcomers

        newcomers = load_newcomers(ratings, model.train, **reading)
        listener.get().say(summary(newcomers))
        model = model.fold_in(newcomers)
    show(model.recommend_in_batches(list(user) or None, n, min_score))


@click.command()
@asks_a_model
@click.option("--item", multiple=True, metavar="ID", help="Find items near this one.")
@click.option("--user", multiple=True, metavar="ID", help="Find users near this one.")
@length
@click.option(
    "--by",
    type=click.Choice(get_args(By)),
    default="similarity",
    show_default=True,
    help="A factor model also has the distance between factors.",
)
def similar(file: str, item: tuple[str, ...], user: tuple[str, ...], n: int, by: By) -> None:
    """List the nearest items or users, by the model in FILE. --item and --user may be repeated."""
    if bool(item) == bool(user):
        raise click.UsageError("Give one of --item and --user.")
    model = load_model(file)
    show(model.similar_items(item, n, by) if item else model.similar_users(user, n, by))


@click.command()
@asks_a_model
@options.once("--user", required=True, metavar="ID")
@options.once("--item", required=True, metavar="ID")
def explain(file: str, user: str, item: str) -> None:
    """Show the neighbors, or biases and factors, that add up to one prediction."""
    show(load_model(file).explain(user, item))
