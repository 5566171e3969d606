"""The metrics. Means, intervals and paired tests all follow from each test user's terms."""

# Importing a module adds its metrics to the table, in the order in which they are listed.
from recbench.evaluation.metrics import errors, coverage, lists  # noqa: F401, I001
from recbench.evaluation.metrics.metric import METRICS, Metric, known_metric

__all__ = ["METRICS", "Metric", "known_metric"]
