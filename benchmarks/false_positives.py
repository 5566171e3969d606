"""How often the paired tests call two seeds of one method different, under `compare`'s splits."""

from pathlib import Path

import numpy as np
import yaml

import recbench
from benchmarks.measuring import publish
from recbench.config.compare import compare_config
from recbench.data.spec import DatasetSpec

RUNS = {"ml-100k": 40, "ml-1m": 12, "synthetic-10m": 20}
SEEDS = 6
# Short fits, whose luck in the start matters most.
MODELS = {
    "funk-svd": {"factors": 3, "epochs": 30},
    "biased-mf": {"factors": 16, "epochs": 8, "init": 0.1},
}


def main() -> None:
    rows = []
    for name, runs in RUNS.items():
        data = recbench.load(name)
        split = yaml.safe_load(compare_config(DatasetSpec.of(name), data, None, [], Path()))[
            "split"
        ]
        for model, settings in MODELS.items():
            p_values = []
            for run in range(runs):
                seeds = range(run * SEEDS, (run + 1) * SEEDS)
                models = {"M": {"model": model, **settings, "seed": seeds}}
                config = {"dataset": data, "split": split, "seed": run, "models": models}
                tests = recbench.run(config | {"metrics": "rmse"}).comparisons
                p_values.append([(test["p_value"], test["p_holm"]) for test in tests])
            raw, corrected = np.moveaxis(np.less(p_values, 0.05), 2, 0)
            rows.append(
                {
                    "Dataset": name,
                    "Model": f"`{model}`",
                    "Pairs": raw.size,
                    "Significant": f"{raw.mean():.1%}",
                    "Runs with any, corrected": f"{corrected.any(axis=1).sum()} of {runs}",
                }
            )
    publish("false-positives", rows, text_columns=2)


if __name__ == "__main__":
    main()
