"""Each kernel against its plain twin. `test_builds` runs this file again on the other builds."""

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import all_pairs, all_scores, from_matrix, made_up, to_matrix

import recbench
from recbench.contract.scorers import PairScorer
from recbench.contract.scoring import top_lists
from recbench.contract.top_n import NO_ITEM
from recbench.core.arrays import padded_zeros
from recbench.data.pairs import Pairs
from recbench.kernels import loops
from recbench.models.factor_scorer import add_products
from recbench.models.factorization import funk_schedule, svdpp
from recbench.models.factorization.biased_mf import Tiles
from recbench.models.factorization.ridge import solve_ridge
from recbench.models.factorization.uv_decomposition import Descent
from recbench.models.neighbors import aggregation, neighborhoods
from recbench.models.neighbors.similarities import MEASURES

seeds = st.integers(0, 2**32 - 1)


def random_matrix(seed, users=9, items=8):
    """Few distinct values, and so many ties, zero rows, empty rows and empty columns."""
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-2, 3, (users, items)).astype(float)
    matrix[rng.random(matrix.shape) < rng.uniform(0.2, 0.85)] = np.nan
    matrix[0, 0] = 1
    return matrix


def similarity_matrix(model):
    return np.array([model.closeness("user", u)[1] for u in range(model.train.n_users)])


@given(seeds)
def test_transposing_and_group_sums(seed):
    matrix = random_matrix(seed)
    ratings = from_matrix(matrix, (-2, 2))
    assert_array_equal(to_matrix(ratings.transposed), matrix.T)
    assert_array_equal(ratings.transposed.values, matrix.T[~np.isnan(matrix.T)])
    assert_array_equal(ratings.item_sums(ratings.values), np.nansum(matrix, axis=0))


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), max_size=40), st.booleans())
def test_sorted_pairs(pairs, tidied):
    pairs = sorted(set(pairs))[len(pairs) // 3 :] if tidied else pairs
    users, items = np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()
    expected = pairs == sorted(set(pairs)) and all(0 <= u < 4 and 0 <= i < 3 for u, i in pairs)
    assert loops.are_sorted_pairs(users, items, 4, 3) == expected


@pytest.mark.parametrize("threads", [1, 2, 3, 5])
@pytest.mark.parametrize("cache", [True, False])
def test_funk_has_the_serial_loops_numbers(cache, threads, monkeypatch):
    monkeypatch.setattr(funk_schedule, "RATINGS_PER_STAGE", 50)
    ratings = made_up(users=30, items=25)
    start = [np.random.default_rng(n).normal(0, 0.1, (3, n)) for n in (30, 25)]
    monkeypatch.setattr(recbench.FunkSVD, "start", lambda *_: [side.copy() for side in start])
    settings = {"epochs": 12, "learning_rate": 0.02, "annealing": 5, "regularization": 0.1}
    model = recbench.FunkSVD(factors=3, normalize="none", residual_cache=cache, **settings)
    with recbench.threads(threads):
        model.fit(ratings)
    p, q = twins.funk(to_matrix(ratings), *start, *settings.values(), cache)
    assert_allclose(model.user_factors, p, rtol=0, atol=1e-13)
    assert_allclose(model.item_factors, q, rtol=0, atol=1e-13)


@pytest.mark.parametrize("factors", [1, 16, 37])
def test_sgd(factors):
    ratings, rng = made_up(), np.random.default_rng(0)
    [[tile]] = Tiles(ratings, rng).rounds(rng)
    ours = [padded_zeros(n, factors) for n in (60, 40)] + [np.zeros(n, "f") for n in (60, 40)]
    for side in ours[:2]:
        side[:, :factors] = rng.normal(0, 0.1, (len(side), factors))
    theirs = [array.astype(float) for array in ours]
    loops.sgd_tile(tile, *ours, 0.03, 0.1, 0.02, 0.05)
    twins.sgd(tile, *theirs, 0.03, 0.1, 0.02, 0.05)
    for mine, twin in zip(ours, theirs, strict=True):
        assert_allclose(mine, twin, atol=1e-5)


@pytest.mark.parametrize("factors", [1, 16, 37])
def test_svdpp_has_the_numbers_of_updating_every_set_at_every_rating(factors):
    ratings, rng = made_up(), np.random.default_rng(0)
    shuffled, order = svdpp.shuffled_within_users(ratings, rng), rng.permutation(60).astype("i")
    assert_array_equal(shuffled["user"], ratings.users)
    assert_array_equal(np.sort(shuffled)["item"], ratings.items)
    ours = [padded_zeros(n, factors) for n in (60, 40, 40)] + [np.zeros(n, "f") for n in (60, 40)]
    for side in ours[:3]:
        side[:, :factors] = rng.normal(0, 0.1, (len(side), factors))
    theirs, rule = [array.astype(float) for array in ours], (0.03, 0.1, 0.02, 0.05)
    loops.descend_with_sets(ratings.starts, shuffled, order, *ours, *rule, padded_zeros(2, factors))
    twins.svdpp([shuffled[shuffled["user"] == user] for user in order], *theirs, *rule)
    for mine, twin in zip(ours, theirs, strict=True):
        assert_allclose(mine, twin, atol=1e-5)


@pytest.mark.parametrize("factors", [2, 20])
def test_an_epoch_of_nmf(factors):
    ratings = made_up(scale=(-2, 8))
    before, after = (
        recbench.NMF(factors=factors, epochs=epochs, regularization=0.3).fit(ratings)
        for epochs in (1, 2)
    )
    matrix = to_matrix(ratings) + 2
    p = twins.rescaled(matrix, before.user_factors, before.item_factors, 0.3)
    assert_allclose(after.user_factors, p, rtol=1e-4)
    assert_allclose(
        after.item_factors, twins.rescaled(matrix.T, before.item_factors, p, 0.3), rtol=1e-4
    )


def test_an_epoch_of_tiles_has_each_rating_once_and_no_clash():
    ratings, rng = made_up(users=700, items=500, density=0.6), np.random.default_rng(0)
    rounds = list(Tiles(ratings, rng).rounds(rng))
    assert len(rounds) > 1
    for apart in rounds:
        for side in ("user", "item"):
            owned = np.concatenate([np.unique(tile[side]) for tile in apart])
            assert len(owned) == len(set(owned))
    visited = np.sort(np.concatenate([tile for apart in rounds for tile in apart]))
    assert_array_equal([visited["user"], visited["item"]], [ratings.users, ratings.items])
    assert_allclose(visited["value"], ratings.values - ratings.mean, atol=1e-6)


@pytest.mark.parametrize("size", [1, 7, 8, 15, 16, 33, 70])
@pytest.mark.parametrize("per_rating", [False, True])
def test_ridge(size, per_rating):
    rng = np.random.default_rng(size)
    ratings = made_up(users=6, items=900, density=0.9)
    features, offsets, mean = rng.normal(size=(900, size)), rng.normal(size=900), rng.random(size)
    root, noise = rng.normal(size=(size, size)) / size, rng.normal(size=(6, size)).astype("f")
    penalty = root @ root.T + 0.1 * np.eye(size)
    weights = ratings.user_counts**per_rating
    given = {"item_offsets": offsets, "weights": weights, "prior_mean": mean}
    solved = solve_ridge(ratings.rows, features, penalty, **given)
    drawn = solve_ridge(ratings.rows, features, penalty, **given, noise=(moved := noise.copy()))
    drawn += moved
    for user, row in enumerate(to_matrix(ratings) - offsets):
        solution, gram = twins.ridge(row, features, weights[user] * penalty, mean)
        wobble = np.linalg.solve(np.linalg.cholesky(gram).T, noise[user])
        assert_allclose(solved[user], solution, atol=2e-5)
        assert_allclose(drawn[user], solution + wobble, atol=2e-5)


def test_ridge_with_a_weight_per_item_and_a_prior_mean_per_user():
    rng, ratings = np.random.default_rng(0), made_up()
    features, means, weights = rng.normal(size=(40, 5)), rng.normal(size=(60, 5)), rng.random(40)
    solved = solve_ridge(ratings.rows, features, np.ones(5), item_weights=weights, prior_mean=means)
    for row, mean, found in zip(to_matrix(ratings), means, solved, strict=True):
        scaled = row * weights**0.5, features * weights[:, None] ** 0.5
        assert_allclose(found, twins.ridge(*scaled, np.eye(5), mean)[0], atol=2e-5)


def test_ridge_without_a_penalty_fits_dependent_features():
    features = np.array([[1, 2, 0], [2, 4, 0], [3, 6, 0]], dtype=float)
    solved = solve_ridge(from_matrix([[1, 2, 3], [None] * 3]).rows, features, np.zeros(3))
    assert_allclose(solved @ features.T, [[1, 2, 3], [0, 0, 0]], atol=1e-5)


@given(seeds)
def test_coordinate_descent_in_any_order(seed):
    matrix, rng = random_matrix(seed), np.random.default_rng(seed)
    factors = rng.normal(size=(17, 2))
    u, v = factors[:9].copy(), factors[9:].copy()
    entries = rng.permutation(34)
    descent = Descent(from_matrix(matrix, (-2, 2)), factors)
    descent.minimize(entries)
    for node, factor in (divmod(entry, 2) for entry in entries):
        side = (matrix, u, v, node) if node < 9 else (matrix.T, v, u, node - 9)
        twins.minimize_entry(*side, factor)
    assert_allclose(descent.factors, np.vstack([u, v]), atol=1e-7)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("size", [0, 3, 16, 41])
def test_dot_products(precision, size):
    p, q = (np.random.default_rng(n).normal(size=(n, size)).astype(precision) for n in (60, 40))
    scores = add_products(np.ones(2400), *all_pairs(made_up()), p, q)
    assert_allclose(scores, 1 + (p @ q.T).ravel(), atol=1e-5)


@pytest.mark.parametrize("name", MEASURES)
@given(seed=seeds)
def test_similarities(name, seed):
    matrix = random_matrix(seed)
    model = recbench.UserKNN(similarity=name, relevant=1).fit(from_matrix(matrix, (-2, 3)))
    if name == "pearson-baseline":
        matrix, name = matrix - all_scores(recbench.Baseline().fit(model.train)), "cosine"
    twin = [[twins.similarity(matrix, a, b, name, (-2, 3), 1) for b in range(9)] for a in range(9)]
    assert_allclose(similarity_matrix(model), twin, atol=1e-11)


@given(seeds)
def test_overlap_and_shrinkage(seed):
    matrix = random_matrix(seed)
    rated = (~np.isnan(matrix)).astype(float)
    shared, ratings = rated @ rated.T, from_matrix(matrix, (-2, 2))
    plain = similarity_matrix(recbench.UserKNN(similarity="msd").fit(ratings))
    model = recbench.UserKNN(similarity="msd", min_overlap=2, shrinkage=3).fit(ratings)
    expected = np.where(shared >= 2, plain * shared / (shared + 3), np.nan)
    assert_allclose(similarity_matrix(model), expected, atol=1e-11)


@pytest.mark.parametrize(
    "aggregation", ["mean", "weighted", "deviation", "mean-deviation", "z-score", "votes"]
)
@pytest.mark.parametrize("neighborhood", ["fixed", "raters"])
@given(seed=seeds, name=st.sampled_from(["pearson", "msd"]), side=st.sampled_from(["user", "item"]))
def test_votes(neighborhood, aggregation, seed, name, side):
    matrix, sizes = random_matrix(seed), [1, 3, 20]
    settings = {"neighborhood": neighborhood, "aggregation": aggregation, "relevant": 1}
    by_user = recbench.UserKNN(similarity=name, k=20, **settings).fit(from_matrix(matrix, (-2, 2)))
    twin = np.array([twins.knn(matrix, similarity_matrix(by_user), k, **settings) for k in sizes])
    model = by_user
    if side == "item":
        model = recbench.ItemKNN(similarity=name, k=20, **settings).fit(by_user.train.transposed)
        twin = twin.transpose(0, 2, 1)
    on_pairs = model.make_scorer(sizes).pairs(Pairs(*all_pairs(model.train)))
    assert_allclose(on_pairs.reshape(twin.shape), twin, atol=1e-8)
    for users in (np.arange(twin.shape[1], dtype=np.int32), np.array([3, 1, 3], dtype=np.int32)):
        tile = model.make_scorer(sizes).catalog(users)(
            slice(0, len(users)), slice(0, twin.shape[2])
        )
        assert_allclose(tile, twin[:, users], atol=1e-8)


@pytest.mark.parametrize("kind", [recbench.UserKNN, recbench.ItemKNN])
@pytest.mark.parametrize("neighborhood", ["fixed", "raters"])
def test_votes_on_baseline_residuals(kind, neighborhood):
    """Koren's formula: the baseline, plus the weighted mean of the neighbors' residuals."""
    ratings = made_up()
    rule = {"k": 7, "neighborhood": neighborhood}
    model = kind(similarity="pearson-baseline", aggregation="baseline", **rule).fit(ratings)
    flip = np.asarray if kind is recbench.UserKNN else np.transpose
    baseline = flip(all_scores(recbench.Baseline().fit(ratings)))
    residuals = flip(to_matrix(ratings)) - baseline
    everyone = range(len(residuals))
    alike = [
        [twins.similarity(residuals, a, b, "cosine", (1, 5), 4) for b in everyone] for a in everyone
    ]
    twin = baseline + twins.knn(
        residuals, np.array(alike), **rule, aggregation="weighted", relevant=4
    )
    assert_allclose(flip(all_scores(model)), twin, atol=1e-8)


@given(seeds)
def test_slope_one(seed):
    matrix = random_matrix(seed)
    model = recbench.SlopeOne().fit(from_matrix(matrix, (-2, 2)))
    assert_allclose(all_scores(model), twins.slope_one(matrix), atol=1e-10)


def test_votes_with_more_neighbors_than_one_word_of_marks(monkeypatch):
    monkeypatch.setattr(neighborhoods, "SIMILARITIES_PER_BLOCK", 1)
    ratings = made_up(users=150, items=12)
    model = recbench.UserKNN(k=25).fit(ratings)
    twin = twins.knn(to_matrix(ratings), similarity_matrix(model), 25, "raters", "deviation", 4)
    assert_allclose(all_scores(model), twin, atol=1e-8)


@pytest.mark.parametrize("abreast", [False, True])
@pytest.mark.parametrize("kind", ["deviation", "mean", "votes"])
def test_votes_on_whole_catalogs(abreast, kind, monkeypatch):
    monkeypatch.setattr(aggregation.NeighborAggregation, "_is_quicker_abreast", lambda *_: abreast)
    whole = made_up(users=150, items=12)
    ratings = whole.select((whole.users > 0) & (whole.items < 11))
    model, sizes = recbench.UserKNN(k=70, aggregation=kind).fit(ratings), [1, 8, 70]
    found = model.make_scorer(sizes).catalog(np.arange(150, dtype=np.int32))(
        slice(None), slice(None)
    )
    for k, scores in zip(sizes, found, strict=True):
        twin = twins.knn(to_matrix(ratings), similarity_matrix(model), k, "raters", kind, 4)
        assert_allclose(scores, twin, atol=1e-8)


@pytest.mark.parametrize("tile", [(7, 300), (60, 9)])
@pytest.mark.parametrize(("n", "damping"), [(1, 0), (10, 20), (500, 0)])
def test_top_lists(tile, n, damping):
    ratings, rng = made_up(items=300), np.random.default_rng(0)
    scores = np.where(rng.random((60, 300)) < 0.1, np.nan, rng.integers(0, 9, (60, 300)))

    class Tiled(PairScorer):
        def tile_shape(self, n_users, cells):
            return tile

    class Given(recbench.Model):
        def learn(self, train, rng):
            pass

        def make_scorer(self, steps):
            return Tiled(lambda pairs: scores[pairs.users, pairs.items])

    scores += rng.random(scores.shape) * bool(damping)
    model = Given(support_damping=damping).fit(ratings)
    found = top_lists(model, np.arange(60, dtype=np.int32), n)
    lists = [row[row != NO_ITEM].tolist() for row in found.items[0]]
    assert lists == twins.top_lists(to_matrix(ratings), scores, n, damping)
    unseen = np.isnan(to_matrix(ratings))
    assert_array_equal(found.covered[0], (unseen & ~np.isnan(scores)).sum(axis=1))
