import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import ndcg_score, root_mean_squared_error
from support import all_scores, answers, from_matrix, from_rows, made_up, measure, to_matrix

import recbench
from recbench.contract.scoring import top_lists
from recbench.contract.top_n import NO_ITEM
from recbench.evaluation.breakdown import breakdown

GAP = np.nan


@pytest.fixture(scope="module")
def fitted():
    data = made_up()
    is_test = np.random.default_rng(0).random(len(data)) < 0.4
    train, test = data.select(~is_test), data.select(is_test)
    model = recbench.BiasedMF(support_damping=0).fit(train)
    lists = top_lists(model, np.unique(test.users), 10).items[0]
    found = answers(data, model.estimate(test.users, test.items), is_test, lists=lists)
    return found, to_matrix(train), to_matrix(test), all_scores(model)


@pytest.mark.parametrize("n", [1, 3, 10])
@pytest.mark.parametrize("kind", ["rated", "catalog"])
def test_ndcg_agrees_with_scikit_learn(fitted, kind, n):
    found, train, test, scores = fitted
    candidates = ~np.isnan(test) if kind == "rated" else np.isnan(train)
    judged = (test >= 4).any(axis=1)
    theirs = ndcg_score((test >= 4)[judged], np.where(candidates, scores, -99)[judged], k=n)
    assert measure(f"{kind}_ndcg", found, n) == approx(theirs)


def test_rmse_agrees_with_scikit_learn(fitted):
    found, *_ = fitted
    theirs = root_mean_squared_error(found.holdout.test.values, found.predictions.scores.clip(1, 5))
    assert measure("rmse", found) == approx(theirs)


def test_errors_are_clipped_and_leave_out_abstentions():
    found = answers(from_rows("a,x,5 a,y,1 a,z,3 b,x,2 c,x,4"), [9, 3, GAP, 3, GAP])
    assert measure("mae", found) == approx(1)
    assert measure("user_rmse", found) == approx((2**0.5 + 1) / 2)
    assert measure("test_coverage", found) == approx(3 / 5)
    assert np.isnan(measure("rmse", answers(from_rows("a,x,5"), [GAP])))


def test_f1_is_per_user_and_an_empty_list_scores_zero():
    data = from_rows("a,x,5 a,y,1 a,z,4 a,w,4 b,x,5 c,x,1")
    found = answers(data, [GAP, 5, 4, 3, GAP, 3])  # in the order a: w, x, y, z
    assert measure("rated_precision", found, 2) == approx((1 / 2 + 0) / 2)
    assert measure("rated_recall", found, 2) == approx((1 / 3 + 0) / 2)
    assert measure("rated_f1", found, 2) == approx((2 / (2 + 3) + 0) / 2)


def test_share_and_novelty_of_short_lists():
    data = from_matrix([[5, 3, GAP, GAP], [4, GAP, 5, GAP], [2, 1, GAP, 1]])
    is_test = [0, 1, 0, 1, 0, 0, 0]
    found = answers(data, [3, 3], is_test, lists=np.array([[1, 2], [1, NO_ITEM]]))
    assert measure("catalog_share", found, 2) == 2 / 4
    assert measure("catalog_share", found, 1) == 1 / 4
    assert measure("novelty", found, 2) == approx((1 + 2 + 1) / 3)
    assert measure("catalog_precision", found, 2) == 0


def test_breakdown_by_training_ratings():
    data = from_rows("a,x,5 a,y,1 b,x,3")
    rows = list(breakdown([answers(data, [2, 5], [0, 1, 1]).predictions]))
    found = [(row["by"], row["from"], row["to"], row["mae"]) for row in rows]
    assert found == [("user", 0, 0, 2), ("user", 1, 4, 1), ("item", 0, 0, 1), ("item", 1, 4, 2)]


@pytest.mark.parametrize(
    ("n", "hit_rate", "mrr", "mean_precision"),
    [
        (1, 1 / 3, 1 / 3, 1 / 3),
        (3, 2 / 3, (1 + 1 / 2) / 3, ((1 + 2 / 3) / 3 + 1 / 2) / 3),
        (9, 2 / 3, (1 + 1 / 2) / 3, ((1 + 2 / 3) / 4 + 1 / 2) / 3),
    ],
)
def test_hit_rate_mrr_and_map(n, hit_rate, mrr, mean_precision):
    # The last user has no relevant item, and so does not count.
    data = from_rows("a,0,5 a,1,5 a,2,5 a,3,5 a,4,1 b,4,5 c,0,5 d,0,1")
    lists = np.array([[2, 4, 0], [1, 4, 0], [1, NO_ITEM, NO_ITEM], [0, 1, 2]], dtype=np.int32)
    found = answers(data, np.zeros(len(data)), lists=lists)
    values = [measure(f"catalog_{name}", found, n) for name in ("hit_rate", "mrr", "map")]
    assert values == approx([hit_rate, mrr, mean_precision])
