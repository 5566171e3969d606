"""Lists for all users on every thread, for the peers that offer only the steps."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from benchmarks.peers.sides import THREADS
from benchmarks.peers.split import Indices

BLOCK_USERS = 128  # Few enough for their scores to stay in the cache.


def lists_by_block(
    list_block: Callable[[slice], Iterable[Sequence[int]]], n_users: int, length: int
) -> Indices:
    """A row for each user, from `list_block` on slices of them. -1 fills up a short list."""
    blocks = [slice(at, min(at + BLOCK_USERS, n_users)) for at in range(0, n_users, BLOCK_USERS)]
    lists = np.full((n_users, length), -1)
    with ThreadPoolExecutor(THREADS) as pool:
        for user, items in enumerate(chain.from_iterable(pool.map(list_block, blocks))):
            lists[user, : len(items)] = items
    return lists
