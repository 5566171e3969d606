"""Reading the published splits of the list jobs, and of myFM."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import recbench
from benchmarks.peers.split import Indices, Split, Triples
from recbench.data.catalog import DATASETS
from recbench.data.named import download
from recbench.data.reading.columns import RATED
from recbench.data.reading.files import read_entries
from recbench.data.spec import DatasetSpec


def _adjacency_lines(path: Path) -> Indices:
    lines = (map(int, line.split()) for line in path.read_text().splitlines() if line.strip())
    return np.array([(user, item) for user, *items in lines for item in items])


def _tabbed_rows(path: Path) -> Indices:
    return np.loadtxt(path, dtype=np.int64, usecols=(0, 1))


_FORMATS = {"ml-1m-anelli": ("tsv.gz", _tabbed_rows), "gowalla": ("txt", _adjacency_lines)}


def files(dataset: str, directory: Path) -> list[Path]:
    suffix, _ = _FORMATS[dataset]
    return [directory / dataset / f"{part}.{suffix}" for part in ("train", "test")]


def read(dataset: str, directory: Path) -> Split:
    """The split, with its ids numbered from 0 and every value 1."""
    _, read_pairs = _FORMATS[dataset]
    train, test = map(read_pairs, files(dataset, directory))
    user_ids, item_ids = map(np.unique, np.vstack([train, test]).T)

    def numbered(pairs: Indices) -> Triples:
        users, items = np.unique(pairs, axis=0).T
        return Triples(
            user_ids.searchsorted(users).astype(np.int32),
            item_ids.searchsorted(items).astype(np.int32),
            np.ones(len(users)),
        )

    shape = len(user_ids), len(item_ids)
    return Split(numbered(train), numbered(test), shape, (0, 1), dataset)


def myfm_test(ratings: recbench.Ratings) -> NDArray[np.bool_]:
    """The test set of myFM's published results: the first tenth of MovieLens 1M's shuffled rows."""
    archive = DATASETS["ml-1m"].archive
    source = download.member(archive, download.fetch("ml-1m", None), archive.ratings_file)
    with read_entries(source, DatasetSpec(name="ml-1m"), RATED) as rows:
        held = np.random.RandomState(0).permutation(len(rows))[: math.ceil(len(rows) / 10)]
        users = ratings.user_ids.find(rows.users.texts()[held])
        items = ratings.item_ids.find(rows.items.texts()[held])
    return np.isin(np.arange(len(ratings)), ratings.find(users, items))
