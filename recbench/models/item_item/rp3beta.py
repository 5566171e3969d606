"""A random walk from a user to items, to their users, and to those users' items."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from pydantic import Field

from recbench.algebra.pruning import bands_of, largest, neighbors
from recbench.algebra.sparse import SparseMatrix, transpose
from recbench.contract import settings
from recbench.core.arrays import ratio
from recbench.core.threads import parallel_map
from recbench.data.interactions import Interactions
from recbench.models.item_item.base import ItemToItem, pruned_memory
from recbench.models.settings import LARGEST, between, space, within


class RP3Beta(ItemToItem):
    """A three-step random walk that holds popular items back (Paudel et al. 2016).

    Item i gives item j the weight d_j^-beta Σ_u (X_uj / Σ_k X_uk)^alpha over the users u of i,
    where d_j is j's number of users. Each item keeps the `k` largest weights that it gives, scaled
    to sum to 1, and then the `k` largest that it gets.
    """

    name = "rp3beta"
    search_space = space(k=within(4), alpha=between(0, 1.6), beta=between(0, 0.8))

    class Settings(settings.Settings):
        k: int | None = Field(
            default=None,
            ge=1,
            le=LARGEST,
            description="Neighbors of each item; unset, it suits the catalog",
        )
        alpha: float = Field(
            default=0.7, ge=0, le=4, description="Higher makes users with long histories count less"
        )
        beta: float = Field(default=0.25, ge=0, le=4, description="Higher favors rare items")

    settings: Settings

    @property
    def suited_settings(self) -> Mapping[str, float]:
        return {"k": self._k(self.train)}

    def memory(self, data: Interactions) -> int:
        return pruned_memory(data, self._k(data))

    def learn(self, train: Interactions, rng: np.random.Generator) -> None:
        liked, k, ranks = self.preferences, self._k(train), train.popularity_ranks
        shares = _summing_to_one(liked)
        to_items = shares.with_values(shares.values**self.settings.alpha)
        # The step from an item has the same chance for each user, which scaling the rows cancels.
        to_users = liked.transposed.with_values(np.ones_like(liked.values))
        popularity = to_users.counts**self.settings.beta
        walks = neighbors(
            to_users, to_items, k, ranks, row_norms=np.ones(liked.width), column_norms=popularity
        )
        by_target = transpose(parallel_map(_summing_to_one, walks))
        bands = [by_target[rows] for rows in bands_of(by_target.counts)]
        del walks, by_target  # each copy of the weights is large
        bands = parallel_map(partial(largest, k=k, ranks=ranks), bands)
        self.weights = transpose(bands)

    def _k(self, data: Interactions) -> int:
        return self.settings.k or int(np.clip(data.n_items // 16, 100, 1000))


def _summing_to_one(matrix: SparseMatrix) -> SparseMatrix:
    return matrix.scale_rows(ratio(np.ones(1), matrix.row_sums(), 0))
