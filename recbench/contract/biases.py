"""The one normalization: a mean, plus a bias per user and per item."""

from dataclasses import dataclass, replace

import numpy as np

from recbench.core.arrays import Floats, Indices, Reals, ratio
from recbench.data.ids import UNKNOWN
from recbench.data.ratings import Ratings
from recbench.kernels import loops


@dataclass(frozen=True, eq=False)
class Biases:
    mean: float
    users: Floats
    items: Floats

    def at(self, users: Indices, items: Indices) -> Floats:
        """The sum for each pair. An `UNKNOWN` index has no bias."""
        known = self.users if len(self.users) else np.zeros(1)  # a model may have no users
        by_user = self.mean + np.where(users == UNKNOWN, 0.0, known[users])
        return by_user + np.where(items == UNKNOWN, 0.0, self.items[items])

    def fill(self, scores: Reals, users: Indices, items: Indices) -> Reals:
        """`scores`, with the sum in place of each NaN."""
        gaps = np.isnan(scores)
        return np.where(gaps, self.at(users, items), scores) if gaps.any() else scores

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
        users, items = np.zeros(train.n_users), np.zeros(train.n_items)
        for side in self.order:
            if side == "user":
                users = self._user_biases(train, mean, items)
            else:
                explained = np.zeros(train.n_items)
                loops.add_to_partners(train.starts, train.items, users, explained)
                left = (train.item_means - mean) * train.item_counts - explained
                items = ratio(left, train.item_counts + self.item_damping, 0)
        return Biases(mean, users, items)

    def fold_in(self, biases: Biases, newcomers: Ratings) -> Biases:
        """The same mean and item biases, with the biases that `fit` would give these users."""
        if "user" not in self.order:
            return replace(biases, users=np.zeros(newcomers.n_users))
        items_came_first = self.order[-1] == "user"
        users = self._user_biases(newcomers, biases.mean, biases.items * items_came_first)
        return replace(biases, users=users)

    def _user_biases(self, ratings: Ratings, mean: float, item_biases: Floats) -> Floats:
        explained = np.empty(ratings.n_users)
        loops.sum_partners(ratings.starts, ratings.items, item_biases, explained)
        left = (ratings.user_means - mean) * ratings.user_counts - explained
        return ratio(left, ratings.user_counts + self.user_damping, 0)


NORMALIZATIONS = {
    "none": Normalization(),
    "user-mean": Normalization(("user",)),
    "item-mean": Normalization(("item",)),
    "item-user": Normalization(("item", "user")),
    "user-item": Normalization(("user", "item")),
    "baseline": Normalization(("item", "user") * 10, user_damping=15, item_damping=10),
}
