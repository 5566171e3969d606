"""The runner: searches in rounds, epochs from one fit, held-out users, and what fits are asked."""

from dataclasses import FrozenInstanceError
from math import inf

import numpy as np
import pytest
from pytest import approx
from support import ids_of, made_up, rmse

import recbench
from recbench.config.source import ConfigSource
from recbench.contract.scorers import PairScorer
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import Random
from recbench.experiment import study
from recbench.experiment.cache import Cache
from recbench.experiment.datasets import Datasets
from recbench.experiment.executors.local import Local
from recbench.experiment.experiment import Experiment
from recbench.experiment.runner import Runner

DATA = made_up()


def run(model, **keys):
    return recbench.run({"dataset": DATA, "split": "random", "models": {"M": model}} | keys)


def values(rows):
    return [row["value"] for row in rows]


def test_a_search_is_asked_again_after_it_is_told(monkeypatch):
    told = []

    class Stepwise:
        """Tries one value at a time, until one fails."""

        def __init__(self, grid):
            self.left = [{"learning_rate": rate} for rate in grid["learning_rate"]]

        def ask(self):
            return [] if inf in told else [self.left.pop(0)]

        def tell(self, losses):
            told.extend(losses)

    monkeypatch.setattr(study, "GridSearch", Stepwise)
    results = run({"model": "biased-mf", "tune": {"learning_rate": [0.0001, 0.02, 9, 0.03]}})
    tried = [(row["learning_rate"], row["chosen"]) for row in results.tuning]
    assert tried == [(0.0001, False), (0.02, True), (9, False)]
    assert told == approx([*values(results.tuning[:2]), inf])
    assert results.manifest.best_settings[0].tuned == {"learning_rate": 0.02}


@pytest.mark.parametrize(
    "model",
    [
        {"model": "als"},
        {"model": "biased-mf", "decay": 0.9},
        {"model": "gradient-mf"},
        {"model": "uv-decomposition"},
        {"model": "uv-decomposition", "stop_gain": 9},
    ],
    ids=str,
)
def test_a_sweep_of_epochs_is_one_fit_with_the_numbers_of_several(model):
    metrics = {"metrics": ["rmse", "catalog_ndcg"]}
    swept = run(model | {"epochs": [1, 2, 5]}, **metrics)
    alone = [run(model | {"epochs": epochs}, **metrics) for epochs in (1, 2, 5)]
    assert len(swept.manifest.fits) == 1
    assert values(swept.metrics) == [value for each in alone for value in values(each.metrics)]
    seconds = [row["fit_seconds"] for row in swept.timings]
    assert seconds == sorted(seconds)


def test_a_plugins_epochs_are_validated_within_one_fit():
    started = []

    class Climber(recbench.Model):
        name, nests = "climber", "epochs"

        class Settings(recbench.Settings):
            epochs: int = 1

        def iterate(self, train, rng):
            started.append(self.settings.epochs)
            for epoch in range(1, self.settings.epochs + 1):
                self.level = epoch
                yield

        def estimate(self, users, items):
            return np.full(len(users), self.level)

    results = run({"model": "climber", "tune": {"epochs": [1, 3, 5]}})
    assert [row["chosen"] for row in results.tuning] == [False, True, False]
    assert started == [5, 3]


def test_a_late_divergence_spares_the_earlier_epochs():
    class Brittle(recbench.ALS):
        name, nests = "brittle", "epochs"

        def iterate(self, train, rng):
            for epoch, _ in enumerate(super().iterate(train, rng)):
                if epoch == 5:
                    raise self.diverged("")
                yield

    results = run({"model": "brittle", "tune": {"epochs": [1, 3, 9]}})
    assert [row["value"] is None for row in results.tuning] == [False, False, True]
    assert [(fit.settings, fit.stage) for fit in results.manifest.failed_fits] == [
        ("epochs=9", "validation")
    ]
    [best] = results.manifest.best_settings
    assert values(results.metrics) == values(run({"model": "brittle", **best.tuned}).metrics)


def test_a_fit_gives_only_what_its_metrics_need_and_the_run_is_frozen():
    datasets = Datasets(None)
    config = {
        "dataset": DATA,
        "split": "random",
        "models": {"M": {"model": "als", "tune": {"factors": [2]}}},
        "tuning": {"metric": "catalog_ndcg"},
    }
    experiment = Experiment(ConfigSource(datasets.holding(config)), datasets)
    cache = Cache(experiment.folds, [], fresh=True)
    ended = Runner(experiment, cache, Local(experiment.folds)).run()
    assert [(fit.predicts, fit.list_length) for fit in ended.plan.fits] == [(False, 10), (True, 0)]
    validation, test = map(ended.outcome, ended.plan.fits)
    assert (len(validation.validation_scores), validation.items, test.items) == (1, None, None)
    with pytest.raises(FrozenInstanceError):
        ended.winners = ()
    with pytest.raises(TypeError):
        ended.statuses[next(iter(ended.statuses))] = "failed"


def test_a_scorer_gets_the_time_of_each_test_pair():
    class ByTime(PairScorer):
        def pairs(self, pairs):
            return DATA.values[np.argsort(DATA.times)][None, (pairs.times - 1e9).astype(int)]

    class Oracle(recbench.Baseline):
        name = "oracle"

        def make_scorer(self, steps):
            return ByTime(None)

    assert run("oracle").metrics[0]["value"] == 0


class NewUsers(Random):
    holds_users_out = True

    def draw(self, data, stream, index):
        return super().draw(data, stream, index) & (data.users % 3 == 0)


def test_held_out_users_train_nothing_and_are_folded_in():
    folds = Folds(DATA, NewUsers(test=0.5), seed=0)
    fold = folds.divide(FoldKey(0))
    holdout = fold.holdout(4)
    assert set(fold.revealed.users) == set(fold.test.users) == set(range(0, 60, 3))
    assert len(fold.train) == np.count_nonzero(DATA.users % 3) == holdout.item_counts.sum()
    assert len(fold.train) + len(fold.revealed) + len(fold.test) == len(DATA)
    inner = folds.divide(FoldKey(0, validation=0.1))
    assert len(inner.train) + len(inner.test) == len(fold.train)

    newcomers = recbench.Ratings.from_arrays(*ids_of(fold.revealed), fold.revealed.values)
    expected = rmse(recbench.ALS().fit(fold.train).fold_in(newcomers), fold.test)
    assert run("als", split=NewUsers(test=0.5)).metrics[0]["value"] == approx(expected)
