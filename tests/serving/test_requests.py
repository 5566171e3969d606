"""Filters, visitors, whole catalogs and models without their users, for every model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import all_scores, from_rows, made_up

import recbench
from recbench.models import registry
from recbench.models.built_in import BUILT_IN

DATA = made_up(users=90, density=0.3)
STOCK, BANNED = list(map(str, range(0, 40, 2))), ["2", "4", "5"]
NEWCOMERS = from_rows("ana,1,5 ana,2,1 ana,7,4 bo,3,2 bo,9,5")
NEED_USERS = ["user-knn", "item-knn", "factor-knn", "slope-one", "clusters", "ensemble"]
NO_SIMILAR = ["baseline", "popularity", "slope-one", "co-clustering", "clusters"]


def fitted(name, **settings):
    return registry.build({"model": name, **settings}).fit(DATA)


def scores_by(table, column="user", value="score"):
    lists = {}
    for row in table.rows():
        lists.setdefault(row[column], {})[row["item"]] = row[value]
    return lists


def assert_cut_from(found, whole, allowed, n):
    """Items that all but tie may swap, so the lists are compared by their scores."""
    assert found.keys() == whole.keys()
    for owner, scores in found.items():
        expected = [score for item, score in whole[owner].items() if item in allowed][:n]
        assert scores.keys() <= allowed
        if expected:
            assert_allclose(list(scores.values()), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("users", [None, ["7"]], ids=["all", "one"])
def test_filters_apply_before_the_cut(name, users):
    model = fitted(name)
    found = model.recommend(users, 5, items=[*STOCK, "not yet known"], exclude=set(BANNED))
    assert_cut_from(
        scores_by(found), scores_by(model.recommend(users, 40)), {*STOCK} - {*BANNED}, 5
    )


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - NO_SIMILAR))
def test_similar_items_of_the_whole_catalog(name):
    model = fitted(name)
    every = scores_by(model.similar_items(n=4), "of", "similarity")
    assert list(every) == list(model.ids("item"))
    for item in ("0", "17"):
        values = np.nan_to_num(model.closeness("item", int(item))[1])
        assert_allclose(list(every[item].values()), values[list(map(int, every[item]))], 1e-5)
        assert_allclose(model.similar_items(item, 4).similarity, list(every[item].values()), 1e-5)
    assert set(model.similar_items(items=STOCK, exclude=BANNED).item) <= {*STOCK} - {*BANNED}


def test_an_item_with_no_neighbor_gets_the_most_liked():
    ratings = from_rows("a,x,5 a,y,5 b,x,5 b,y,1 c,x,4 c,w,1 d,w,1 e,w,1 f,alone,5")
    for model in (recbench.ListKNN(), recbench.EASE(), recbench.ItemKNN()):
        found = model.fit(ratings).similar_items(n=2)
        assert scores_by(found, "of", "similarity")["alone"] == {"x": 0, "y": 0}


def test_min_score_applies_before_the_cut():
    model = fitted("als")
    whole = model.recommend(n=40)
    good = [row for row in whole.rows() if row["prediction"] >= 4]
    firsts = {row["user"]: row["item"] for row in reversed(good)}
    assert any(row["rank"] > 1 and firsts[row["user"]] == row["item"] for row in good)
    found = model.recommend(n=1, min_score=4)
    assert dict(zip(found.user, found.item, strict=True)) == firsts


@pytest.mark.parametrize("name", ["ials", "list-knn", "als"])
def test_seen_items_may_be_included(name):
    model = fitted(name, support_damping=0)
    found = model.recommend(n=3, include_seen=True).score.reshape(-1, 3)
    assert_allclose(found, -np.sort(-all_scores(model))[:, :3], rtol=1e-4)


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"popularity"}))
def test_a_visitor_gets_the_most_liked_items(name):
    likes = np.bincount(DATA.items[DATA.values >= 4], minlength=40)
    found = fitted(name).recommend(n=3, anonymous=True, items=STOCK)
    assert list(found.score) == sorted(likes[::2])[:-4:-1] == list(likes[found.item.astype(int)])
    assert set(found.user) == {"anonymous"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_nobody_in_a_batch_is_left_without_a_list(name):
    likes = recbench.Interactions.from_arrays(["ana", "bo", "cy"], ["3", "brand new", "3"])
    assert list(fitted(name).fold_in(likes).recommend(n=2).user) == [
        "ana",
        "ana",
        "bo",
        "bo",
        "cy",
        "cy",
    ]


def test_a_ranker_that_abstains_is_helped_out():
    class Silent(recbench.ListModel):
        def learn(self, train, rng):
            pass

        def score_items(self, users):
            return np.full((len(users), 40), np.nan)

    assert len(Silent().fit(DATA).recommend(n=2).item) == 2 * 90
    assert len(Silent(fallback="none").fit(DATA).recommend(n=2).item) == 0


@pytest.mark.parametrize(
    ("filters", "complaint"),
    [
        ({"items": ["tt1"]}, "knows none"),
        ({"items": []}, "empty"),
        ({"items": 1, "exclude": 1}, "no item"),
    ],
)
def test_filters_that_leave_nothing_are_refused(filters, complaint):
    with pytest.raises(recbench.InputError, match=complaint):
        fitted("ease").recommend(**filters)


@pytest.mark.parametrize(
    ("description", "users"),
    [
        *(({"model": name}, 90) for name in BUILT_IN if name not in NEED_USERS),
        ({"model": "ease"}, 23),
        ({"model": "graph-filter"}, 23),
        ({"model": "ensemble", "members": ["ease", "ials"]}, 23),
        ({"model": "als", "fallback": "baseline"}, 90),
    ],
    ids=str,
)
def test_a_model_without_its_users_serves_as_before(description, users, tmp_path):
    whole = made_up(users=users)
    named = recbench.Ratings.from_arrays(
        [f"person{user}" for user in whole.users], whole.items, whole.values, whole.times
    ).with_item_info(range(40), features=whole.item_info.features)
    named = named.with_user_info(
        [f"person{n}" for n in range(users)], features=whole.user_info.features
    )
    model = registry.build(description).fit(named)
    before = model.recommend().rows()
    model.without_users().save(path := tmp_path / "model.npz")
    assert model.recommend().rows() == before
    assert b"person" not in path.read_bytes()
    with np.load(path) as arrays:
        assert not {users, users + 1, len(named)} & {n for a in arrays.values() for n in a.shape}
    bare = recbench.load_model(path)
    for ask in (lambda m: m.fold_in(NEWCOMERS).recommend(), lambda m: m.recommend(anonymous=True)):
        assert_allclose(ask(bare).score, ask(model).score, rtol=1e-3, atol=1e-5)
    with pytest.raises(recbench.InputError, match="saved without its users"):
        bare.recommend()


def test_models_that_may_hold_their_users_refuse():
    class Mine(recbench.EASE):
        pass

    for model in (*map(fitted, NEED_USERS), fitted("regression", known="users"), Mine().fit(DATA)):
        with pytest.raises(recbench.InputError, match=r"users' data|their features"):
            model.without_users()


@pytest.mark.parametrize("name", ["ials", "bpr", "biased-mf", "funk-svd", "bayesian-svdpp"])
def test_embeddings_multiply_to_the_scores(name):
    for model in (whole := fitted(name), whole.fold_in(NEWCOMERS)):
        users, items = model.embeddings("user"), model.embeddings("item")
        assert (len(users), len(items)) == (len(model.ids("user")), len(model.ids("item")))
        assert_allclose(users @ items.T, all_scores(model), atol=1e-4)
    assert list(model.ids("user")) == ["ana", "bo"]


def test_short_lists_of_similar_items_are_completed():
    found = scores_by(fitted("list-knn", k=3).similar_items(items=STOCK), "of", "similarity")
    assert all(len(others) == 10 and item not in others for item, others in found.items())
    assert any(0 < np.count_nonzero(list(others.values())) < 10 for others in found.values())


@pytest.mark.parametrize("name", ["ease", "ials", "rp3beta"])
def test_someone_of_whom_no_like_is_known_gets_the_most_liked(name):
    model = fitted(name)
    found = model.fold_in(from_rows("ana,1,5 bo,unknown,5")).recommend("bo")
    assert list(found.item) == list(model.recommend(anonymous=True).item)
