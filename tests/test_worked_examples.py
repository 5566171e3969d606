"""The sources' examples, with recomputed values, through recbench's own code."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from support import all_scores, answers, from_matrix, measure, to_matrix

import recbench
from recbench.contract.biases import NORMALIZATIONS, Biases
from recbench.contract.scoring import top_lists
from recbench.evaluation.metrics import METRICS
from recbench.kernels import loops
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.uv_decomposition import Descent
from recbench.models.neighbors.clusters import merge_items

EXAMPLES = yaml.safe_load(Path(__file__).with_name("worked-examples.yaml").read_bytes())["examples"]
CHECKS = {}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["id"])
def test_example(example):
    CHECKS[example["id"]](example["inputs"], example["expected"])


def test_no_example_is_left_out():
    assert len(EXAMPLES) == len(CHECKS) == 33


def checks(*ids):
    def add(function):
        CHECKS.update(dict.fromkeys(ids, function))
        return function

    return add


def close(actual, expected, tolerance=1e-6):
    assert_allclose(actual, np.array(expected, dtype=float), rtol=0, atol=tolerance)


def names(prefix, lists):
    return [[f"{prefix}{int(index) + 1}" for index in row] for row in lists]


def similarities(matrix, **settings):
    model = recbench.UserKNN(**settings).fit(from_matrix(matrix))
    return np.array([model.closeness("user", user)[1] for user in range(len(matrix))])


def moyas_knn(given):
    settings = {"similarity": "msd", "neighborhood": "fixed", "aggregation": "mean", "k": 2}
    return recbench.UserKNN(**settings).fit(from_matrix(given["ratings"]))


class Printed(recbench.Model):
    """Predicts what a table says."""

    def learn(self, train, rng):
        pass

    def estimate(self, users, items):
        return self.table[users, items]


def printed(given):
    model = Printed(support_damping=0).fit(from_matrix(given["ratings"]))
    model.table = np.array(given["predictions"], dtype=float)
    return model


def lists_of(model, n):
    lists = model.recommend(n=n)
    return names("I", [lists.item[lists.user == user] for user in model.train.user_ids.labels])


def on_rated(given):
    model = printed(given)
    return answers(model.train, model.estimate(model.train.users, model.train.items))


def per_user(metric, found, top_n=None):
    return METRICS[metric].terms(found, top_n)[0]


def on_unrated(given):
    """A made-up test rating makes each user a test user, and changes no training count."""
    model = printed(given)
    matrix = to_matrix(model.train)
    matrix[np.arange(6), np.isnan(matrix).argmax(axis=1)] = 9
    data, covered = (
        from_matrix(matrix, (1, 9)),
        top_lists(model, np.arange(6, dtype=np.int32), 1).covered[0],
    )
    return answers(data, np.zeros(6), data.values == 9, covered=covered)


def rated_lists(given):
    model = printed(given)
    data = model.train
    ranks = answers(data, model.estimate(data.users, data.items), threshold=1).predictions.hit_ranks
    kept = [np.flatnonzero((data.users == user) & (ranks <= 2)) for user in range(6)]
    return names("I", [data.items[places[np.argsort(ranks[places])]] for places in kept])


@checks("moya-msd-similarity")
def _(given, expected):
    close(similarities(given["ratings"], similarity="msd"), expected["similarity"])


@checks("moya-neighbours")
def _(given, expected):
    nearest = [moyas_knn(given).similar_users(user, n=2).user for user in range(6)]
    assert names("U", nearest) == expected["neighbours"]


@checks("moya-knn-predictions")
def _(given, expected):
    close(all_scores(moyas_knn(given)), expected["predictions"])


@checks("moya-top-n")
def _(given, expected):
    assert lists_of(printed(given), 2) == expected["top_n"]
    assert list(map(set, lists_of(printed(given), 12))) == list(map(set, expected["candidates"]))


@checks("moya-mae")
def _(given, expected):
    found = on_rated(given)
    close(per_user("user_mae", found), expected["per_user"])
    close(measure("user_mae", found), expected["mae"])
    close(measure("mae", found), expected["pooled_mae"])


@checks("moya-coverage")
def _(given, expected):
    close(100 * per_user("coverage", on_unrated(given)), expected["per_user"])
    close(100 * measure("coverage", on_unrated(given)), expected["coverage"])


def check_precision_and_recall(given, expected):
    for name in ("precision", "recall"):
        close(per_user(f"rated_{name}", on_rated(given), 2), expected[f"{name}_per_user"])
        close(measure(f"rated_{name}", on_rated(given), 2), expected[name])


@checks("moya-precision-recall")
def _(given, expected):
    assert rated_lists(given) == expected["top_n"]
    check_precision_and_recall(given, expected)


@checks("moya-metrics-on-printed-predictions")
def _(given, expected):
    assert lists_of(printed(given), 2) == expected["top_n_unrated"]
    assert rated_lists(given) == expected["top_n_rated"]
    close(per_user("user_mae", on_rated(given)), expected["mae_per_user"])
    close(measure("user_mae", on_rated(given)), expected["mae"])
    close(100 * per_user("coverage", on_unrated(given)), expected["coverage_per_user"])
    close(100 * measure("coverage", on_unrated(given)), expected["coverage"])
    check_precision_and_recall(given, expected)


def svd(matrix, factors, fill="zero"):
    """The model, and the signs that make each column of V start positive."""
    model = recbench.TruncatedSVD(factors=factors, fill=fill).fit(from_matrix(matrix, (0, 5)))
    return model, np.sign(model.item_factors[0])


@checks("moya-svd-2x3")
def _(given, expected):
    model, signs = svd(given["matrix"], 2)
    singular = model.singular_values
    u, v = (signs * side / np.sqrt(singular) for side in (model.user_factors, model.item_factors))
    close(singular, expected["singular_values"])
    close(singular**2, expected["eigenvalues"])
    close(u, expected["U"])
    close(v, np.array(expected["V"])[:, :2])
    close(u * singular**2 @ u.T, expected["A_At"])
    close(v * singular**2 @ v.T, expected["At_A"])


@checks("moya-svd-zero-filled")
def _(given, expected):
    model, signs = svd(given["ratings"], given["rank"])
    close(svd(given["ratings"], 3)[0].singular_values, expected["all_singular_values"])
    close(signs * model.user_factors, expected["user_factors"])
    close(signs * model.item_factors, expected["item_factors"])
    close(all_scores(model), expected["reconstruction"])
    error = np.linalg.norm(np.nan_to_num(to_matrix(model.train)) - all_scores(model))
    close(error, expected["frobenius_error"])


@checks("moya-svd-item-mean-filled")
def _(given, expected):
    model, _ = svd(given["ratings"], given["rank"], "item-mean")
    close(all_scores(model), expected["reconstruction"])


def product(factors):
    p, q = (np.array(factors[key], dtype=float) for key in ("user_factors", "item_factors"))
    users, items = np.indices((len(p), len(q)), dtype=np.int32).reshape(2, -1)
    return add_products(np.zeros(len(users)), users, items, p, q).reshape(len(p), -1)


@checks("moya-observed-only-2x2")
def _(given, expected):
    model, _ = svd(given["ratings"], 2)
    close(np.abs(model.user_factors), expected["zero_filled_user_and_item_factors"])
    close(all_scores(model), expected["zero_filled_product"])
    close(product(given["fitted"]), expected["fitted_product"])
    close(product(given["alternative"]), expected["alternative_product"])
    settings = {"epochs": 5000, "learning_rate": 0.02, "regularization": 0, "normalize": "none"}
    trained = recbench.FunkSVD(factors=2, init=0.01, **settings).fit(model.train)
    close(np.diag(all_scores(trained)), [3, 2], 1e-4)


def funk(given, **changed):
    class FromThePrintedStart(recbench.FunkSVD):
        def start(self, rng):
            sides = given["initial_user_factors"], given["initial_item_factors"]
            return [np.array(side).T.copy() for side in sides]

    settings = {key: given[key] for key in ("factors", "epochs", "learning_rate")}
    settings |= {"annealing": given["annealing_rate"], "regularization": given["regularisation"]}
    model = FromThePrintedStart(normalize="none", **settings | changed)
    return model.fit(from_matrix(given["ratings"]))


@checks("moya-funk-first-updates")
def _(given, expected):
    p, q = (np.array(given[f"initial_{side}_factors"])[:, 0].copy() for side in ("user", "item"))
    for update in expected["updates"]:
        user, item = int(update["user"][1:]) - 1, int(update["item"][1:]) - 1
        rating = given["ratings"][user][item]
        close(rating - p[user] * q[item], update["error"], 1e-9)
        group = [
            np.full(loops.FUNK_GROUP, v, t) for v, t in [(user, "i"), (item, "i"), (rating, "d")]
        ]
        tiles, rate = np.array([[0, loops.FUNK_GROUP]]), np.array([given["learning_rate"]])
        loops.funk_worker(0, 1, loops.Relay(1), rate, tiles, *group, p, q, given["regularisation"])
        close([p[user], q[item]], [update["user_factor"], update["item_factor"]], 1e-9)


@checks("moya-funk-final")
def _(given, expected):
    model = funk(given)
    close(model.user_factors, expected["user_factors"])
    close(model.item_factors, expected["item_factors"])
    close(all_scores(model), expected["predictions"])
    close([row["singular_value"] for row in model._factor_log], expected["singular_values"])
    errors = all_scores(model) - to_matrix(model.train)
    close(np.sqrt(np.nanmean(errors**2)), expected["training_rmse"])


@checks("moya-funk-variants")
def _(given, expected):
    reference = {f"{s}_factors": given[f"reference_{s}_factors"] for s in ("user", "item")}
    for variant in expected["variants"]:
        changed = {
            "epochs": variant["epochs"],
            "residual_cache": variant["error"] == "residual_cache",
        }
        if variant["first_epoch"]:  # 0.005 / (1 + (t + 1) / 1000), in the form that starts at 0
            changed |= {"learning_rate": 0.005 / 1.001, "annealing": 1001}
        model = funk(given["training"], **changed)
        ours, theirs = (
            np.vstack([model.user_factors, model.item_factors]),
            np.vstack([*reference.values()]),
        )
        gaps = np.minimum(abs(ours - theirs).max(axis=0), abs(ours + theirs).max(axis=0))
        close(gaps, variant["factor_gaps"])
        close(abs(all_scores(model) - product(reference)).max(), variant["prediction_gap"])


@checks("moya-funk-printed-factors-product")
def _(given, expected):
    close(product(given), expected["predictions"])


@checks("moya-user-offset")
def _(given, expected):
    ratings = from_matrix(given["ratings"])
    biases = NORMALIZATIONS["item-user"].fit(ratings)
    close(biases.mean + biases.items, expected["item_means"])
    close(biases.users, expected["offsets"])
    close(to_matrix(biases.residuals(ratings)), expected["residuals"])


@checks("moya-folding-in")
def _(given, expected):
    model, signs = svd(given["ratings"], given["rank"])
    close(signs * model.fold_in(model.train).user_factors, expected["training_rows_folded_in"])
    row = np.array(given["new_user"], dtype=float)
    rows = {"zero": row, "item_mean": np.where(np.isnan(row), model.train.item_means, row)}
    for fill, filled in rows.items():
        folded = model.fold_in(recbench.Ratings.from_arrays(["new"] * 5, range(5), filled))
        close(signs * folded.user_factors[0], expected[f"new_user_{fill}_filled"]["factors"])
        close(all_scores(folded)[0], expected[f"new_user_{fill}_filled"]["predictions"])


@checks("moya-folding-in-funk-factors")
def _(given, expected):
    p, q = np.array(given["user_factors"]), np.array(given["item_factors"])
    ratings = from_matrix(given["ratings"])
    user = ratings.of_users(np.array([0]))
    # The given factors are rounded, and the weak one magnifies that a thousandfold.
    by_equation = recbench.TruncatedSVD(factors=2).fit(ratings)
    by_equation.item_factors = q
    by_equation.singular_values = np.linalg.norm(p, axis=0) * np.linalg.norm(q, axis=0)
    close(by_equation.fold_in(user).user_factors[0], expected["factors"], 2e-4)
    close(all_scores(by_equation.fold_in(user))[0], expected["predictions"], 2e-5)
    by_ridge = recbench.FunkSVD(factors=2, regularization=0.2, normalize="none").fit(ratings)
    by_ridge.item_factors = q
    close(by_ridge.fold_in(user).user_factors[0], expected["ridge_factors"], 2e-6)


def regression(matrix, features, known="items", **settings):
    ratings = from_matrix(matrix, (0, 5))
    describe = ratings.with_item_info if known == "items" else ratings.with_user_info
    described = describe(range(len(features)), None, features)
    return recbench.Regression(known=known, **settings).fit(described)


@checks("burgos-one-feature-regression")
def _(given, expected):
    model = regression([given["ratings"]], np.transpose([given["x"]]), regularization=0)

    def cost():
        return np.mean((all_scores(model)[0] - given["ratings"]) ** 2) / 2

    slope, center = model.user_factors[0, 0], np.mean(given["x"])
    close([model.biases.users[0] - slope * center, slope], expected["best_theta"], 2e-6)
    close(cost(), expected["best_cost"])
    for (intercept, slope), printed_cost in zip(given["thetas"], expected["costs"], strict=True):
        model.biases.users[0], model.user_factors[0, 0] = intercept + slope * center, slope
        close(cost(), printed_cost)


@checks("burgos-known-features")
def _(given, expected):
    model = regression(np.ones((4, 5)), np.array(given["features"])[:, 1:], intercept=False)
    preferences = np.array(given["preferences"], dtype=np.float32)
    model.biases = Biases(0, preferences[:, 0], np.zeros(5))
    model.user_factors = preferences[:, 1:]
    close(all_scores(model).T, expected["predictions"])
    close(model.predict(0, 2), [expected["item3_user1"]])


@checks("burgos-known-preferences")
def _(given, expected):
    matrix, preferences = np.array(given["ratings"], float).T, np.array(given["preferences"])[:, 1:]
    for penalty in (0, 1):
        model = regression(matrix, preferences, "users", regularization=penalty, intercept=False)
        close(model.item_factors, expected[f"features_lambda_{penalty}"])


@checks("burgos-mean-normalisation", "burgos-mean-normalisation-slide-38")
def _(given, expected):
    model = recbench.GradientMF().fit(from_matrix(np.array(given["ratings"], float).T, (0, 5)))
    close(model.biases.mean + model.biases.items, expected["item_means"])
    close(to_matrix(model.biases.residuals(model.train)).T, expected["normalised"])
    close(all_scores(model)[4], expected["new_user_predictions"])


def with_textbook_gaps(found):
    """The book gives a row 1 with itself, and 0 with no shared item. Ours are undefined."""
    return np.nan_to_num(found) + np.eye(len(found))


@checks("deamo-jaccard", "deamo-rounding")
def _(given, expected):
    found = similarities(given["ratings"], similarity="jaccard", binarize=given.get("threshold"))
    close(1 - with_textbook_gaps(found), expected["distance"])


@checks("deamo-cosine")
def _(given, expected):
    found = similarities(given["ratings"], similarity="full-cosine")
    close(with_textbook_gaps(found), expected["similarity"])
    co_rated = similarities(given["ratings"], similarity="cosine")
    close(co_rated[0, 1:3], list(expected["co_rated_only"].values()))


@checks("deamo-centred-cosine")
def _(given, expected):
    found = similarities(given["ratings"], similarity="centered-cosine")
    close(with_textbook_gaps(found[:3, :3]), np.array(expected["similarity"])[:3, :3])
    assert np.isnan([found[3], found[:, 3]]).all()
    ratings = from_matrix(given["ratings"])
    close(ratings.user_means, expected["user_means"])
    close(
        to_matrix(NORMALIZATIONS["user-mean"].fit(ratings).residuals(ratings)), expected["centred"]
    )


@checks("deamo-item-clusters")
def _(given, expected):
    cluster_of = {item: c for c, members in enumerate(given["clusters"]) for item in members}
    clusters = np.array([cluster_of[item] for item in given["items"]], dtype=np.int32)
    close(to_matrix(merge_items(from_matrix(given["ratings"]), clusters)), expected["clustered"])


@checks("deamo-uv-start")
def _(given, expected):
    ratings = from_matrix(given["ratings"])
    descent = Descent(ratings, np.ones((10, 2)))
    close(ratings.user_sums(descent.residuals**2), expected["row_sse"])
    close([len(ratings), descent.rmse], [expected["observed"], expected["rmse"]])


@checks("deamo-uv-three-steps")
def _(given, expected):
    descent = Descent(from_matrix(given["ratings"]), np.ones((10, 2)))
    for step in expected["steps"]:
        row, column = step["row"] - 1, step["column"] - 1
        node, factor = (row, column) if step["matrix"] == "U" else (5 + column, row)
        descent.minimize(np.array([2 * node + factor]))
        found = [descent.factors[node, factor], np.sum(descent.residuals**2), descent.rmse]
        close(found, [step["value"], step["sse"], step["rmse"]])
    close(descent.factors[:5] @ descent.factors[5:].T, expected["final_product"])


@checks("deamo-uv-sweeps")
def _(given, expected):
    ratings, settings = from_matrix(given["ratings"]), {"init": 1, "noise": 0, "normalize": "none"}
    fits = [
        recbench.UVDecomposition(factors=2, epochs=n + 1, **settings).fit(ratings) for n in range(5)
    ]
    close(fits[0].user_factors, expected["U_after_sweep_1"])
    close(fits[0].item_factors.T, expected["V_after_sweep_1"])
    errors = [np.nansum((all_scores(fit) - to_matrix(ratings)) ** 2) for fit in fits]
    close(errors, expected["sse_after_each_sweep"])


@checks("deamo-uv-initialisation")
def _(given, expected):
    ratings = from_matrix(given["ratings"])
    model = recbench.UVDecomposition(factors=2, noise=0).fit(ratings)
    close(model.biases.mean + model.biases.users, expected["user_means"])
    close(model.biases.items, expected["item_offsets"])
    close(model.biases.residuals(ratings).mean, expected["mean_after_preprocessing"])
    assert np.isfinite(all_scores(model)).all()
    # A user without ratings keeps the start.
    wider = from_matrix([*given["ratings"], [None] * 5])
    unmoved = (
        recbench.UVDecomposition(factors=2, noise=0, normalize="none").fit(wider).user_factors[5]
    )
    close([wider.mean, *unmoved], [expected["mean"], *[expected["initial_value"]] * 2])
