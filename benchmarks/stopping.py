"""What Funk's stopping rules cost in error and save in epochs, over ten seeds on ML-1M."""

import numpy as np
import yaml

import recbench
from benchmarks.common import ROOT
from benchmarks.measuring import publish

SEEDS = range(10)
RULES = {
    "none": {"stop_singular": 0, "stop_change": 0},
    "`stop_singular: 0.001`": {"stop_change": 0},
    "`stop_change: 0.0001`": {"stop_singular": 0},
    "both": {},
}
SVDS = ("SVD", "SVD SF")


def main() -> None:
    config = yaml.safe_load((ROOT / "configs/mae.yaml").read_bytes())
    models = {
        f"{svd}/{rule}": config["models"][svd] | RULES[rule] for svd in SVDS for rule in RULES
    }
    runs = [recbench.run(config | {"models": models, "seed": s, "figures": {}}) for s in SEEDS]

    def errors(label: str) -> np.ndarray:
        rows = [row for run in runs for row in run.metrics if row["metric"] == "user_mae"]
        return np.array([row["value"] for row in rows if row["label"] == label])

    def epochs(label: str) -> float:
        rows = [row for run in runs for row in run.factors if row["label"] == label]
        return sum(row["epochs_run"] for row in rows) / len(runs)

    def largest_change(svd: str, rule: str) -> float:
        return np.abs(errors(f"{svd}/{rule}") - errors(f"{svd}/none")).max()

    rows = [
        {
            "Model": svd,
            "Rule": rule,
            "Mean epochs": f"{epochs(f'{svd}/{rule}'):,.0f}",
            "Mean MAE": f"{errors(f'{svd}/{rule}').mean():.4f}",
            "Largest change in MAE": f"{largest_change(svd, rule):.4f}",
        }
        for svd in SVDS
        for rule in RULES
    ]
    publish("stopping", rows, text_columns=2)


if __name__ == "__main__":
    main()
