"""Searches of ranges: what they try, what they skip, and what they may not look at."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx
from support import cut, ids_of, made_up

import recbench
from recbench.config.schema import Config
from recbench.models import registry
from recbench.models.built_in import BUILT_IN
from recbench.results.best_settings import final_settings

DATA = made_up()
DAMPING = {"user_damping": {"low": 0.1, "high": 100, "log": True}}


def run(model, trials=8, **keys):
    config = {"dataset": DATA, "split": "random", "models": {"M": model}}
    options = {key: keys.pop(key) for key in ("jobs", "fresh") if key in keys}
    return recbench.run(config | {"tuning": {"trials": trials}} | keys, **options)


@pytest.fixture
def bowl():
    """Its error is the distance of `x` from 0.3 and of `n` from 4, plus what `epochs` leaves."""

    class Bowl(recbench.Model):
        name, nests, ran = "bowl", "epochs", Counter()
        search_space = {"x": {"low": 0, "high": 1}}  # noqa: RUF012

        class Settings(recbench.Settings):
            x: float = 0.9
            n: int = 4
            epochs: int = 3

        def iterate(self, train, rng):
            s = self.settings
            if s.x > 1:
                raise recbench.FitError("too far.")
            for epoch in range(1, s.epochs + 1):
                self.ran[s.x] = max(self.ran[s.x], epoch)
                self.error = abs(s.x - 0.3) + abs(s.n - 4) / 10 + abs(epoch - 3) / 100
                yield

        def estimate(self, users, items):
            truth = DATA.values[DATA.find(users, items)]
            return truth + np.where(truth > 3, -self.error, self.error)

    return Bowl


def test_tpe_starts_at_the_default_and_closes_in_on_the_best(bowl):
    results = run({"model": "bowl", "tune": "auto"}, trials=30)
    tried = np.array([row["x"] for row in results.tuning])
    assert (len(tried), tried[0]) == (30, 0.9)
    assert [row["value"] for row in results.tuning] == approx(abs(tried - 0.3))
    assert np.median(abs(tried[15:] - 0.3)) < 0.15  # by chance, it would be 0.25
    best = tried[abs(tried - 0.3).argmin()]
    assert results.summary[0]["value"] == approx(abs(best - 0.3))
    assert final_settings(results.manifest, "M", {})["x"] == best


def test_whole_numbers_stay_whole_and_ranges_hold(bowl):
    tune = {"n": {"low": 1, "high": 9}, "x": {"low": 1e-4, "high": 1, "log": True}}
    rows = run({"model": "bowl", "tune": tune}, trials=20).tuning
    assert all(type(row["n"]) is int and 1 <= row["n"] <= 9 for row in rows)
    assert 1e-4 <= min(row["x"] for row in rows) < 0.01


def test_a_fit_stops_when_it_ceases_to_improve_and_is_pruned_when_it_trails(bowl):
    tune = {"x": {"low": 0, "high": 1}, "epochs": list(range(1, 21))}
    results = run({"model": "bowl", "tune": tune}, trials=20)
    assert bowl.ran[0.9] == 3 + 2
    assert set(bowl.ran.values()) >= {1, 5}
    assert max(bowl.ran.values()) == 5
    assert len(results.tuning) == 20
    assert results.manifest.best_settings[0].tuned["epochs"] == 3


def test_a_grid_is_tried_whole(bowl):
    rows = run(
        {"model": "bowl", "tune": {"x": [0.1, 0.9], "epochs": [1, 3, 9, 20]}}, trials=2
    ).tuning
    assert len([row for row in rows if row["value"]]) == 8


def test_a_candidate_that_fails_is_no_failure_unless_all_do(bowl):
    some = run({"model": "bowl", "tune": {"x": {"low": 0, "high": 3}}})
    assert not some.failures
    assert "discarded" in some.manifest.notes[0]
    assert run({"model": "bowl", "tune": {"x": {"low": 2, "high": 3}}}).failures


def test_a_search_that_trails_the_leader_ends(bowl):
    models = {
        "Near": {"model": "bowl", "tune": "auto"},
        "Far": {"model": "bowl", "n": 20, "tune": "auto"},
    }
    rows = run(None, models=models, tuning={"trials": 6, "margin": 0.5}).tuning
    assert Counter(row["label"] for row in rows) == {"Near": 6, "Far": 1}


def test_a_model_has_its_own_tuning():
    own = {"trials": 3, "metric": "catalog_ndcg", "validation": 0.3}
    shared = {"model": "baseline", "tune": DAMPING}
    results = run(None, trials=5, models={"A": shared, "B": shared | {"tuning": own}})
    counts = Counter((row["label"], row["metric"]) for row in results.tuning)
    assert counts == {("A", "rmse"): 5, ("B", "catalog_ndcg"): 3}
    assert "tuning" not in final_settings(results.manifest, "B", {})


def test_threads_and_the_cache_change_nothing_but_the_seed_does(private_cache):
    model, split = {"model": "biased-mf", "tune": "auto"}, {"kind": "kfold", "folds": 2}
    first = run(model, split=split, jobs=1)
    assert run(model, split=split, jobs=4, fresh=True).tuning == first.tuning
    for entry in sorted(private_cache.glob("*.npz"))[::2]:
        entry.unlink()
    resumed = run(model, split=split)
    assert {fit.status for fit in resumed.manifest.fits} == {"done", "cached"}
    assert (resumed.tuning, resumed.metrics) == (first.tuning, first.metrics)
    assert {fit.status for fit in run(model, split=split).manifest.fits} == {"cached"}
    reseeded = run(model | {"seed": 1}, split=split)
    assert reseeded.tuning[1]["regularization"] != first.tuning[1]["regularization"]


@pytest.mark.parametrize("name", ["ials", "als"])
def test_no_test_rating_influences_a_choice(name, tmp_path):
    train, test = cut(DATA, share=0.3)

    def tuning(ratings):
        rows = zip(*ids_of(test), ratings, strict=False)
        (path := tmp_path / "test.csv").write_text("".join(f"{u},{i},{r}\n" for u, i, r in rows))
        split = {"kind": "file", "path": str(path)}
        return run({"model": name, "tune": "auto"}, 4, dataset=train, split=split).tuning

    assert tuning(test.values) == tuning(6 - test.values[:50])


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_model_has_a_space_that_works_and_is_stored(name):
    results = run({"model": name, "tune": "auto"}, trials=2)
    assert {fit.status for fit in results.manifest.fits} == {"done"}
    stored = results.manifest.config.models["M"]
    assert (
        Config.parse({"dataset": "ml-1m", "models": {"M": stored}}).models["M"].written() == stored
    )
    registry.build(final_settings(results.manifest, "M", {})).fit(DATA)


@pytest.mark.parametrize("name", ["ease", "slim", "rp3beta", "als"])
def test_the_first_candidate_is_the_model_with_its_defaults(name):
    default = run({"model": name, "tune": {"seed": [0]}}).tuning[0]["value"]
    assert run({"model": name, "tune": "auto"}, 1).tuning[0]["value"] == approx(default, rel=2e-3)


def test_auto_leaves_given_settings_alone_in_nested_models_too():
    members = ["ease", {"model": "ials", "factors": 4}]
    results = run({"model": "ensemble", "members": members, "weights": [1, 3], "tune": "auto"}, 3)
    [best] = results.manifest.best_settings
    names = "members.0.regularization members.1.unseen_weight members.1.regularization"
    assert list(best.tuned) == names.split()
    final = final_settings(results.manifest, "M", {"members.1.epochs": 2})
    assert final["members"][1]["epochs"] == 2
    assert final["members"][0]["regularization"] == best.tuned["members.0.regularization"]
    assert (final["members"][1]["factors"], final["weights"]) == (4, [1, 3])


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ({"tune": "automatic"}, "should be auto"),
        ({"tune": {"regularization": {"low": 2, "high": 1}}}, "above `low`"),
        ({"tune": {"regularization": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ({"tune": {"regularization": {"low": -1, "high": 1}}}, "greater than or equal to 0"),
        ({"tune": {"regularization": {"low": 1}}}, "high: this key is required"),
        ({"tune": {"factors": {"low": 1.5, "high": 4}}}, "valid integer"),
        ({"tune": {"regularisation": {"within": 2}}}, "Did you mean 'regularization'"),
        ({"tune": {"penalty": {"within": 2}}}, "no number above 0"),
        ({"tune": {"base.factors": [1, 2]}}, "no nested model"),
        ({"regularization": {"low": 1, "high": 2}}, "under `tune`"),
        ({"tune": "auto", "tuning": {"trails": 3}}, "Did you mean 'trials'"),
        ({"tune": "auto", "tuning": {"trials": 10**6}}, "the limit is"),
    ],
)
def test_mistakes(model, complaint):
    with pytest.raises(recbench.InputError, match=complaint):
        run({"model": "als"} | model)


def test_auto_needs_a_space(bowl):
    bowl.search_space = None
    with pytest.raises(recbench.InputError, match="no `search_space`"):
        run({"model": "bowl", "tune": "auto"})


def test_a_space_may_cover_a_required_setting(bowl):
    class Demanding(bowl):
        name = "demanding"

        class Settings(bowl.Settings):
            x: float

    assert run({"model": "demanding", "tune": "auto"}, 2).tuning[0]["x"] == 0.5


def test_mistakes_with_nested_settings():
    tune = {"base.factors": {"low": 2, "high": 5}}
    with pytest.raises(recbench.InputError, match="base has several values"):
        run({"model": "factor-knn", "base": ["als", "biased-mf"], "tune": tune})
    with pytest.raises(recbench.InputError, match="no nested model"):
        run({"model": "ensemble", "weights": [1, 1], "tune": {"weights.0": [1, 2]}})
