"""The command line: the only layer that prints or exits."""

import gc
import os
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from pkgutil import resolve_name

import click

from recbench.cli.streams import guard_streams
from recbench.core.errors import FitError, InputError
from recbench.core.phrases import suggestion
lazy from recbench.cli.output import Console
lazy from recbench.models.plugins import blame

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

# Each command's module and summary. Only the command that is run gets imported.
COMMANDS = {
    "run": ("running", "Run experiments from config files."),
    "compare": ("running", "Find the best model for a dataset, with no config."),
    "plot": ("reporting", "Redraw figures and reports from stored results."),
    "claims": ("reporting", "Judge the thesis's claims from stored results."),
    "diff": ("reporting", "Compare the metrics of two results folders."),
    "check": ("reporting", "Require a model to beat another, or to reach a value."),
    "train": ("training", "Fit one model on all the data and save it."),
    "predict": ("serving", "Predict the ratings, or scores, of user,item pairs."),
    "recommend": ("serving", "List the best unseen items for users."),
    "similar": ("serving", "List the nearest items or users."),
    "explain": ("serving", "Show what is behind one prediction."),
    "data": ("data", "List, download and inspect datasets."),
    "models": ("reference", "List the models, or one model's settings."),
    "init": ("reference", "Write the shipped configs."),
    "schema": ("reference", "Print the JSON Schema of configs, for editors."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command '{cmd_name}'. {suggestion(cmd_name, COMMANDS)}")
        command: click.Command = resolve_name(f"{__name__}.{COMMANDS[cmd_name][0]}:{cmd_name}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="recbench")
def recbench() -> None:
    """Experiments in collaborative filtering, on ratings or on implicit feedback."""


def main() -> None:
    # BLAS would start threads of its own at import, which the budget keeps idle anyway.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # by default, a fifth of an import's time goes to collecting nothing
    guard_streams()
    sys.excepthook = traceback.print_exception  # without colors, which the guard would spell out
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = recbench.main(prog_name="recbench", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = BAD_INPUT
    except click.Abort:
        caches = sys.argv[1:2] in (["run"], ["compare"])
        click.echo("Interrupted." + " Finished fits are kept." * caches, err=True)
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(INTERRUPTED)  # without waiting for the threads that are still in a kernel
    except (InputError, FitError, OSError, MemoryError) as error:
        Console().say(f"Error: {str(error) or 'out of memory.'}")
        status = BAD_INPUT if isinstance(error, InputError | OSError) else FAILED
    except Exception as error:
        if not any(word.startswith("--plugin") for word in sys.argv):
            raise
        click.echo(f"Error: {blame(error)}", err=True)
        status = FAILED
    gc.freeze()  # or leaving would take one more look at every object
    sys.exit(status)
