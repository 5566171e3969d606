"""Each user's neighbors, nearest first. For neighboring items, the ratings are transposed."""

import threading
from collections.abc import Callable
from typing import Protocol

import numpy as np

from recbench.core.arrays import Floats, Indices, Offsets, blocks, offsets
from recbench.kernels import loops
from recbench.kernels.arguments import NeighborLists, SparseRows

SIMILARITIES_PER_BLOCK = 2**17
MOST_KEPT = 40_000_000
"""Neighbors in all lists together. Each takes 12 bytes."""


class SimilaritySource(Protocol):
    """Where similarities, from -1 to 1, come from."""

    selves: Indices
    """Where each user is in the pool, or -1. Nobody is their own neighbor."""
    pool_size: int
    most_neighbors: Offsets

    def of(self, users: Indices) -> SparseRows:
        """A row per user, of others and the similarities to them. NaN is undefined."""


def best_first(
    source: SimilaritySource, users: Indices, *, positive: bool = False, limit: int | None = None
) -> SparseRows:
    """Each user's defined similarities to others, sorted. Ties go to the lower index.

    A similarity, rounded to about 1e-12, and its neighbor are packed into one integer to sort.
    """
    found = source.of(users)
    index_bits = source.pool_size.bit_length()
    grid = 2.0 ** min(40, 61 - index_bits)
    ends, keys = np.zeros_like(found.starts), np.empty(len(found.columns) + 1, dtype=np.int64)
    loops.pack_neighbors(found, source.selves[users], positive, grid, index_bits, ends, keys)
    rows = np.split(keys[: ends[-1]], ends[1:-1])
    for row in rows:
        row.sort()
    if limit is not None:
        keys = np.concatenate([row[:limit] for row in rows])
        ends = offsets(np.minimum(np.diff(ends), limit))
    keys = keys[: ends[-1]]
    neighbors = (keys & (2**index_bits - 1)).astype(np.int32)
    return SparseRows(ends, neighbors, (keys >> index_bits) * (-1 / grid))


class Neighborhoods:
    """All positive neighbors, or with a `limit` the nearest of any sign, and their weights.

    A list is made whenever it is asked for, until `keep` is called.
    """

    def __init__(
        self, source: SimilaritySource, limit: int | None, weigh: Callable[[Floats], Floats]
    ) -> None:
        self.source, self.limit, self._weigh = source, limit, weigh
        self._kept: NeighborLists | None = None
        self._used, self._lock = 0, threading.Lock()

    def keep(self) -> bool:
        """From now on, make each list only once. False if they might not all fit in memory."""
        with self._lock:
            if self._kept is None:
                most = self.source.most_neighbors
                if (
                    room := int(most.clip(max=self.limit or self.source.pool_size).sum())
                ) > MOST_KEPT:
                    return False
                begins, ends = np.full((2, len(most)), -1)
                self._kept = NeighborLists(begins, ends, np.empty(room, np.int32), np.empty(room))
        return True

    def similarities(self, users: Indices) -> SparseRows:
        return best_first(self.source, users, positive=self.limit is None, limit=self.limit)

    def of(self, users: Indices) -> NeighborLists:
        if (kept := self._kept) is None:
            return self._made(users)
        if len(missing := np.unique(users[kept.ends[users] < 0])):
            self._store(kept, missing, self._made(missing))
        return kept._replace(begins=kept.begins[users], ends=kept.ends[users])

    def blocks(self, users: Indices, multiple: int = 1) -> list[slice]:
        """Pieces of work, of some `multiple` of rows. A list that is at hand is little of it."""
        work = self.source.most_neighbors[users]
        if self._kept is not None:
            work = np.where(self._kept.ends[users] < 0, work, work // 16)
        work = np.add.reduceat(work, np.arange(0, len(users), multiple))
        pieces = similarity_blocks(work, self.source.pool_size)
        return [slice(p.start * multiple, min(p.stop * multiple, len(users))) for p in pieces]

    def _made(self, users: Indices) -> NeighborLists:
        starts, neighbors, similarities = self.similarities(users)
        return NeighborLists(starts[:-1], starts[1:], neighbors, self._weigh(similarities))

    def _store(self, kept: NeighborLists, users: Indices, made: NeighborLists) -> None:
        with self._lock:
            # Another thread may have been quicker, and there is room for each list only once.
            for row in np.flatnonzero(kept.ends[users] < 0).tolist():
                own = slice(made.begins[row], made.ends[row])
                room = slice(self._used, self._used + own.stop - own.start)
                kept.neighbors[room], kept.weights[room] = made.neighbors[own], made.weights[own]
                kept.begins[users[row]] = room.start
                kept.ends[users[row]] = self._used = room.stop


def similarity_blocks(most_neighbors: Offsets, pool_size: int) -> list[slice]:
    return blocks(offsets(most_neighbors + 1), max(SIMILARITIES_PER_BLOCK, 2 * pool_size))
