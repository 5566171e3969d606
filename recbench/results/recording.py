"""The results of a run that has ended."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from recbench.config.tuning import is_grid
from recbench.core.formats import FORMAT
from recbench.core.memory import total_memory
from recbench.core.threads import budget
from recbench.data.summary import facts
from recbench.experiment.run import Run
from recbench.kernels import BUILD
from recbench.results.diagnostics import diagnostics
from recbench.results.manifest import Manifest, SourceRecord
from recbench.results.tables import Results, variant_name
from recbench.results.tabulation import tables_of

PACKAGES = ("recbench", "numpy", "scipy")


def results_of(
    run: Run, source: SourceRecord, plugins: Sequence[Path], train_command: str | None = None
) -> Results:
    experiment, config, tables = run.experiment, run.experiment.config, tables_of(run)
    variants = experiment.variants
    packages = PACKAGES + ("optuna",) * any(not is_grid(variant.tune) for variant in variants)
    manifest = {
        "format": FORMAT,
        "name": experiment.source.stem,
        "command": experiment.source.command(plugins),
        "config": config.model_dump(mode="json"),
        "swept": {label: list(entry.sweep) for label, entry in config.models.items()},
        "data": vars(facts(experiment.data)) | {"sha256": experiment.folds.data_digest},
        "protocol": {
            "split": config.split.describe(experiment.data.noun),
            "splits": len(run.holdouts),
            "test_ratings": [len(holdout.test) for holdout in run.holdouts],
            "test_users": [len(holdout.users) for holdout in run.holdouts],
            "threshold": experiment.threshold,
        },
        "notes": diagnostics(run, tables["summary"]),
        "versions": {"python": platform.python_version(), **{p: version(p) for p in packages}},
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "memory_gb": round(total_memory() / 1e9),
            "threads": budget.size,
            "kernels": BUILD,
        },
        "fits": [run.describe(fit) | {"error": run.errors.get(fit)} for fit in run.plan.fits],
        "source": source,
        "files": [],
        "train_command": train_command,
        "rankers": [variant_name(v.label, v.swept) for v in variants if run.ranks_only(v)],
    }
    return Results.of(msgspec.convert(manifest, Manifest), tables)
