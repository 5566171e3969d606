"""Reading the published splits that the list jobs use."""

from pathlib import Path

import numpy as np

from benchmarks.peers.split import Indices, Split, Triples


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
