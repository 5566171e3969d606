"""`train`."""

from pathlib import Path
from typing import Any

import click

from recbench.cli import options
from recbench.config.yaml_source import assignment
from recbench.contract.training import require_kind
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.memory import require_memory
from recbench.core.phrases import listed
from recbench.core.progress import following, listener
from recbench.data.loading import load
from recbench.data.summary import summary
from recbench.models import registry
from recbench.report.verdict import verdict_on
from recbench.results.best_settings import final_settings
from recbench.results.tables import Results
from recbench.serving.model_files import is_model_file


@click.command()
@click.argument("data")
@options.once("--model", "name", metavar="NAME", help="One of `recbench models`.")
@options.once("--from", "results", metavar="RESULTS", help="Use the settings that this run chose.")
@options.once("--label", help="With --from: which model (default: the best for lists).")
@options.once("--dataset", metavar="LABEL", help="With --from: which of the run's datasets.")
@click.option(
    "--set", "overrides", multiple=True, metavar="SETTING=VALUE", help="Change a setting."
)
@click.option(
    "--out", required=True, type=expanded, metavar="FILE", help="The model file to write."
)
@click.option(
    "--without-users", is_flag=True, help="Store nothing about any person. Serve with --ratings."
)
@options.jobs
@options.data_dir
@options.plugin
@options.quiet
@options.dataset_keys()
def train(
    data: str,
    name: str | None,
    results: str | None,
    label: str | None,
    dataset: str | None,
    overrides: tuple[str, ...],
    out: Path,
    without_users: bool,
    **reading: Any,
) -> None:
    """Fit one model on all of DATA, a file or a dataset's name, and save it."""
    if (name is None) == (results is None) or (label and not results):
        raise click.UsageError("Give either --model, or --from and perhaps --label.")
    given = dict(map(assignment, overrides))
    if results:
        stored = Results.read(results).on(dataset).at_full_share()
        manifest, label = stored.manifest, label or _best_label(stored)
        model = registry.build(final_settings(manifest, label, given))
        listener.get().say(
            f"Taking {label}, with the settings that {results} chose on {manifest.data.name}."
        )
    else:
        model = registry.build({**given, "model": name})
    _require_replaceable(out)
    loaded, hear = load(data, **reading), listener.get()
    hear.say(summary(loaded))
    require_kind(model, loaded)
    model.check(loaded)
    require_memory(model.memory(loaded))
    with following("training"):
        model.fit(loaded)
        (model.without_users() if without_users else model).save(out)
    hear.say(f"Saved {model!r} to {out}.")


def _best_label(results: Results) -> str:
    """For lists, or for ratings if the run measured no lists."""
    labels = list(results.manifest.config.models)
    if len(labels) == 1:
        return labels[0]
    if choices := verdict_on(results).choices:
        return choices[-1].label
    raise InputError(f"that run names no best model. Give --label, one of {listed(labels, 20)}.")


def _require_replaceable(out: Path) -> None:
    """Before the fit, and so that a slip such as `--out ratings.csv` destroys nothing."""
    if out.exists() and not is_model_file(out):
        raise InputError(f"{out}: this exists and is not a model file. Give another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
