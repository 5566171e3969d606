"""What the list models promise beyond the contract."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import LIST_MODELS, all_scores, from_rows, made_up, to_matrix

import recbench
from recbench import InputError
from recbench.contract.recommender import nesting_setting
from recbench.contract.training import learned
from recbench.core import memory
from recbench.data.ids import Ids
from recbench.data.interactions import Interactions
from recbench.models import registry

RATINGS = made_up()
CLICKS = Interactions(RATINGS.users, RATINGS.items, RATINGS.user_ids, RATINGS.item_ids)
PLAYS = replace(CLICKS, values=np.random.default_rng(0).geometric(0.05, len(CLICKS)).astype(float))
BLEND = {"model": "ensemble", "members": ["ease", "ials"], "weights": [1, 2]}


@pytest.fixture(params=[*LIST_MODELS, "blend"])
def model(request):
    return registry.build(BLEND if request.param == "blend" else {"model": request.param})


def two_tastes():
    """Half of the users love cartoons and loathe horror, and the others do the reverse."""
    rng, rows = np.random.default_rng(0), []
    for user in range(200):
        for kind, rating in zip(["cartoon", "horror"], [5, 1] if user % 2 else [1, 5], strict=True):
            rows += [f"u{user},{kind}{n},{rating}" for n in rng.choice(12, 6, replace=False)]
    return from_rows(" ".join(rows))


def test_a_low_rating_is_no_like(model):
    newcomer = from_rows("new,cartoon0,5 new,horror0,1 new,horror1,1 new,horror2,2")
    listed = model.fit(two_tastes()).fold_in(newcomer).recommend(n=20).item
    assert [item[:7] for item in listed[:11]] == ["cartoon"] * 11
    assert not {"horror0", "horror1", "horror2"} & set(listed)
    assert all(item.startswith("horror") for item in model.similar_items("horror0", 3).item)


def test_who_likes_nothing_gets_the_popular_items(model):
    listed = model.fit(RATINGS).fold_in(from_rows("new,3,1")).recommend(n=100).item.astype(int)
    assert sorted(listed) == [item for item in range(40) if item != 3]
    if model.name != "bpr":  # which has its biases to go by
        likes, counts = np.bincount(RATINGS.items, RATINGS.values >= 4), RATINGS.item_counts
        assert list(listed) == sorted(listed, key=lambda item: (-likes[item], -counts[item], item))


@pytest.mark.parametrize("name", ["rp3beta", "list-knn", "slim"])
def test_where_scores_run_out_the_popular_items_follow(name):
    model = registry.build({"model": name, "k": 1}).fit(CLICKS)
    scores, lists = all_scores(model), model.recommend(n=20)
    assert (lists.score == 0).mean() > 0.3
    for user, seen in enumerate(~np.isnan(to_matrix(RATINGS))):
        order = np.lexsort((-CLICKS.item_counts, -scores[user]))
        assert_array_equal(
            lists.item[lists.user == str(user)].astype(int), order[~seen[order]][:20]
        )


def test_neither_the_scale_nor_the_unit_of_amounts_matters(model):
    rescaled = replace(RATINGS, values=5 * RATINGS.values - 15, scale=(-10, 10))
    for one, other in [(RATINGS, rescaled), (PLAYS, replace(PLAYS, values=64 * PLAYS.values))]:
        assert_allclose(all_scores(model.fit(one)), all_scores(model.fit(other)), atol=1e-5)
    assert np.abs(all_scores(model.fit(CLICKS)) - all_scores(model.fit(PLAYS))).max() > 0.01


@pytest.mark.parametrize("data", [RATINGS, CLICKS, PLAYS], ids=["ratings", "clicks", "plays"])
def test_a_newcomer_with_a_known_users_history_is_served_as_they_are(model, data, tmp_path):
    model.fit(data).save(tmp_path / "model")
    twins = replace(data.of_users(np.array([5, 9], dtype=np.int32)), user_ids=Ids(["a", "b"]))
    folded = all_scores(recbench.load_model(tmp_path / "model").fold_in(twins))
    if model.name == "bpr":
        assert np.corrcoef(folded[0], all_scores(model)[5])[0, 1] > 0.9
        assert_array_equal(all_scores(model.fold_in(twins.select(twins.users == 1))), folded[1:])
    else:
        assert_allclose(folded, all_scores(model)[[5, 9]], atol=1e-4)


@pytest.mark.parametrize("name", sorted(set(LIST_MODELS) - {"bpr"}))
def test_an_explanation_names_the_liked_items_that_lead_to_one(name):
    model = registry.build({"model": name}).fit(two_tastes())
    served = model.fold_in(from_rows("new,cartoon0,5 new,cartoon1,3 new,horror0,1"))
    *parts, prediction = served.explain("new", "cartoon2").rows()
    assert [row["part"] for row in parts] == ["item cartoon0", "item cartoon1"]
    assert_allclose([row["preference"] for row in parts], [1, 1 / 3], rtol=1e-6)
    total = sum(row["preference"] * row["weight"] for row in parts)
    assert_allclose(total, prediction["contribution"], rtol=1e-3)


def test_similar_users_share_a_taste(model):
    assert all(int(user[1:]) % 2 for user in model.fit(two_tastes()).similar_users("u7").user)


@pytest.mark.parametrize("rows", ["u,a,1 v,b,1", "u,a,5", "u,a,5 u,b,5 v,a,5 v,b,5 w,c,4"])
def test_degenerate_data_gives_whole_lists(model, rows):
    data = from_rows(rows)
    lists = model.fit(data).recommend()
    assert len(lists.item) == data.n_users * data.n_items - len(data)
    assert np.isfinite(lists.score).all()
    assert np.isfinite(model.similar_items("a").similarity).all()


def test_a_model_too_large_for_memory_is_refused_with_one_that_fits(monkeypatch):
    monkeypatch.setattr(memory, "total_memory", lambda: 4 * 10**9)
    everyone, ids = np.arange(50_000, dtype=np.int32), Ids(map(str, range(50_000)))
    wide = Interactions(everyone, everyone, ids, ids)
    with pytest.raises(InputError, match=r"ease model needs about 10\.\d GB.*Use rp3beta"):
        recbench.EASE().fit(wide)
    assert len(recbench.RP3Beta().fit(wide).recommend("7").item) == 10


def test_a_blend_is_the_weighted_mean_of_standardized_scores():
    blend = registry.build(BLEND).fit(CLICKS)
    ease, ials = (
        (scores - scores.mean(axis=1, keepdims=True)) / scores.std(axis=1, keepdims=True)
        for scores in map(all_scores, blend.members)
    )
    assert_allclose(all_scores(blend), (ease + 2 * ials) / 3, atol=1e-4)
    with pytest.raises(InputError, match="weights: give 2, one for each member"):
        recbench.Ensemble(members=["ease", "ials"], weights=[1])


def test_a_refit_keeps_nothing_of_the_earlier_data():
    few_users = CLICKS.of_users(np.arange(10, dtype=np.int32))
    for first, second in [(CLICKS, few_users), (few_users, CLICKS)]:
        refitted, fresh = recbench.EASE().fit(first).fit(second), recbench.EASE().fit(second)
        assert learned(refitted).keys() == learned(fresh).keys()


@pytest.mark.parametrize("name", ["ials", "bpr"])
def test_fewer_epochs_come_free_and_fold_in_as_a_fit_of_their_own_does(name):
    def scores(epochs):
        models = {"model": {"model": name, "factors": 4, "epochs": epochs}}
        config = {"dataset": CLICKS, "split": {"kind": "new-users"}, "models": models}
        return [row["value"] for row in recbench.run(config).summary]

    assert nesting_setting(registry.build({"model": name})) == "epochs"
    assert sorted(scores([2, 9])) == sorted(scores(2) + scores(9))


def test_a_newcomers_rows_count_as_the_training_rows_did():
    users, items = list("aaabbbcccd"), list("xxxyyyzzzx")
    model = recbench.EASE().fit(Interactions.from_arrays(users, items))
    twin = model.fold_in(Interactions.from_arrays(["new"] * 3, ["x"] * 3))
    assert twin.served_history.values.tolist() == [3]


def test_weights_must_be_positive():
    with pytest.raises(InputError, match="above 0"):
        replace(PLAYS, values=PLAYS.values - 1)


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("ease", "regularization", 1e39),
        ("ials", "regularization", 1e-50),
        ("slim", "regularization", 1e39),
        ("graph-filter", "alpha", 1e39),
        ("rp3beta", "k", 2**63),
    ],
)
def test_settings_beyond_single_precision_are_refused(name, setting, value):
    with pytest.raises(InputError, match=f"{setting}: should be"):
        registry.build({"model": name, setting: value})
