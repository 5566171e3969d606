"""Each model's mean rank over several datasets, and Friedman's test of whether they differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from recbench.core.table import Row
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.statistics import friedman, skippers
from recbench.results.tables import Results

FEWEST_FOR_A_TEST = 3
"""Of datasets, and of models."""


def mean_ranks(parts: Mapping[str, Results]) -> Iterator[Row]:
    """Of the models that sweep nothing and have a value on every dataset."""
    losses: dict[tuple[str, int | None], dict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for part in parts.values():
        for row, loss in _losses(part.at_full_share()):
            losses[row["metric"], row["top_n"]][row["label"]].append(loss)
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


def _losses(results: Results) -> Iterator[tuple[Row, float]]:
    """As in the ranking, a model that skips test ratings comes last."""
    shown = results.manifest.config.table.models or results.manifest.swept
    rows = [row for row in results.summary if row["label"] in shown and not results.swept(row)]
    rows = [row for row in rows if row["value"] is not None]
    coverages = {row["label"]: row["value"] for row in rows if row["metric"] == "test_coverage"}
    for row in rows:
        if not (metric := METRICS[row["metric"]]).descriptive:
            skips = row["label"] in skippers(metric, coverages)
            yield row, np.inf if skips else metric.loss(row["value"])
