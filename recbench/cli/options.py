"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _load_plugins(context: click.Context, _: click.Parameter, paths: tuple[Path, ...]) -> None:
    if paths:
        from recbench.experiment.code import load_plugins

        load_plugins(paths)


def _limit_threads(context: click.Context, _: click.Parameter, count: int | None) -> None:
    from recbench.core.threads import threads

    context.with_resource(threads(count))


def _listen(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    from recbench.cli.output import listen

    listen(quiet)


_PLUGIN: dict[str, Any] = {
    "multiple": True,
    "type": click.Path(path_type=Path),
    "metavar": "FILE.py",
    "help": "A file with your own models.",
}
plugin_paths = click.option("--plugin", "plugins", **_PLUGIN)
plugin = click.option("--plugin", callback=_load_plugins, expose_value=False, **_PLUGIN)
jobs = click.option(
    "--jobs",
    type=int,
    metavar="N",
    callback=_limit_threads,
    expose_value=False,
    help="Threads in all (default: every usable core).",
)
quiet = click.option(
    "--quiet", is_flag=True, callback=_listen, expose_value=False, help="No progress or notes."
)
data_dir = click.option(
    "--data-dir", metavar="DIR", help="Where named datasets are (default: RECBENCH_DATA, or data)."
)
FILE_KEYS = {
    "columns": "Header names or numbers from 1, as in user=1,item=Movie ID.",
    "separator": "What stands between cells.",
    "encoding": "The encoding of the file, if not UTF-8.",
}


def dataset_keys(command: Command) -> Command:
    """A flag for each key of a config's `dataset`."""
    from recbench.datasets.spec import DatasetSpec

    for name, field in reversed(DatasetSpec.model_fields.items()):
        if name not in ("name", "path"):
            flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
            option = click.option(*flags, name, metavar="VALUE", help=f"{field.description}.")
            command = option(command)
    return command


def file_keys(command: Command) -> Command:
    """The `dataset` keys that say how to read a small file of pairs or of new ratings."""
    for name, text in reversed(FILE_KEYS.items()):
        command = click.option(f"--{name}", metavar="VALUE", help=text)(command)
    return command
