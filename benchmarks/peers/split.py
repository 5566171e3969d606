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

    def save(self, path: Path) -> None:
        np.savez(path, *self.train, *self.test, self.shape, self.scale, self.dataset)

    @classmethod
    def load(cls, path: Path) -> "Split":
        with np.load(path) as file:
            *columns, shape, scale, dataset = file.values()
        train, test = Triples(*columns[:3]), Triples(*columns[3:])
        return cls(train, test, tuple(shape.tolist()), tuple(scale.tolist()), dataset.item())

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
        train, test = (
            part.select((part.users < users) & (part.items < items))
            for part in (self.train, self.test)
        )
        return self._replace(train=train, test=test, shape=(users, items))


def hold_out(ratings: Triples, seed: int) -> tuple[Triples, Triples]:
    """Nine tenths of the ratings, and the other tenth."""
    count = len(ratings.values)
    held = np.random.default_rng(seed).permutation(count) < round(HELD_OUT * count)
    return ratings.select(~held), ratings.select(held)
