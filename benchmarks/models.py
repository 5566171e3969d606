"""Every model, similarity and metric through the Python API, on a small and a larger dataset."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

import recbench
from benchmarks.measuring import figure, held_out, pairs, publish, seconds
from recbench.contract.scoring import top_lists
from recbench.evaluation.answers import Answers, Lists, Predictions
from recbench.evaluation.folds import Fold
from recbench.evaluation.metrics import METRICS
from recbench.models import registry
from recbench.models.built_in import BUILT_IN
from recbench.models.neighbors.similarities import MEASURES

DATASETS = ("ml-100k", "ml-1m")
Times = dict[str, float]


def time_model(name: str, data: recbench.Ratings) -> Times:
    (train, test), model = held_out(data), registry.build({"model": name})
    return {
        "fit": seconds(lambda: model.fit(replace(train))),  # a copy has nothing precomputed
        "predict": seconds(partial(model.predict, *pairs(test))),
        "all lists": seconds(model.recommend),
    }


def time_similarity(name: str, data: recbench.Ratings) -> Times:
    train, test = held_out(data)
    asked = pairs(test)
    return {
        kind.name: seconds(
            lambda kind=kind: kind(similarity=name).fit(replace(train)).predict(*asked)
        )
        for kind in (recbench.UserKNN, recbench.ItemKNN)
    }


def time_metrics(kind: str, data: recbench.Ratings) -> Times:
    fold = Fold(*held_out(data))
    holdout, model = fold.holdout(4), recbench.Baseline().fit(fold.train)
    scores, lists = model.predict(*pairs(holdout.test)), top_lists(model, holdout.users, 10)

    def unseen_answers() -> Answers:
        """With nothing worked out yet."""
        predictions = Predictions(holdout, scores, ~np.isnan(scores))
        return Answers(holdout, predictions, Lists(holdout, lists.items[0], lists.covered[0]))

    metrics = [metric for metric in METRICS.values() if metric.kind == kind]
    return {"slowest": max(seconds(lambda m=m: m.terms(unseen_answers(), 10)) for m in metrics)}


def main() -> None:
    datasets = {name: recbench.load(name) for name in DATASETS}

    def table(title: str, names: list[str], time: Callable[[str, recbench.Ratings], Times]) -> None:
        rows = [
            {title: f"`{name}`"}
            | {
                f"{dataset} {step}": figure(1000 * spent)
                for dataset, data in datasets.items()
                for step, spent in time(name, data).items()
            }
            for name in names
        ]
        publish(f"time-{title.split()[0].lower()}", rows)

    table("Model", list(BUILT_IN), time_model)
    table("Similarity", list(MEASURES), time_similarity)
    table("Metric kind", list(dict.fromkeys(m.kind for m in METRICS.values())), time_metrics)


if __name__ == "__main__":
    main()
