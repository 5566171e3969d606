"""Published files load with their published counts."""

import pytest

from recbench.core.errors import InputError
from recbench.data.catalog import DATASETS
from recbench.data.loading import load, load_with_test
from recbench.data.spec import DatasetSpec

BOOKS, JOKES = "book-crossing/BX-Book-Ratings.csv", "jester/modified_jester_data.csv"


@pytest.fixture
def published(data_dir):
    def published(name):
        if not (data_dir / name).exists():
            pytest.skip(f"needs {name} in the data directory")
        return data_dir / name

    return published


@pytest.mark.parametrize(
    ("name", "options", "shape", "scale"),
    [
        ("ml-1m/ratings.dat", {}, (1_000_209, 6_040, 3_706), (1, 5)),
        ("ml-100k/u.data", {}, (100_000, 943, 1_682), (1, 5)),
        ("ml-latest-small/ratings.csv", {}, (100_836, 610, 9_724), (0.5, 5)),
        ("filmtrust/ratings.txt", {}, (35_494, 1_508, 2_071), (0.5, 4)),
        ("movietweetings/ratings.dat", {}, (100_000, 16_554, 10_506), (0, 10)),
        ("jester/jester_ratings.csv", {}, (38_217, 906, 140), (-10, 10)),
        (JOKES, {"layout": "users-by-items", "missing": 0}, (70_675, 1_000, 100), (1.05, 20.9)),
        (BOOKS, {"encoding": "latin-1", "scale": "0,10"}, (39_268, 4_287, 29_248), (0, 10)),
    ],
)
def test_counts(published, name, options, shape, scale):
    ratings = load(published(name), **options)
    assert ((len(ratings), ratings.n_users, ratings.n_items), ratings.scale) == (shape, scale)


def test_messages_lead_to_the_options(published):
    with pytest.raises(InputError, match=r"(?s)`encoding`.*latin-1"):
        load(published(BOOKS))
    with pytest.raises(InputError, match="`missing: 0`"):
        load(published(BOOKS), encoding="latin-1")
    assert len(load(published(BOOKS), encoding="latin-1", missing=0)) == 15_111
    with pytest.raises(InputError, match="`layout` to adjacency"):
        load(published("gowalla/train.txt"))
    with pytest.raises(InputError, match=r"(?s)`layout`.*`missing`"):
        load(published(JOKES))


@pytest.mark.parametrize(
    ("train", "test", "count"),
    [
        ("ml-100k/u1.base", "ml-100k/u1.test", 20_000),
        ("ml-100k-block/train.txt", "ml-100k-block/test.txt", 4_168),
    ],
)
def test_fixed_splits(published, train, test, count):
    both, is_test = load_with_test(DatasetSpec.of(published(train)), published(test))
    assert (len(both), both.n_users, both.n_items, is_test.sum()) == (100_000, 943, 1_682, count)


@pytest.mark.parametrize(
    ("name", "genres"), [("ml-100k", 19), ("ml-1m", 18), ("ml-latest-small", 19)]
)
def test_named_datasets_bring_their_side_files(data_dir, name, genres):
    if DATASETS[name].location(data_dir) is None:
        pytest.skip(f"needs {name} in the data directory")
    ratings = load(name, data_dir=data_dir)
    items, users = ratings.item_info, ratings.user_info
    assert items.features.shape == (DATASETS[name].items, genres)
    assert all(items.titles)
    assert any("é" in title for title in items.titles)
    if DATASETS[name].archive.user_file:
        assert {n.split("=")[0] for n in users.feature_names} == {"age", "gender", "occupation"}
        assert "occupation" not in users.feature_names


def test_plays_with_names(published):
    plays = load(
        published("lastfm-2k/user_artists.dat"), item_file=published("lastfm-2k/artists.dat")
    )
    assert (len(plays), plays.n_users, plays.n_items) == (92_834, 1_892, 17_632)
    assert (plays.feedback, plays.values.max()) == ("implicit", 352_698)
    assert plays.item_info.titles[plays.item_counts.argmax()] == "Lady Gaga"


@pytest.mark.parametrize(
    ("files", "layout", "shape"),
    [
        ("gowalla/{}.txt", "adjacency", (810_128, 217_242, 29_858, 40_981)),
        ("ml-1m-anelli/{}.tsv.gz", None, (454_860, 116_671, 5_949, 2_810)),
    ],
)
def test_published_splits_of_implicit_feedback(published, files, layout, shape):
    train, test = (published(files.format(part)) for part in ("train", "test"))
    both, is_test = load_with_test(DatasetSpec.of(train, layout=layout), test)
    assert ((~is_test).sum(), is_test.sum(), both.n_users, both.n_items) == shape
    assert (both.feedback, both.values) == ("implicit", None)
