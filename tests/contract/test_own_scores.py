"""A model's own scoring method gives all its answers, whatever it inherits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import all_pairs, all_scores, csv_rows, from_rows, made_up, to_matrix

import recbench
from recbench import InputError
from recbench.contract import scorers
from recbench.data.interactions import Interactions
from recbench.models import registry
from recbench.models.built_in import BUILT_IN

DATA = made_up()


def planted(users, items):
    """Scores within the scale, with no ties, that no built-in model would give."""
    return 1 + 4 * ((7 * users + 13 * items) % 41) / 41


def estimate(self, users, items):
    return planted(users, items)


def score_items(self, users):
    return planted(users[:, None], np.arange(self.train.n_items))


@pytest.fixture(params=[estimate, score_items], ids=lambda method: method.__name__)
def subclass(request):
    def subclass(parent, **members):
        return type("Mine", (parent,), {request.param.__name__: request.param, **members})

    return subclass


def assert_planted(model):
    assert_allclose(model.predict(*all_pairs(DATA)), planted(*all_pairs(DATA)))
    lists = model.recommend(n=3)
    unseen = np.where(np.isnan(to_matrix(DATA)), planted(*np.indices((60, 40))), 0)
    assert lists.item.astype(int).tolist() == np.argsort(-unseen)[:, :3].ravel().tolist()


@pytest.mark.parametrize("named", [{"name": "mine"}, {}], ids=["named", "nameless"])
@pytest.mark.parametrize("parent", BUILT_IN)
def test_a_subclass_of_a_built_in_model(subclass, parent, named, tmp_path):
    mine = subclass(registry.model_class(parent), **named)
    models = [mine(support_damping=0)]
    if issubclass(mine, recbench.Model):
        models.append(recbench.Ensemble(members=[mine()], support_damping=0))
    for model in models:
        assert_planted(model.fit(DATA))
        model.save(tmp_path / "model.npz")
        loaded = recbench.load_model(tmp_path / "model.npz")
        assert type(loaded) is type(model)
        assert_planted(loaded)
        *parts, prediction = model.explain(3, 4).contribution
        assert_allclose([sum(parts), prediction], planted(3, 4))


@pytest.mark.parametrize("parent", BUILT_IN)
def test_a_subclass_in_a_run_that_sweeps_what_its_parent_nests(subclass, parent, tmp_path):
    mine = subclass(registry.model_class(parent), name="mine")
    subclass(recbench.Model, name="plain", learn=lambda *_: None)
    sweep = {setting: [2, 3]} if (setting := mine().nests) else {}
    models = {"Mine": {"model": "mine", **sweep}, "Plain": "plain"}
    config = {"dataset": DATA, "split": "random", "models": models, "metrics": "catalog_ndcg"}
    config |= {"predictions": True, "figures": {}}
    results = recbench.run(config, out=tmp_path, overrides=["models.*.support_damping=0"])
    rows = csv_rows((tmp_path / "experiment/predictions.csv").read_text())
    users, items, scores = np.array(
        [[r["user"], r["item"], r["prediction"]] for r in rows], float
    ).T
    assert_allclose(scores, planted(users, items), atol=1e-8)
    ndcg = [row["value"] for row in results.metrics if row["metric"] == "catalog_ndcg"]
    assert ndcg == [ndcg[-1]] * (3 if sweep else 2)


@pytest.mark.parametrize("parent", BUILT_IN)
def test_a_subclass_may_build_on_its_parents_scores(parent):
    class Halved(registry.model_class(parent)):
        def score_items(self, users):
            return super().score_items(users) / 2

    class Raised(Halved):
        def estimate(self, users, items):
            return super().estimate(users, items) + 1

    expected = all_scores(registry.model_class(parent)().fit(DATA)) / 2 + 1
    lists = Raised(support_damping=0).fit(DATA).recommend()
    assert_allclose(
        lists.score, expected[lists.user.astype(int), lists.item.astype(int)], atol=1e-4
    )


@pytest.mark.parametrize("method", ["fit", "learn", "iterate"])
def test_a_subclass_that_extends_training_is_trained_for_each_number_of_epochs(method):
    def doubled(self, *arguments, **keywords):
        result = getattr(recbench.ALS, method)(self, *arguments, **keywords)
        epochs = list(result) if method == "iterate" else result
        self.user_factors = 2 * self.user_factors
        return epochs

    type("Doubled", (recbench.ALS,), {"name": "doubled", method: doubled})

    def errors(epochs):
        models = {"D": {"model": "doubled", "epochs": epochs}}
        results = recbench.run({"dataset": DATA, "split": "random", "models": models})
        return [row["value"] for row in results.metrics if row["metric"] == "rmse"]

    assert errors([1, 3]) == errors(1) + errors(3)


@pytest.mark.parametrize("parent", BUILT_IN)
def test_a_subclass_that_changes_nothing_lists_as_its_parent_does(parent):
    class Same(registry.model_class(parent)):
        def estimate(self, users, items):
            return super().estimate(users, items)

    sparse = made_up(density=0.1)
    ours, theirs = (kind().fit(sparse).recommend() for kind in (Same, Same.__base__))
    assert_allclose(ours.score, theirs.score, atol=1e-4)


def test_a_factor_models_own_answer_for_the_unknown_serves_unrated_items_too():
    class Hopeful(recbench.ALS):
        def estimate_unknown(self, users, items):
            return np.full(len(users), 9.0)

    model = Hopeful(support_damping=0).fit(DATA.select(DATA.items != 7))
    assert list(model.predict(3, 7)) == [5]
    assert set(model.recommend(n=1).item) == {"7"}


@pytest.mark.parametrize("hook", ["estimate_steps", "scorer"])
def test_a_former_hook_is_refused_where_it_would_be_ignored(hook):
    with pytest.raises(TypeError, match="are now `make_scorer`"):
        type("Old", (recbench.ALS,), {hook: None})


def test_a_scorer_that_ignores_its_steps_fails_its_own_fit():
    class OneStep(recbench.ItemKNN):
        name = "one-step"

        def make_scorer(self, steps):
            return super().make_scorer(steps[:1])

    models = {"M": {"model": "one-step", "k": [5, 10]}}
    [failure] = recbench.run({"dataset": DATA, "split": "random", "models": models}).failures
    assert "gave the shape (1, 94), and should give an array of the shape (2, 94)" in failure


def test_a_file_whose_class_is_not_defined_is_refused(subclass, tmp_path):
    subclass(recbench.ALS)().fit(DATA).save(tmp_path / "model.npz")
    registry.MODELS.from_program.clear()
    with pytest.raises(InputError, match="unknown model 'Mine'"):
        recbench.load_model(tmp_path / "model.npz")


def test_two_classes_of_one_name_cannot_pass_for_each_other(subclass):
    first, second = subclass(recbench.ALS), subclass(recbench.Baseline)
    with pytest.raises(InputError, match="another class has since taken the name 'Mine'"):
        recbench.Ensemble(members=[first(), second()])


def test_lists_leave_a_models_own_array_alone():
    class Fixed(recbench.ListModel):
        def learn(self, train, rng):
            self.table = planted(*np.indices((60, 40)))

        def score_items(self, users):
            return self.table[users[0] : users[-1] + 1]

    assert_planted(model := Fixed().fit(DATA))
    assert_planted(model)


def test_pairs_are_picked_from_several_blocks_of_rows(monkeypatch):
    monkeypatch.setattr(scorers, "TILE_CELLS", 7 * 40)
    rows = type("Rows", (recbench.ListModel,), {"score_items": score_items, "learn": lambda *_: 0})
    users, items = np.random.default_rng(0).integers(0, 40, (2, 500))
    assert_allclose(rows().fit(DATA).predict(users, items), planted(users, items))


def test_interactions_without_values_suit_a_list_model_but_no_rating_model(tmp_path):
    clicks = Interactions(DATA.users, DATA.items, DATA.user_ids, DATA.item_ids)
    recbench.Popularity().fit(clicks).save(tmp_path / "model.npz")
    loaded, rated = recbench.load_model(tmp_path / "model.npz"), recbench.Popularity().fit(DATA)
    assert list(loaded.recommend().item) == list(rated.recommend().item)
    new = from_rows("new,3,5 7,4,1")
    newcomer = Interactions(new.users, new.items, new.user_ids, new.item_ids)
    assert list(loaded.fold_in(newcomer).recommend().item) == list(
        rated.fold_in(newcomer).recommend().item
    )
    with pytest.raises(InputError, match="als takes Ratings"):
        recbench.ALS().fit(clicks)
