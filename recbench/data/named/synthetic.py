"""Seeded ratings in the shape of the MovieLens sets, for demos, tests and benchmarks.

A rating is a mean, two biases, the product of two taste vectors and noise, rounded to the scale.
Tastes and biases follow in part from genres and demographics, so those features carry signal.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from recbench.core.arrays import Floats, Indices, Offsets, Singles, blocks, offsets
from recbench.core.threads import parallel_map
from recbench.data.catalog import Dataset
from recbench.data.ids import Ids
from recbench.data.origin import Origin
from recbench.data.ratings import Ratings
from recbench.data.side_info import SideInfo
from recbench.kernels import loops

BLOCK = 1 << 17
FEWEST_RATINGS = 20
MEAN, USER_BIAS, ITEM_BIAS, NOISE = 3.25, 0.42, 0.42, 0.82
TASTES = np.array([0.33, 0.24, 0.18, 0.14, 0.11, 0.09, 0.07, 0.06])
GENRES = {
    "Drama": 0.4,
    "Comedy": 0.3,
    "Action": 0.14,
    "Thriller": 0.13,
    "Romance": 0.12,
    "Horror": 0.09,
    "Adventure": 0.08,
    "Sci-Fi": 0.07,
    "Crime": 0.06,
    "Animation": 0.04,
}
OCCUPATIONS = ("student", "engineer", "educator", "artist", "retired")
FIRST_TIME, YEAR = 946_684_800, 31_557_600


class Tails(NamedTuple):
    """The item at rank r is drawn with weight (1 + r / head)^-decay * (1 - r / items)^taper."""

    head: float
    decay: float
    taper: float
    most_ratings: int

    def shares(self, items: int, step: int = 1) -> Floats:
        """The cumulative weights of every `step`th rank."""
        rank = np.arange(0, items, step)
        weights = (1 + rank / self.head) ** -self.decay * (1 - rank / items) ** self.taper
        shares: Floats = np.cumsum(weights) / weights.sum()
        return shares


TAILS = {
    "synthetic-100k": Tails(200, 1.0, 1.5, 740),
    "synthetic-1m": Tails(120, 0.65, 1.3, 2_300),
    "synthetic-10m": Tails(330, 1.4, 0.7, 7_400),
    "synthetic-25m": Tails(700, 2.0, 0.4, 20_000),
}


def generate(dataset: Dataset) -> Ratings:
    tails, scale = TAILS[dataset.name], dataset.scale
    assert scale is not None
    rng = np.random.default_rng(dataset.ratings)
    counts = draw_activity(rng, dataset, tails.most_ratings)
    starts = offsets(counts)
    users = np.repeat(np.arange(dataset.users, dtype=np.int32), counts)
    items = np.empty_like(users)
    values, times = np.empty(len(users)), np.empty(len(users))

    user_info, item_info = _demographics(rng, dataset.users), _genres(rng, dataset.items)
    by_popularity = rng.permutation(dataset.items).astype(np.int32)
    user_vectors, item_vectors = _vectors(rng, user_info, item_info, by_popularity)
    joined = FIRST_TIME + 3 * YEAR * rng.random(dataset.users)
    shares = tails.shares(dataset.items)

    def choose(piece: tuple[slice, Generator]) -> None:
        block, rng = piece
        rows = slice(starts[block.start], starts[block.stop])
        items[rows] = by_popularity[draw_ranks(rng, counts[block], shares)]

    def rate(piece: tuple[slice, Generator]) -> None:
        block, rng = piece
        rows = slice(starts[block.start], starts[block.stop])
        who, size = users[rows], rows.stop - rows.start
        shift = who.astype(np.int64) * dataset.items
        items[rows] = np.sort(shift + items[rows]) - shift
        scores = (user_vectors[who] * item_vectors[items[rows]]).sum(axis=1)
        scores += MEAN + NOISE * rng.standard_normal(size, dtype=np.float32)
        step = scale[0]
        values[rows] = np.clip(np.rint(scores / step) * step, *scale)
        times[rows] = np.rint(joined[who] + YEAR * rng.random(size) ** 4)

    cuts = blocks(starts, BLOCK)
    pieces = list(zip(cuts, rng.spawn(len(cuts)), strict=True))
    parallel_map(choose, pieces)
    include_every_item(rng, items, starts, dataset.items)
    parallel_map(rate, pieces)

    user_ids, item_ids = (Ids(map(str, range(1, n + 1))) for n in (dataset.users, dataset.items))
    origin = Origin(dataset.name, True, notes=("Synthetic: generated, not rated by people.",))
    return Ratings(
        users,
        items,
        user_ids,
        item_ids,
        values,
        times,
        user_info,
        item_info,
        origin,
        scale=scale,
    )


def draw_activity(rng: Generator, dataset: Dataset, most: int) -> Offsets:
    """How many ratings each user gives: a log-normal tail above the least."""
    weights = rng.lognormal(sigma=1.35, size=dataset.users)
    spare = dataset.ratings - FEWEST_RATINGS * dataset.users
    for _ in range(8):
        weights *= spare / np.tanh(weights / most).sum() / most
    weights = np.tanh(weights / most)
    return FEWEST_RATINGS + rng.multinomial(spare, weights / weights.sum())


def draw_ranks(rng: Generator, counts: Offsets, shares: Floats) -> Offsets:
    """For each of some users, `counts` different ranks of popularity in rising order."""
    user = np.repeat(np.arange(len(counts)), counts)
    turn, count = np.arange(len(user)) - offsets(counts)[user], counts[user]
    # Some users keep to the hits, and others roam.
    quantiles = ((turn + rng.random(len(user))) / count) ** rng.lognormal(0, 0.3, len(counts))[user]
    gaps = np.clip(np.searchsorted(shares, quantiles) - turn, 0, len(shares) - count)
    # Gaps that never shrink within a user move a rank that is drawn twice to the next free one.
    shift = user * len(shares)
    ranks: Offsets = np.maximum.accumulate(gaps + shift) - shift + turn
    return ranks


def include_every_item(rng: Generator, items: Indices, starts: Offsets, n_items: int) -> None:
    """Give each item that nobody drew to some user, in place of that user's most popular."""
    counts = np.zeros(n_items, dtype=np.int64)
    loops.count_groups(items, counts)
    unrated = np.flatnonzero(counts == 0)
    items[rng.choice(starts[:-1], len(unrated), replace=False)] = unrated


def _genres(rng: Generator, count: int) -> SideInfo:
    flags = rng.random((count, len(GENRES))) < list(GENRES.values())
    titles = np.array([f"Synthetic film {n + 1}" for n in range(count)], dtype=object)
    return SideInfo(titles, flags.astype(np.float64), tuple(f"genres={name}" for name in GENRES))


def _demographics(rng: Generator, count: int) -> SideInfo:
    age, female = rng.standard_normal(count), rng.random(count) < 0.3
    occupation = np.eye(len(OCCUPATIONS))[rng.integers(len(OCCUPATIONS), size=count)]
    names = ("age", "gender=F", "gender=M", *(f"occupation={name}" for name in OCCUPATIONS))
    return SideInfo(None, np.column_stack([age, female, ~female, occupation]), names)


def _vectors(
    rng: Generator, users: SideInfo, items: SideInfo, by_popularity: Indices
) -> tuple[Singles, Singles]:
    """A vector per user and per item, whose product holds both biases and the tastes."""
    user, item = _traits(rng, users, explained=0.3), _traits(rng, items, explained=0.6)
    user_bias, item_bias = USER_BIAS * user[:, 0], ITEM_BIAS * item[:, 0]
    item_bias[by_popularity] += 0.45 - 0.9 * np.linspace(0, 1, len(item))
    user = np.column_stack([user_bias, np.ones(len(user)), user[:, 1:] * TASTES])
    item = np.column_stack([np.ones(len(item)), item_bias, item[:, 1:]])
    return user.astype(np.float32), item.astype(np.float32)


def _traits(rng: Generator, info: SideInfo, explained: float) -> Floats:
    """Standardized traits, of whose variance the features explain the given share."""
    assert info.features is not None
    effects = rng.standard_normal((info.features.shape[1], 1 + len(TASTES)))
    known = np.einsum("nf,ft->nt", info.features, effects)
    known = (known - known.mean(axis=0)) / known.std(axis=0)
    traits: Floats = rng.normal(explained**0.5 * known, (1 - explained) ** 0.5)
    return traits
