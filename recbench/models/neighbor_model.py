"""What the nearest-neighbor models share, whichever side they compare and however."""

import threading
from functools import cached_property, lru_cache

import numpy as np

from recbench.core.arrays import Floats, Indices, Mask, Reals
from recbench.core.table import Row
from recbench.datasets.ratings import Ratings
from recbench.models.base import Model
from recbench.models.neighbors import Election, SimilaritySource, VoteSettings, best_first
from recbench.models.ranking import AS_FITTED, Scorer, Steps


class NeighborModel(Model):
    """A subclass says which `side` it compares, and gives the `source` of similarities."""

    nests = "k"
    settings: VoteSettings

    @property
    def side(self) -> str:
        raise NotImplementedError

    def source(self, side: str, among: Mask | None = None) -> SimilaritySource:
        """Similarities of the served users to the training users, or among the items.

        Only those to the neighbors `among` will be used.
        """
        raise NotImplementedError

    @property
    def ranks_only(self) -> bool:
        return self.settings.aggregation == "votes"

    def memory(self, data: Ratings) -> int:
        return 80 * len(data) + 400 * max(data.n_users, data.n_items)

    def estimate(self, users: Indices, items: Indices) -> Reals:
        scores: Reals = self.estimate_steps(users, items, AS_FITTED)[0]
        return scores

    def estimate_steps(self, users: Indices, items: Indices, steps: Steps) -> Reals:
        pairs = (users, items) if self.side == "user" else (items, users)
        return self._election(steps).on_pairs(*pairs)

    def scorer(self, users: Indices, steps: Steps) -> Scorer:
        if self.side == "user":
            vote = self._election(steps).on_all()
            return lambda rows, columns: vote(users[rows])[:, :, columns]

        prepared = lru_cache(2)(lambda start, stop: self._item_scorer(users[start:stop], steps))
        turn = threading.Lock()

        def score(rows: slice, columns: slice) -> Reals:
            with turn:
                scorer = prepared(rows.start, rows.stop)
            return scorer(rows, columns)

        return score

    def tile_shape(self, n_users: int, cells: int) -> tuple[int, int]:
        if self.side == "user":
            return super().tile_shape(n_users, cells)
        return n_users, max(8, cells // n_users)  # an item's neighbors serve all users

    def closeness(self, side: str, index: int) -> tuple[str, Floats]:
        if side == "user" and self.profiles is not self.train:
            return super().closeness(side, index)
        source = self.source(side)
        found = best_first(source, np.array([index], dtype=np.int32))
        values = np.full(source.pool_size, np.nan)
        values[found.neighbors] = found.similarities
        return "similarity", values

    def parts(self, user: int, item: int) -> list[Row]:
        election = self._election(AS_FITTED)
        own, target = (user, item) if self.side == "user" else (item, user)
        voters, found = election.voters, election.neighbors(np.array([own], dtype=np.int32))
        given = np.full(voters.n_users, np.nan)
        given[voters.users[voters.items == target]] = voters.values[voters.items == target]
        heard = np.flatnonzero(~np.isnan(given[found.neighbors]))[: self.settings.k]
        neighbors, weights = found.neighbors[heard], election.weights(found.similarities[heard])
        shares = weights * election.opinions(given[neighbors], neighbors)
        shares /= 1 if self.ranks_only else np.abs(weights).sum()
        rows: list[Row] = [
            {
                "part": f"{self.side} {voters.user_ids.labels[neighbor]}",
                "contribution": float(share),
                "similarity": float(similarity),
                "rating": float(given[neighbor]),
                **(
                    {}
                    if (titles := voters.user_info.titles) is None
                    else {"title": titles[neighbor]}
                ),
            }
            for neighbor, share, similarity in zip(
                neighbors, shares, found.similarities[heard], strict=True
            )
        ]
        base = float(election.bases[own])
        return [{"part": f"{self.side} mean", "contribution": base}, *rows] if base else rows

    def _item_scorer(self, users: Indices, steps: Steps) -> Scorer:
        distinct, columns = np.unique(users, return_inverse=True)
        if 2 * len(distinct) > self.profiles.n_users:  # cheaper than preparing for these alone
            vote, columns = self._election(steps).on_all(), users.astype(np.intp)
        else:
            vote = self._new_election(steps, self.profiles.of_users(distinct)).on_all()
        items = np.arange(self.train.n_items, dtype=np.int32)
        return lambda _, span: vote(items[span]).transpose(0, 2, 1)[:, columns]

    @cached_property
    def _elections(self) -> dict[tuple[int | None, ...], Election]:
        """Preparing one takes a pass over the ratings, which single predictions should not."""
        return {}

    def _election(self, steps: Steps) -> Election:
        if (key := tuple(steps)) not in self._elections:
            self._elections[key] = self._new_election(steps, self.profiles)
        return self._elections[key]

    def _new_election(self, steps: Steps, profiles: Ratings) -> Election:
        sizes, train = [step or self.settings.k for step in steps], self.train
        if self.side == "user":
            means = profiles.user_means, train.user_means
            return Election(self.settings, self.source("user"), train, *means, sizes)
        # Among raters, only the items that these users rated can be neighbors.
        rated = profiles.item_counts > 0
        few = self.settings.neighborhood == "raters" and rated.mean() < 0.5
        source = self.source("item", rated if few else None)
        means = train.item_means, train.item_means
        return Election(self.settings, source, profiles.transposed, *means, sizes)
