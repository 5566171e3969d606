"""Titles and features from files."""

import numpy as np
import pytest

from recbench.core.errors import InputError
from recbench.data.assembly.features import MOST_CATEGORIES
from recbench.data.loading import load


@pytest.fixture
def describe(save):
    def describe(text, count=3, key="item_file"):
        ratings = save("".join(f"{n},{n},{1 + n % 5}\n" for n in range(1, count + 1)))
        return load(ratings, **{key: save(text, "side.csv")})

    return describe


@pytest.mark.parametrize(
    "text",
    [
        'movieId,title,genres\n3,"Up, Up",War|Drama\n1,Heat,Drama\n9,Other,Horror\n2,,\n',
        "Films\n\nGenres;Name;ID\nWar, drama;Up, Up;3\nDrama;Heat;1\n(no genres listed);;2\n",
        '# id,title,genres\n3,"Up, Up",War|Drama\n1,Heat,Drama\n# soon\n2,,\n',
        '[{"id": 3, "title": "Up, Up", "genres": ["War", "Drama"]}, {"id": 2},'
        ' {"genres": ["Drama"], "id": 1, "title": "Heat"}]',
        "3::Up, Up::War|Drama\n1::Heat::Drama\n2::::\n",
        "code\ttitle\tkind\n3\tUp,\xa0Up\tWar|Drama\n1\tHeat\tDrama\n1\tHeat\tDrama\n2\t\t\n",
    ],
)
def test_titles_and_genres(describe, text):
    info = describe(text).item_info
    assert list(info.titles) == ["Heat", "", "Up, Up"]
    assert [name.split("=")[1] for name in info.feature_names] == ["drama", "war"]
    assert info.features.tolist() == [[1, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    "cells",
    [
        ("1000", "3000"),
        ("1,000.0", "3,000.0"),
        ("1 000,0", "3 000,0"),
        ("1999-01-01", "2001-05-05"),
    ],
)
def test_numbers_are_standardized_and_absent_ids_get_zeros(describe, cells):
    text = "user;size;paid\n1;{};1\n3;{};0\n".format(*cells)
    info = describe(text, key="user_file").user_info
    assert info.feature_names == ("paid", "size")
    assert info.features.tolist() == [[1, -1], [0, 0], [0, 1]]


def test_id_like_columns_are_left_out_and_width_is_bounded(describe):
    rows = (f"{n},{10000 + n},{n},http://x/{n % 2},text {n},tag{n % 100}\n" for n in range(1, 301))
    ratings = describe("id,Zip-code,imdbId,page,blurb,tag\n" + "".join(rows), count=300)
    assert {name.split("=")[0] for name in ratings.item_info.feature_names} == {"tag"}
    assert ratings.item_info.features.shape == (300, MOST_CATEGORIES)
    assert "'blurb', 'imdbId', 'page', 'Zip-code'" in ratings.origin.notes[-1]


def test_a_stray_word_among_numbers_is_named(describe):
    rows = "".join(f"{n},{'soon' if n == 4 else 1990 + n}\n" for n in range(1, 11))
    ratings = describe("item,year\n" + rows, count=10)
    assert ratings.item_info.features[3, 0] == 0
    assert np.delete(ratings.item_info.features, 3).std() == pytest.approx(1)
    assert "'year' as empty, as in line 5" in ratings.origin.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,title\n1.0,Heat\n", "shares no item id"),
        ("item,title\n", "shares no item id"),
        ("item,genre\n1,War\n1,Drama\n", "line 3: '1' is described otherwise in line 2"),
        ("item,title\n1,Up, Up\n", "line 2: there are 3 cells"),
        ('item,title\n1,"Up\n2,Heat\n', "line 2: a quote is not closed"),
    ],
)
def test_wrong_side_files(describe, text, message):
    with pytest.raises(InputError, match=message):
        describe(text)
