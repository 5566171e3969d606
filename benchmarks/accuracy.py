"""Every model's RMSE with its default settings, over three 90/10 splits of several datasets."""

import recbench
from benchmarks.measuring import publish
from recbench.models import registry
from recbench.models.built_in import BUILT_IN

DATASETS = ("ml-1m", "ml-100k", "ml-latest-small")


def main() -> None:
    models = {"Global mean": {"model": "baseline", "effects": "none"}} | {
        f"`{name}`": {"model": name, "fallback": "baseline"}
        for name in BUILT_IN
        if issubclass(registry.model_class(name), recbench.Model)
    }
    split = {"kind": "random", "test": 0.1, "repeats": 3}
    rows = {label: {"Model": label} for label in models}
    for dataset in DATASETS:
        config = {"dataset": dataset, "split": split, "models": models, "metrics": "rmse"}
        for row in recbench.run(config).summary:
            if row["metric"] == "rmse":
                rows[row["label"]][dataset] = f"{row['value']:.4f}"
    publish("accuracy", list(rows.values()))


if __name__ == "__main__":
    main()
