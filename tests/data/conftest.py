import pytest
from support import ids_of


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="ratings.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def triples():
    """Ratings as a list of (user, item, rating)."""

    def triples(ratings):
        users = ratings.user_ids.labels[ratings.users]
        items = ratings.item_ids.labels[ratings.items]
        return list(zip(users, items, ratings.values.tolist(), strict=True))

    return triples


@pytest.fixture
def weights():
    """Each pair of ids with its value, which is None if the data has none."""

    def weights(data):
        values = [None] * len(data) if data.values is None else data.values.tolist()
        return dict(zip(zip(*ids_of(data), strict=True), values, strict=True))

    return weights
