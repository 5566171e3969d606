"""The order of Funk's updates: tiles of levels, which give the serial loop's numbers faster."""

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager

import numpy as np

from recbench.core.arrays import Floats, Indices, blocks, offsets
from recbench.core.threads import budget, spread
from recbench.datasets.ratings import Ratings
from recbench.kernels import loops

RATINGS_PER_STAGE = 150_000
"""With less work than this in an epoch, a thread spends its time waiting for the others."""
MAX_STAGES = 16
BLOCKS_PER_STAGE = 8


class Schedule:
    """The training pairs in the order to visit them. `order` gives their places in `train`."""

    def __init__(self, train: Ratings) -> None:
        self.stages = max(1, min(budget.size, MAX_STAGES, len(train) // RATINGS_PER_STAGE))
        item_starts = offsets(train.item_counts)[:-1]
        stage_of = np.minimum(item_starts * self.stages // len(train), self.stages - 1)
        self._stage_of = stage_of.astype(np.int32)
        user_blocks = blocks(train.starts, len(train) // (BLOCKS_PER_STAGE * self.stages) + 1)
        spans = [slice(*train.starts[[block.start, block.stop]]) for block in user_blocks]
        parts = spread(
            lambda span: self._arrange(train, span), [s for s in spans if s.stop > s.start]
        )
        self.order = np.concatenate([order for order, _ in parts])
        self.users, self.items = train.users.take(self.order), train.items.take(self.order)
        block_starts = offsets(np.array([len(order) for order, _ in parts]))[:-1, None]
        self._tiles = block_starts + np.array([stage_starts for _, stage_starts in parts])

    def _arrange(self, train: Ratings, span: slice) -> tuple[Indices, list[int]]:
        """One block's ratings sorted by stage and level, and where each stage starts."""
        users, items = train.users[span], train.items[span]
        levels = np.empty_like(users)
        user_level = np.zeros((users[-1] - users[0] + 1, self.stages), dtype=np.int32)
        item_level = np.zeros(train.n_items, dtype=np.int32)
        loops.funk_levels(users, items, self._stage_of, user_level, item_level, levels)
        depth = int(levels.max()) + 1
        levels += depth * self._stage_of.take(items)
        sizes = np.bincount(levels, minlength=depth * self.stages)
        starts = offsets(sizes + -sizes % loops.FUNK_GROUP)
        order = np.empty(starts[-1], dtype=np.int32)
        loops.funk_order(levels, starts, order)
        return order + np.int32(span.start), starts[::depth].tolist()

    @contextmanager
    def epochs(
        self, residuals: Floats, p: Floats, q: Floats, regularization: float
    ) -> Iterator[Callable[[float], None]]:
        """Yield a function that runs one epoch at a given rate, with any idle threads' help."""
        workers = 1 + budget.borrow(self.stages - 1)
        relay, rate = loops.Relay(workers * len(self._tiles)), np.zeros(1)
        job = (relay, rate, self._tiles, self.users, self.items, residuals, p, q, regularization)
        helpers = [
            budget.pool.submit(loops.funk_worker, w, workers, *job) for w in range(1, workers)
        ]

        def run(learning_rate: float) -> None:
            rate[0] = learning_rate
            loops.funk_worker(0, workers, *job)

        try:
            yield run
        finally:
            run(0)
            wait(helpers)
            budget.give_back(workers - 1)
