"""The commands that describe recbench itself: `models`, `init` and `schema`."""

import inspect
import json
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from recbench.cli import options
from recbench.cli.output import Console, show
from recbench.contract.settings import Settings
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.table import Table, as_text
from recbench.models import registry
lazy from recbench.config.json_schema import config_schema


@click.command()
@click.argument("name", required=False)
@options.plugin
def models(name: str | None) -> None:
    """List the models with their default settings, or explain the settings of one."""
    if name is None:
        show(
            Table.from_rows(
                list(map(_overview, registry.model_names())), ["model", "what", "defaults"]
            )
        )
        return
    model = registry.model_class(name)
    for paragraph in str(inspect.getdoc(model)).split("\n\n"):
        Console().say(" ".join(paragraph.split()) + "\n")
    with suppress(InputError):  # a plugin's model may have no defaults to be built with
        if space := model().search_space:
            Console().say(f"`tune: auto` searches {json.dumps(dict(space))}.\n")
    rows = [
        {"setting": setting, "default": _default(field), "meaning": _meaning(field)}
        for setting, field in (_own_settings(name) | Settings.model_fields).items()
    ]
    show(Table.from_rows(rows, rows[0]))


@click.command()
@click.argument("folder", default=".", type=expanded, metavar="[DIR]")
def init(folder: Path) -> None:
    """Write the shipped configs to DIR/configs/. No file is overwritten."""
    (folder / "configs").mkdir(parents=True, exist_ok=True)
    for config in sorted(files("recbench.configs").iterdir(), key=str):
        if config.name.endswith(".yaml"):
            target = folder / "configs" / config.name
            try:
                with target.open("xb") as file:
                    file.write(config.read_bytes())
                click.echo(f"Wrote {target}", err=True)
            except FileExistsError:
                click.echo(f"Kept your {target}", err=True)


@click.command()
@options.plugin
def schema() -> None:
    """Print the JSON Schema of configs, with which editors complete and check them."""
    click.echo(json.dumps(config_schema(), indent=1))


def _own_settings(name: str) -> dict[str, FieldInfo]:
    fields = registry.model_class(name).Settings.model_fields
    return {key: field for key, field in fields.items() if key not in Settings.model_fields}


def _overview(name: str) -> dict[str, str]:
    model, own = registry.model_class(name), _own_settings(name)
    return {
        "model": name,
        "what": (inspect.getdoc(model) or "").partition("\n")[0],
        "defaults": " ".join(f"{setting}={_default(field)}" for setting, field in own.items()),
    }


def _default(field: FieldInfo) -> str:
    value = "required" if field.is_required() else field.get_default(call_default_factory=True)
    return "unset" if value is None else as_text(value)


def _meaning(field: FieldInfo) -> str:
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return ": ".join(filter(None, [field.description, ", ".join(map(str, choices))]))
