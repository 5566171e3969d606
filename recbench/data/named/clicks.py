"""Seeded clicks, for demos, tests and benchmarks of list models.

Each item has a topic, and each user a taste for a few. Within a topic, users click by popularity.
"""

import numpy as np
from numpy.random import Generator

from recbench.core.arrays import Offsets, blocks, offsets
from recbench.core.threads import parallel_map
from recbench.data.catalog import Dataset
from recbench.data.ids import Ids
from recbench.data.interactions import Interactions
from recbench.data.named import synthetic
from recbench.data.origin import Origin
from recbench.data.side_info import SideInfo

TOPICS = 20
"""Divides each set's number of items."""
APPEAL = np.linspace(0.2, 0.05, TOPICS)
"""Of each topic. The smaller these are, the fewer topics a user keeps to."""
ROAMING = 0.15
"""The share of clicks that ignore the user's taste."""


def generate(dataset: Dataset) -> Interactions:
    tails = synthetic.TAILS[dataset.name.replace("-clicks", "")]
    rng = np.random.default_rng([dataset.ratings, TOPICS])
    counts = synthetic.draw_activity(rng, dataset, tails.most_ratings)
    starts = offsets(counts)
    users = np.repeat(np.arange(dataset.users, dtype=np.int32), counts)
    items, times = np.empty_like(users), np.empty(len(users))
    by_popularity = rng.permutation(dataset.items).astype(np.int32).reshape(TOPICS, -1)
    shares = tails.shares(dataset.items, TOPICS)

    def click(piece: tuple[slice, Generator]) -> None:
        block, rng = piece
        rows = slice(starts[block.start], starts[block.stop])
        per_topic = _per_topic(rng, counts[block], room=len(shares)).ravel()
        topics = np.repeat(np.arange(len(per_topic)) % TOPICS, per_topic)
        items[rows] = by_popularity[topics, synthetic.draw_ranks(rng, per_topic, shares)]
        times[rows] = np.rint(synthetic.FIRST_TIME + synthetic.YEAR * rng.random(len(topics)))

    def sort(block: slice) -> None:
        rows = slice(starts[block.start], starts[block.stop])
        shift = users[rows].astype(np.int64) * dataset.items
        items[rows] = np.sort(shift + items[rows]) - shift

    cuts = blocks(starts, synthetic.BLOCK)
    parallel_map(click, list(zip(cuts, rng.spawn(len(cuts)), strict=True)))
    synthetic.include_every_item(rng, items, starts, dataset.items)
    parallel_map(sort, cuts)

    topic_of = np.argsort(by_popularity.ravel()) // len(shares)
    titles = [f"Synthetic item {n + 1} (topic {topic + 1})" for n, topic in enumerate(topic_of)]
    user_ids, item_ids = (Ids(map(str, range(1, n + 1))) for n in (dataset.users, dataset.items))
    return Interactions(
        users,
        items,
        user_ids,
        item_ids,
        times=times,
        item_info=SideInfo(np.array(titles, dtype=object)),
        origin=Origin(dataset.name, True, notes=("Synthetic: generated, not clicked by people.",)),
    )


def _per_topic(rng: Generator, counts: Offsets, room: int) -> Offsets:
    """Users x topics: how many of their clicks go to each, which has `room` items."""
    tastes = (1 - ROAMING) * rng.dirichlet(APPEAL, len(counts)) + ROAMING * APPEAL / APPEAL.sum()
    clicks = np.zeros(tastes.shape, dtype=np.int64)
    while (left := counts - clicks.sum(axis=1)).any():
        tastes[clicks == room] = 0
        clicks += rng.multinomial(left, tastes / tastes.sum(axis=1, keepdims=True))
        clicks = clicks.clip(max=room)
    return clicks
