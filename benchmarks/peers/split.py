"""The ratings that both sides get, as plain arrays that any environment can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]

HELD_OUT = 0.1
NO_TIMES = np.empty(0)


class Triples(NamedTuple):
    users: Indices
    items: Indices
    values: Floats

    def select(self, keep: NDArray[np.bool_]) -> "Triples":
        return Triples(*(column[keep] for column in self))


class Split(NamedTuple):
    """Training and test ratings, each sorted by user, then item."""

    train: Triples
    test: Triples
    shape: tuple[int, int]
    scale: tuple[float, float]
    dataset: str
    train_times: Floats = NO_TIMES
    test_times: Floats = NO_TIMES

    def save(self, path: Path) -> None:
        np.savez(path, *self.train, *self.test, *self[2:])

    @classmethod
    def load(cls, path: Path) -> "Split":
        with np.load(path) as file:
            *columns, shape, scale, dataset, train_times, test_times = file.values()
        train, test = Triples(*columns[:3]), Triples(*columns[3:])
        facts = tuple(shape.tolist()), tuple(scale.tolist()), dataset.item()
        return cls(train, test, *facts, train_times, test_times)

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """All the ratings, shuffled, in a tab-separated file in a temporary folder."""
        rows = np.vstack([np.column_stack(self.train), np.column_stack(self.test)])
        with TemporaryDirectory() as folder:
            path = Path(folder, "ratings.tsv")
            np.savetxt(path, np.random.default_rng(0).permutation(rows), "%d\t%d\t%g")
            yield path

    def corner(self, users: int, items: int) -> "Split":
        """Only the first users and items."""
        train, test = ((part.users < users) & (part.items < items) for part in self[:2])
        return self._replace(
            train=self.train.select(train),
            test=self.test.select(test),
            shape=(users, items),
            train_times=_select(self.train_times, train),
            test_times=_select(self.test_times, test),
        )

    def holding_out(self, held: NDArray[np.bool_]) -> "Split":
        """With these training ratings as the test set."""
        return self._replace(
            train=self.train.select(~held),
            test=self.train.select(held),
            train_times=_select(self.train_times, ~held),
            test_times=_select(self.train_times, held),
        )


def a_tenth(count: int, seed: int) -> NDArray[np.bool_]:
    return np.random.default_rng(seed).permutation(count) < round(HELD_OUT * count)


def _select(times: Floats, keep: NDArray[np.bool_]) -> Floats:
    return times[keep] if len(times) else times
