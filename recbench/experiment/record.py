"""What `run.json` says of a run: its config, data, machine, fits and things worth knowing."""

import math
import os
import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recbench.core.memory import total_memory
from recbench.core.table import Row, as_text
from recbench.core.threads import budget
from recbench.datasets.summary import facts
from recbench.evaluation.evidence import Holdout
from recbench.evaluation.metrics import METRICS
from recbench.experiment import plan
from recbench.experiment.results import FORMAT, variant_name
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
        "notes": [*_edges(runner), *_short_lists(runner, holdouts), *_popularity(summary)],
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


def _edges(runner: Runner) -> Iterator[str]:
    """Tuned settings whose winner is the largest or smallest that was tried."""
    for variant in runner.experiment.variants:
        winners = [trial.tuned for trial in runner.winners if trial.variant is variant]
        for name, grid in runner.config.entries[variant.label].tune.items():
            if len(grid) < 2 or any(type(value) not in (int, float) for value in grid):
                continue
            for end, value in (("smallest", min(grid)), ("largest", max(grid))):
                wins = sum(tuned[name] == value for tuned in winners)
                if wins and value != 0:
                    yield (
                        f"{variant_name(variant.label, variant.swept)}: {name} = {as_text(value)} "
                        f"won in {wins} of {len(winners)} splits, at the edge of its grid. "
                        f"Try a {end[:-3]}er value."
                    )


def _short_lists(runner: Runner, holdouts: Sequence[Holdout]) -> Iterator[str]:
    config, test = runner.config, holdouts[0].test
    if any(metric.kind == "rated" for metric in config.measured):
        share = (test.user_counts[holdouts[0].users] <= max(config.top_n)).mean()
        if share > 0.5:
            yield (
                f"{share:.0%} of the test users have at most {max(config.top_n)} test ratings. "
                "For them, a rated_ list of that length holds every prediction, whatever the model."
            )


def _popularity(summary: list[Row]) -> Iterator[str]:
    """Easy to miss, since a ranking by error puts a model that only ranks last."""
    metrics = [METRICS[row["metric"]] for row in summary]
    lists = [
        r
        for r, m in zip(summary, metrics, strict=True)
        if m.kind == "catalog" and not m.descriptive
    ]
    rivals = [
        r for r in lists if (r["metric"], r["top_n"]) == (lists[0]["metric"], lists[0]["top_n"])
    ]
    rivals = [row for row in rivals if not math.isnan(row["value"])]
    if len(rivals) > 1 and max(rivals, key=lambda row: row["value"])["model"] == "popularity":
        yield (
            f"Listing the most rated items beats every model on {lists[0]['metric']}. That metric "
            "rewards guessing what people go on to rate, which a model of ratings does not learn."
        )
