"""The list models on real data: published numbers, and what the defaults promise."""

import pytest
from support import LIST_MODELS

import recbench

ANELLI = "ml-1m-anelli/train.tsv.gz", "ml-1m-anelli/test.tsv.gz"
GOWALLA = "gowalla/train.txt", "gowalla/test.txt"
SLOW = pytest.mark.slow
IALS = {"model": "ials", "factors": 256, "epochs": 12}
ANELLI_EASE = {"model": "ease", "regularization": 238.56}
ANELLI_IALS = IALS | {"unseen_weight": 0.3, "regularization": 0.01}
GOWALLA_IALS = IALS | {"unseen_weight": 0.02, "regularization": 0.005}
COSINE = {"model": "list-knn", "k": 100, "shrinkage": 0, "asymmetry": 0.5, "weighting": "none"}
FILTER = {"degree": 8, "flatness": 1.5, "factors": 512, "alpha": 0.2, "beta": 0.4}


@pytest.fixture
def values(data_dir):
    def run(dataset, split, models, **keys):
        path = data_dir / dataset.get("path", dataset.get("name"))
        if not path.exists():
            pytest.skip(f"needs {path.relative_to(data_dir)} in the data directory")
        dataset = dataset | ({"path": str(path)} if "path" in dataset else {})
        config = {"dataset": dataset, "split": split, "models": models, **keys}
        summary = recbench.run(config, data_dir=data_dir).summary
        return {(row["label"], row["metric"]): row["value"] for row in summary}

    return run


def assert_reaches(found, wanted, model):
    """Models with one exact answer must give it, and the others may do better."""
    if model["model"] in ("ease", "rp3beta"):
        assert found == pytest.approx(wanted, abs=0.0005)
    else:
        assert found >= wanted - 0.003


@pytest.mark.parametrize(
    ("model", "ndcg"),
    [
        (ANELLI_EASE, 0.3362),
        ({"model": "rp3beta", "k": 158, "alpha": 1.435, "beta": 0.3266}, 0.3183),
        ({"model": "slim", "k": 518, "regularization": 0.2979, "l1_share": 4.2e-5}, 0.3291),
        (COSINE, 0.2976),
        (ANELLI_IALS, 0.3467),
        ({"model": "bpr", "factors": 64, "epochs": 100}, 0.2841),
        ({"model": "ensemble", "members": [ANELLI_EASE, ANELLI_IALS], "weights": [1, 2]}, 0.3494),
    ],
    ids=lambda value: value["model"] if isinstance(value, dict) else "",
)
def test_anellis_split_of_movielens(values, data_dir, model, ndcg):
    split = {"kind": "file", "path": str(data_dir / ANELLI[1])}
    found = values({"path": ANELLI[0]}, split, {"M": model})
    assert_reaches(found["M", "catalog_ndcg"], ndcg, model)


@pytest.mark.parametrize(
    ("model", "recall", "ndcg"),
    [
        ({"model": "rp3beta", "k": 777, "alpha": 0.5664, "beta": 0.0011}, 0.1829, 0.1520),
        pytest.param(GOWALLA_IALS, 0.1728, 0.1465, marks=SLOW),
        pytest.param({"model": "graph-filter", **FILTER}, 0.1941, 0.1616, marks=SLOW),
    ],
    ids=lambda value: value["model"] if isinstance(value, dict) else "",
)
def test_gowalla(values, data_dir, model, recall, ndcg):
    split = {"kind": "file", "path": str(data_dir / GOWALLA[1])}
    found = values({"path": GOWALLA[0], "layout": "adjacency"}, split, {"M": model}, top_n=20)
    assert_reaches(found["M", "catalog_recall"], recall, model)
    assert_reaches(found["M", "catalog_ndcg"], ndcg, model)


@pytest.mark.parametrize(
    ("dataset", "names", "best"),
    [
        pytest.param({"name": "ml-1m"}, LIST_MODELS, 0.385, marks=SLOW),
        ({"name": "ml-latest-small"}, LIST_MODELS, 0.305),
        pytest.param({"path": "lastfm-2k/user_artists.dat"}, LIST_MODELS, 0.24, marks=SLOW),
        pytest.param({"path": "movietweetings/ratings.dat"}, ["ease"], 0.13, marks=SLOW),
    ],
    ids=["ml-1m", "ml-latest-small", "lastfm", "movietweetings"],
)
def test_the_defaults_recommend_well(values, dataset, names, best):
    models = {name: name for name in ["popularity", *names]}
    found = values(dataset, {"kind": "random", "test": 0.2}, models, metrics="catalog_ndcg")
    assert found["ease", "catalog_ndcg"] >= best
    for name in names:
        assert found[name, "catalog_ndcg"] > 1.15 * found["popularity", "catalog_ndcg"], name
