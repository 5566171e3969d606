"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from recbench.core import plugged
from recbench.core.files import expanded
from recbench.core.progress import listener
lazy from recbench.cli.output import Console
lazy from recbench.core.threads import threads
lazy from recbench.data.spec import DatasetSpec
lazy from recbench.models.plugins import Plugin, load_plugins

type Command = Callable[..., Any]


def _load_plugins(context: click.Context, _: click.Parameter, paths: tuple[Path, ...]) -> None:
    if paths:
        context.with_resource(plugged.scope(load_plugins(map(Plugin.read, paths))))


def _limit_threads(context: click.Context, _: click.Parameter, count: int | None) -> None:
    context.with_resource(threads(count))


def _listen(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    if not quiet:
        context.call_on_close(partial(listener.reset, listener.set(Console())))


def _only_value(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        raise click.UsageError(f"Give {option.opts[0]} once, not {len(values)} times.")
    return values[0] if values else None


once = partial(click.option, multiple=True, callback=_only_value)
"""An option that names what to work on. Click would keep the last of several without a word."""

_PLUGIN: dict[str, Any] = {
    "multiple": True,
    "type": expanded,
    "metavar": "FILE.py",
    "help": "A file with your own models, metrics or splits.",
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


def dataset_keys(*only: str) -> Callable[[Command], Command]:
    """A flag for each key of a config's `dataset`, or for `only` these."""

    def add(command: Command) -> Command:
        for name, field in reversed(DatasetSpec.model_fields.items()):
            if name in only or not (only or name in ("name", "path", "label")):
                flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
                command = once(*flags, name, metavar="VALUE", help=f"{field.description}.")(command)
        return command

    return add
