"""The models that `recbench compare` may try, each with about the seconds that a fit takes.

The seconds are those of two cores, and include a list for every user. They follow from the shape
of the data alone, and never from a clock or a rating, so the same data gets the same config.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from recbench.data.interactions import Interactions

type Goal = Literal["ratings", "lists"]

LEAST_SECONDS = 0.01
MOST_WEIGHTS = 30_000_000


@dataclass(frozen=True)
class Contender:
    label: str
    goal: Goal
    settings: dict[str, Any]
    seconds: float
    promise: int = 1
    """Its share of the time for tuning: 0 if it has nothing to tune, and more if it often wins."""
    searching: float = 0
    """What a candidate takes beyond that, for more factors and for lists at several epochs."""

    @property
    def trial_seconds(self) -> float:
        return self.seconds + self.searching


def ranking_seconds(data: Interactions) -> float:
    """To score every item for every user."""
    return 1.1e-9 * data.n_users * data.n_items


def contenders(data: Interactions, budget: float) -> list[Contender]:
    """In the order in which they are given time. `budget` is the seconds for one split."""
    pairs, users, items = float(len(data)), float(data.n_users), float(data.n_items)
    vectors, ranking = users + items, LEAST_SECONDS + ranking_seconds(data)
    of_items, of_users = (
        float(np.square(counts, dtype=np.float64).sum())
        for counts in (data.user_counts, data.item_counts)
    )
    walking = 0.6e-9 * of_items + 0.2e-6 * pairs + LEAST_SECONDS + ranking_seconds(data) / 8
    side = users if users < 0.75 * items else items
    ease = 0.8e-11 * side**3 + 2e-11 * pairs * side * (1 if side == items else 8) + ranking
    ials = 0.35e-6 * pairs + 1e-5 * vectors + ranking

    def rater(label: str, model: str, seconds: float, promise: int = 1, **more: Any) -> Contender:
        # Damped, so that the lists that are measured are those that `train --from` will serve.
        settings = {"model": model, **more, "support_damping": 20}
        return Contender(label, "ratings", settings, seconds + ranking, promise)

    def sampler(label: str, model: str, sweep: float, share: float, **more: Any) -> Contender:
        """With a shorter chain, where the usual one would take more than its share."""
        sweep *= pairs + 40 * vectors
        sweeps = next((n for n in (100, 60) if n * sweep <= max(share * budget, 1)), 40)
        return rater(label, model, sweeps * sweep, 0, factors=30, epochs=sweeps, **more)

    def neighbors(label: str, model: str, rows: float, co_ratings: float) -> Contender:
        seconds = 1e-9 * co_ratings + 2e-10 * rows * pairs + 1e-8 * users * items
        return rater(label, model, seconds, fallback="baseline")

    # In a large catalog, a search of k could fill the memory.
    walk = {"k": max(20, int(min(items / 16, 1000, MOST_WEIGHTS / items)))} if items > 8000 else {}
    near = {"k": 100} if items > 30_000 else {}
    blend = {"model": "ensemble", "members": ["ease", "ials"]}
    return [
        Contender("Popularity", "lists", {"model": "popularity"}, ranking / 2, 0),
        rater("Baseline", "baseline", 0.03e-6 * pairs),
        rater("Biased MF", "biased-mf", 0.35e-6 * pairs + 5e-6 * vectors, 2),
        Contender("iALS", "lists", {"model": "ials"}, ials, 8, 0.3 * ials + 2 * ranking),
        Contender("List k-NN", "lists", {"model": "list-knn", **near}, walking, 3),
        # A test rating's time would flatter it: in use, nobody knows when an item will be rated.
        sampler("Bayesian SVD++", "bayesian-svdpp", 4e-8, 0.3, times=False),
        Contender("RP3beta", "lists", {"model": "rp3beta", **walk}, 1.2 * walking, 3),
        Contender("EASE", "lists", {"model": "ease"}, ease, 8),
        rater("ALS", "als", 0.45e-6 * pairs + 2.5e-5 * vectors),
        sampler("Bayesian MF", "bayesian-mf", 1.8e-8, 0.1),
        rater("Funk SVD", "funk-svd", 0.6e-6 * pairs, factors=20),
        neighbors("Item k-NN", "item-knn", items, of_items),
        neighbors("User k-NN", "user-knn", users, of_users),
        Contender("Blend", "lists", blend, ease + ials, 0),
    ]
