"""The results of a run that has ended."""

import os
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from recbench.config.source import ConfigSource
from recbench.config.tuning import is_grid
from recbench.core.formats import FORMAT
from recbench.core.memory import total_memory
from recbench.core.threads import budget
from recbench.data.summary import facts
from recbench.evaluation.metrics import METRICS, Metric
from recbench.experiment.run import Run
from recbench.kernels import BUILD
from recbench.results.diagnostics import diagnostics
from recbench.results.manifest import Manifest, SourceRecord, StoredConfig, StoredMetric
from recbench.results.ranks import mean_ranks
from recbench.results.tables import COLUMNS, Results, variant_name
from recbench.results.tabulation import tables_of

PACKAGES = ("recbench", "numpy", "scipy")


def results_of(
    run: Run, source: SourceRecord, plugins: Sequence[Path], train_command: str | None = None
) -> Results:
    experiment, config, tables = run.experiment, run.experiment.config, tables_of(run)
    variants = experiment.variants
    metrics = [*config.measured, *(variant.metric for variant in variants)]
    packages = PACKAGES + ("optuna",) * any(not is_grid(variant.tune) for variant in variants)
    manifest = {
        "format": FORMAT,
        "name": experiment.source.stem,
        "command": experiment.source.command(plugins),
        "config": config.model_dump(mode="json"),
        "swept": config.swept,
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
        "rankers": list(
            dict.fromkeys(
                variant_name(v.label, v.swept_settings) for v in variants if run.ranks_only(v)
            )
        ),
        "own_metrics": {m.name: _traits(m) for m in metrics if m.name not in METRICS.built_in},
        "integer_ids": list(experiment.data.origin.integer_ids),
    }
    return Results.of(msgspec.convert(manifest, Manifest), tables)


def combined(source: ConfigSource, parts: Mapping[str, Results]) -> Results:
    """The results of a config with several datasets, from those of each."""
    manifests, config = {label: part.manifest for label, part in parts.items()}, source.config
    manifest = msgspec.structs.replace(
        next(iter(manifests.values())),
        config=msgspec.convert(config.model_dump(mode="json"), StoredConfig),
        swept=config.swept,
        notes=[f"{label}: {note}" for label, each in manifests.items() for note in each.notes],
        fits=[],
        train_command=None,
        datasets=manifests,
    )
    tables = {
        table: [
            {"dataset": label, **row}
            for label, part in parts.items()
            for row in getattr(part, table)
        ]
        for table in COLUMNS
    }
    return Results.of(manifest, tables | {"ranks": list(mean_ranks(parts))})


def _traits(metric: Metric) -> dict[str, Any]:
    return {name: getattr(metric, name) for name in StoredMetric.__struct_fields__}
