"""What `run.json` says of a run: its config, data, machine, fits and things worth knowing."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recbench.core.memory import total_memory
from recbench.core.table import Row
from recbench.core.threads import budget
from recbench.datasets.summary import facts
from recbench.evaluation.evidence import Holdout
from recbench.experiment import plan
from recbench.experiment.notes import notes
from recbench.experiment.results import FORMAT
from recbench.experiment.runner import Runner
from recbench.kernels import BUILD


def record(
    runner: Runner, holdouts: Sequence[Holdout], summary: list[Row], plugins: Sequence[Path]
) -> dict[str, Any]:
    experiment, config = runner.experiment, runner.config
    fits = [
        runner.describe(fit, trials)
        | ({"error": runner.failures[fit].message} if fit in runner.failures else {})
        for fit, trials in plan.fits_of(runner.plan).items()
    ]
    return {
        "format": FORMAT,
        "name": experiment.source.stem,
        "command": experiment.source.command(plugins),
        "config": config.model_dump(mode="json"),
        "swept": {label: list(entry.sweep) for label, entry in config.entries.items()},
        "data": facts(experiment.data) | {"sha256": experiment.data.digest},
        "protocol": {
            "split": config.split.describe(),
            "splits": len(holdouts),
            "test_ratings": [len(holdout.test) for holdout in holdouts],
            "test_users": [len(holdout.users) for holdout in holdouts],
            "threshold": experiment.threshold,
        },
        "notes": notes(runner, holdouts, summary),
        "versions": {
            "python": platform.python_version(),
            **{package: version(package) for package in ("recbench", "numpy", "scipy")},
        },
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "memory_gb": round(total_memory() / 1e9),
            "threads": budget.size,
            "kernels": BUILD,
        },
        "fits": fits,
    }
