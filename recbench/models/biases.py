"""The one normalization: a mean, plus a bias per user and per item."""

from dataclasses import dataclass, replace

import numpy as np

from recbench.core.arrays import Floats, Indices, ratio
from recbench.datasets.ratings import Ratings


@dataclass(frozen=True, eq=False)
class Biases:
    mean: float
    users: Floats
    items: Floats

    def at(self, users: Indices, items: Indices) -> Floats:
        """The sum for each pair. The index -1, of an unknown id, has no bias."""
        return self.mean + np.append(self.users, 0)[users] + np.append(self.items, 0)[items]

    def residuals(self, ratings: Ratings) -> Ratings:
        return ratings.with_values(ratings.values - self.at(ratings.users, ratings.items))


@dataclass(frozen=True)
class Normalization:
    """Biases found side by side in `order`, each the damped mean of what the other leaves."""

    order: tuple[str, ...] = ()
    user_damping: float = 0
    item_damping: float = 0

    def fit(self, train: Ratings) -> Biases:
        mean = train.mean if self.order else 0.0
        biases = Biases(mean, np.zeros(train.n_users), np.zeros(train.n_items))
        for side in self.order:
            if side == "user":
                biases = self._with_users(biases, train, biases.items)
            else:
                left = train.item_sums(train.values - biases.users.take(train.users))
                counts = train.item_counts
                items = ratio(left - mean * counts, counts + self.item_damping, 0)
                biases = replace(biases, items=items)
        return biases

    def fold_in(self, biases: Biases, newcomers: Ratings) -> Biases:
        """The same mean and item biases, with the biases that `fit` would give these users."""
        if "user" not in self.order:
            return replace(biases, users=np.zeros(newcomers.n_users))
        items_came_first = self.order[-1] == "user"
        return self._with_users(biases, newcomers, biases.items * items_came_first)

    def _with_users(self, biases: Biases, ratings: Ratings, item_biases: Floats) -> Biases:
        left = ratings.user_sums(ratings.values - item_biases.take(ratings.items))
        counts = ratings.user_counts
        users = ratio(left - biases.mean * counts, counts + self.user_damping, 0)
        return replace(biases, users=users)


NORMALIZATIONS = {
    "none": Normalization(),
    "user-mean": Normalization(("user",)),
    "item-mean": Normalization(("item",)),
    "item-user": Normalization(("item", "user")),
    "user-item": Normalization(("user", "item")),
    "baseline": Normalization(("item", "user") * 10, user_damping=15, item_damping=10),
}
