"""What `tune: auto` reaches on two published splits, with every choice made on validation data."""

from typing import Any

import recbench
from benchmarks.measuring import publish
from benchmarks.peers.fixed_splits import files
from recbench.data.catalog import data_directory

BLEND = {"model": "ensemble", "members": ["ease", "ials"]}
# The filter has what its own search chooses. A search of both members would take half an hour.
FILTER = {"model": "graph-filter", "factors": 512, "flatness": 1.76, "alpha": 0.25, "beta": 0.275}
WIDE_BLEND = {
    "model": "ensemble",
    "members": [FILTER, {"model": "ials", "factors": 256}],
    "tune": {"weights": [[4, 1], [2, 1], [1, 1]]},
}
STUDIES: list[tuple[str, str, dict[str, Any], str, int]] = [
    ("ml-1m-anelli", "`ials`", {"model": "ials"}, "catalog_ndcg", 10),
    ("ml-1m-anelli", "Blend of `ease` and `ials`", BLEND, "catalog_ndcg", 10),
    ("gowalla", "`graph-filter`", {"model": "graph-filter"}, "catalog_recall", 20),
    ("gowalla", "Blend of that and `ials` with 256 factors", WIDE_BLEND, "catalog_recall", 20),
]
READING = {"ml-1m-anelli": {"feedback": "implicit"}, "gowalla": {"layout": "adjacency"}}


def main() -> None:
    rows = []
    for dataset, title, model, metric, length in STUDIES:
        train, test = map(str, files(dataset, data_directory()))
        config = {
            "dataset": {"path": train, **READING[dataset]},
            "split": {"kind": "file", "path": test},
            "models": {"M": {"tune": "auto"} | model},
            "metrics": metric,
            "top_n": length,
        }
        results = recbench.run(config)
        [best] = results.manifest.best_settings
        rows.append(
            {
                "Split": dataset,
                "Model": title,
                "Chosen": ", ".join(f"{name} {value}" for name, value in best.tuned.items()),
                "Metric": f"`{metric}` at {length}",
                "Test value": f"{results.summary[0]['value']:.4f}",
            }
        )
    publish("tuning", rows, text_columns=4)


if __name__ == "__main__":
    main()
