"""Lists and similar items that a person would not be embarrassed by, and what files give away."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import cli, csv_rows, from_rows, ids_of, made_up

import recbench
from recbench import InputError

DATA = made_up()
CARTOONS = from_rows("new,1,5 new,364,5 new,6377,5")
CLASSES = [
    *(
        "Baseline",
        "Popularity",
        "UserKNN",
        "ItemKNN",
        "FactorKNN",
        "FunkSVD",
        "TruncatedSVD",
        "ALS",
    ),
    *(
        "BiasedMF",
        "BayesianMF",
        "GradientMF",
        "UVDecomposition",
        "Regression",
        "Clusters",
        "Ensemble",
    ),
]


@pytest.mark.parametrize("kind", CLASSES)
def test_top_ratings_alone_bring_well_supported_films(real, kind):
    data = real("ml-latest-small")
    lists = getattr(recbench, kind)().fit(data).fold_in(CARTOONS).recommend()
    counts = data.item_counts[data.item_ids.find(lists.item)]
    assert len(counts) == 10
    assert np.median(counts) >= 20


@pytest.mark.parametrize("kind", ["Baseline", "ALS", "UserKNN"])
def test_so_do_those_of_trained_users(real, kind):
    data = real("movietweetings/ratings.dat")
    users = data.user_ids.labels[data.user_means == 10][:300]
    lists = getattr(recbench, kind)().fit(data).recommend(users)
    assert len(lists.item) == 3000
    assert np.mean(data.item_counts[data.item_ids.find(lists.item)] <= 2) < 0.01


def test_toy_story_is_like_other_cartoons(real):
    data = real("ml-latest-small")
    model = recbench.BayesianMF().fit(data)
    animation = data.item_info.features[:, data.item_info.feature_names.index("genres=animation")]
    assert animation[data.item_ids.find(model.similar_items(1).item)].sum() >= 4


def test_similarity_is_the_cosine_times_trust():
    model = recbench.ALS().fit(DATA)
    unit = model.item_factors / np.linalg.norm(model.item_factors, axis=1, keepdims=True)
    expected = unit @ unit[3] * DATA.item_counts / (DATA.item_counts + 50)
    found = model.similar_items(3, n=39)
    assert_allclose(found.similarity, np.sort(np.delete(expected, 3))[::-1], atol=1e-6)
    assert_allclose(found.similarity, expected[found.item.astype(int)], atol=1e-6)


def test_several_items_are_all_answered_or_refused(workdir):
    (model := recbench.ALS().fit(DATA)).save("m.npz")
    rows = csv_rows(cli("similar", "m.npz", "--item", 1, "--item", 7, "-n", 2).stdout)
    assert [row["of"] for row in rows] == ["1", "1", "7", "7"]
    assert [row["item"] for row in rows[2:]] == list(model.similar_items(7, n=2).item)
    assert "distance" in cli("similar", "m.npz", "--user", 1, "--by", "distance").stdout
    for words in (
        "explain m.npz --user 1 --item 2 --item 3",
        "recommend m.npz --ratings a.csv --ratings b.csv",
        "train ratings.csv --model als --model baseline --out n.npz",
        "data info ratings.csv --missing 0 --missing 9",
    ):
        assert "once, not 2 times" in cli(*words.split(), status=2).stderr
    with pytest.raises(InputError, match="give one item, not 2"):
        model.explain(1, [2, 3])


def test_a_list_shows_predictions_and_filters_on_them():
    model = recbench.BiasedMF().fit(DATA)
    lists, kept = model.recommend(), model.recommend(min_score=3.8)
    assert_allclose(lists.prediction, model.predict(lists.user, lists.item))
    assert list(kept.item) == list(lists.item[lists.prediction >= 3.8]) != []
    assert all(
        list(kept.rank[kept.user == u]) == [*range(1, 1 + sum(kept.user == u))] for u in kept.user
    )
    assert "prediction" not in recbench.Popularity().fit(DATA).recommend()


def test_a_user_who_is_folded_in_is_not_their_own_neighbor():
    train = from_rows("u,a,5 u,b,1 v,a,4 v,b,2 v,c,5")
    model = recbench.UserKNN(k=1, neighborhood="fixed", fallback="none").fit(train)
    assert list(model.fold_in(from_rows("u,b,1")).recommend().item) == ["c"]
    by_factors = recbench.FactorKNN(k=5).fit(DATA)
    known = DATA.select(DATA.users == 7)
    assert "user 7" not in by_factors.fold_in(known).explain(7, ids_of(known)[1][0]).part


def test_folding_in_a_selection_is_the_same_after_a_save_and_load(tmp_path):
    (model := recbench.ALS().fit(DATA)).save(tmp_path / "m.npz")
    few = DATA.select(np.arange(len(DATA)) < 3)
    before, after = (
        m.fold_in(few).recommend() for m in (model, recbench.load_model(tmp_path / "m.npz"))
    )
    assert before.rows() == after.rows()
    assert set(before.user) == {"0"}


def stored(model, path):
    model.save(path)
    with np.load(path) as file:
        arrays = [file[name] for name in file.files]
    columns = {"values": DATA.values, "times": DATA.times}
    columns |= {"item features": DATA.item_info.features, "user features": DATA.user_info.features}
    return {name for name in columns if any(np.array_equal(a, columns[name]) for a in arrays)}


@pytest.mark.parametrize("kind", CLASSES)
def test_a_model_file_holds_only_what_the_model_needs(kind, tmp_path):
    noted = replace(DATA, origin=replace(DATA.origin, notes=("Added the ratings of 'ann'.",)))
    expected = {"Popularity": set(), "Regression": {"values", "item features"}}.get(
        kind, {"values"}
    )
    assert stored(getattr(recbench, kind)().fit(noted), tmp_path / "m.npz") == expected
    assert b"'ann'" not in (tmp_path / "m.npz").read_bytes()


def test_a_users_own_model_keeps_all_that_it_may_read_unless_it_says(tmp_path):
    class Dated(recbench.Baseline):
        pass

    class Modest(Dated):
        needs = frozenset(["values", "times"])

    assert len(stored(recbench.Ensemble(members=[Dated()]).fit(DATA), tmp_path / "m.npz")) == 4
    assert stored(Modest().fit(DATA), tmp_path / "m.npz") == {"values", "times"}
