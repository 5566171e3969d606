"""Each model's mean rank over several datasets, and Friedman's test of whether they differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from recbench.core.table import Row
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import friedman
from recbench.results.tables import Results

FEWEST_FOR_A_TEST = 3
"""Of datasets, and of models."""


def mean_ranks(parts: Mapping[str, Results]) -> Iterator[Row]:
    """Of the models that sweep nothing and have a value on every dataset."""
    losses: dict[tuple[str, int | None], dict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for results in (part.at_full_share() for part in parts.values()):
        shown = results.manifest.config.table.models or results.manifest.swept
        for row in results.summary:
            metric, label = METRICS[row["metric"]], row["label"]
            if (
                label in shown
                and row["value"] is not None
                and not (metric.descriptive or results.swept(row))
            ):
                losses[metric.name, row["top_n"]][label].append(metric.loss(row["value"]))
    for (name, top_n), by_label in losses.items():
        labels = [label for label, values in by_label.items() if len(values) == len(parts)]
        if min(len(labels), len(parts)) < 2:
            continue
        ranks, p = friedman(np.array([by_label[label] for label in labels]).T)
        test = {
            "datasets": len(parts),
            "friedman_p": p if min(len(labels), len(parts)) >= FEWEST_FOR_A_TEST else None,
        }
        for label, rank in zip(labels, ranks.tolist(), strict=True):
            yield {"top_n": top_n, "metric": name, "label": label, "mean_rank": rank, **test}
