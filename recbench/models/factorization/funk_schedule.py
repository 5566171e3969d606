"""The order of Funk's updates: tiles of levels, which give the serial loop's numbers faster."""

import time
from collections.abc import Callable

import numpy as np

from recbench.core.arrays import Floats, Indices, bands, blocks, offsets
from recbench.core.threads import budget, parallel_map
from recbench.data.ratings import Ratings
from recbench.kernels import loops

RATINGS_PER_STAGE = 150_000
"""With less work than this in an epoch, a thread spends its time waiting for the others."""
MAX_STAGES = 16
BLOCKS_PER_STAGE = 8
PATIENCE = 10
"""How many epochs' time helpers may lose before they are sent away for a while."""


class Schedule:
    """The training pairs in the order to visit them. `order` gives their places in `train`."""

    def __init__(self, train: Ratings) -> None:
        self.stages = max(1, min(budget.size, MAX_STAGES, len(train) // RATINGS_PER_STAGE))
        self._stage_of = bands(train.item_counts, self.stages)
        user_blocks = blocks(train.starts, len(train) // (BLOCKS_PER_STAGE * self.stages) + 1)
        spans = [slice(*train.starts[[block.start, block.stop]]) for block in user_blocks]
        parts = parallel_map(
            lambda span: self._arrange(train, span), [s for s in spans if s.stop > s.start]
        )
        self.order = np.concatenate([order for order, _ in parts])
        self.users, self.items = train.users.take(self.order), train.items.take(self.order)
        block_starts = offsets(np.array([len(order) for order, _ in parts]))[:-1, None]
        self.tiles = block_starts + np.array([stage_starts for _, stage_starts in parts])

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


class Crew:
    """Runs one factor's epochs, with the help of idle threads for as long as that is faster.

    On a busy machine it is not: each epoch waits for the helper that got the least time.
    """

    def __init__(
        self, schedule: Schedule, residuals: Floats, p: Floats, q: Floats, penalty: float
    ) -> None:
        self._stages = schedule.stages
        self._job = schedule.tiles, schedule.users, schedule.items, residuals, p, q, penalty
        self._rate = np.zeros(1)
        self._batons = self._stages * len(schedule.tiles)
        self._relay, self._workers = loops.Relay(self._batons), 1
        self._alone = self._saved = self._next_try = 0.0

    def __enter__(self) -> Callable[[float], None]:
        return self._epoch

    def __exit__(self, *_: object) -> None:
        self._relay.close()

    def _epoch(self, rate: float) -> None:
        began, self._rate[0] = time.perf_counter(), rate
        loops.funk_worker(0, self._workers, self._relay, self._rate, *self._job)
        now = time.perf_counter()
        if self._workers == 1:
            self._alone, self._saved = now - began, PATIENCE * (now - began)
            if now >= self._next_try:
                self._recruit()
            return
        self._saved = min(self._saved + self._alone - (now - began), PATIENCE * self._alone)
        if self._saved < 0:
            self._relay.close()
            self._relay, self._workers = loops.Relay(self._batons), 1
            self._next_try = now + 20 * PATIENCE * self._alone

    def _recruit(self) -> None:
        self._workers = 1 + budget.borrow(self._stages - 1)
        for worker in range(1, self._workers):
            budget.pool.submit(self._help, worker, self._workers, self._relay)

    def _help(self, worker: int, workers: int, relay: loops.Relay) -> None:
        try:
            loops.funk_worker(worker, workers, relay, self._rate, *self._job)
        finally:
            budget.give_back()
