"""Clustering items and users to make a sparse matrix dense (de Amo)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
lazy from scipy.cluster.hierarchy import fcluster, linkage

from recbench.contract import settings
from recbench.contract.scorers import Scorer, Steps, TileScores
from recbench.core.arrays import Floats, Indices, Reals, offsets, slices
from recbench.core.errors import InputError
from recbench.core.phrases import counted
from recbench.core.table import Row
from recbench.core.threads import parallel_map
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.interactions import ABSENT
from recbench.data.pairs import Pairs, pair_keys
from recbench.data.ratings import Ratings
from recbench.models.base import Model
from recbench.models.neighbors.knn import ItemKNN
from recbench.models.neighbors.neighborhoods import best_first
from recbench.models.neighbors.similarities import Similarities, SimilaritySettings, dense_rows
from recbench.models.settings import space

MAX_SIDE = 20_000
"""Hierarchical clustering holds a distance for every pair."""
NO_CLUSTER = -1
CENTERED_COSINE = SimilaritySettings(similarity="centered-cosine")


class Clusters(Model):
    """Halves the items, then the users, by clustering, and predicts the mean of two clusters."""

    name = "clusters"
    search_space = space(rounds=[1, 2, 3], k=[10, 20, 40])

    class Settings(settings.Settings):
        rounds: int = Field(default=1, ge=1, le=30, description="How often both sides are halved")
        k: int = Field(default=20, ge=1, description="Item clusters that fill an empty cell")

    settings: Settings

    def check(self, data: Ratings) -> None:
        if max(data.n_users, data.n_items) > MAX_SIDE:
            raise InputError(
                f"clusters takes at most {MAX_SIDE:,} users and items, and {data.origin.name} has "
                f"{data.n_users:,} and {data.n_items:,}. Use item-knn, or min_user_ratings."
            )

    def memory(self, data: Ratings) -> int:
        return 3 * super().memory(data) + 8 * max(data.n_users, data.n_items) ** 2

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        self.user_clusters = np.arange(train.n_users, dtype=np.int32)
        self.item_clusters = np.arange(train.n_items, dtype=np.int32)
        cells = train
        for _ in range(self.settings.rounds):
            halved = halve_users(cells.by_item)
            cells, self.item_clusters = merge_items(cells, halved), halved[self.item_clusters]
            halved = halve_users(cells)
            cells = merge_items(cells.by_item, halved).by_item
            self.user_clusters = halved[self.user_clusters]
        self.filler = ItemKNN(k=self.settings.k, aggregation="mean").fit(cells)

    def adopt(self, newcomers: Ratings) -> None:
        """A new user joins the most similar cluster, or none if no similarity is defined."""
        source = Similarities(
            CENTERED_COSINE, merge_items(newcomers, self.item_clusters), self.filler.train
        )
        source.selves.fill(UNKNOWN)  # the pool holds clusters, whatever ids they have
        self.user_clusters = np.full(newcomers.n_users, NO_CLUSTER, dtype=np.int32)
        everyone = np.arange(newcomers.n_users, dtype=np.int32)
        for part in slices(len(everyone), 64):
            nearest = best_first(source, everyone[part], limit=1)
            self.user_clusters[part][np.diff(nearest.starts) > 0] = nearest.columns

    def make_scorer(self, steps: Steps) -> Scorer:
        return CellScorer(self.filler, self.user_clusters, self.item_clusters)

    def parts(self, user: int, item: int) -> list[Row]:
        users = int(np.count_nonzero(self.user_clusters == self.user_clusters[user]))
        items = int(np.count_nonzero(self.item_clusters == self.item_clusters[item]))
        part = f"cell of {counted(users, 'user')} and {counted(items, 'item')}"
        return [{**super().parts(user, item)[0], "part": part}]


@dataclass(frozen=True, eq=False)
class CellScorer(Scorer):
    """The mean rating in the cell of two clusters. `filler` is trained on those, and fills gaps."""

    filler: ItemKNN
    user_clusters: Indices
    item_clusters: Indices

    def pairs(self, pairs: Pairs) -> Reals:
        cells = self.filler.train
        rows, columns = self.user_clusters[pairs.users], self.item_clusters[pairs.items]
        positions = cells.find(rows, columns)
        scores = np.where(positions == ABSENT, np.nan, cells.values[positions])
        if (empty := (positions == ABSENT) & (rows != NO_CLUSTER)).any():
            scores[empty] = self.filler.estimate(rows[empty], columns[empty])
        return scores[None]

    def catalog(self, users: Indices) -> TileScores:
        clusters = self.user_clusters[users]
        distinct, row_of = np.unique(clusters.clip(0), return_inverse=True)
        table, known = self.filler.score_items(distinct), self.filler.train.of_users(distinct)
        table[known.users, known.items] = known.values

        def score(rows: slice, columns: slice) -> Reals:
            tile = table[row_of[rows]].take(self.item_clusters[columns], axis=1)
            tile[clusters[rows] == NO_CLUSTER] = np.nan
            return np.expand_dims(tile, 0)

        return score


def halve_users(ratings: Ratings) -> Indices:
    """Each user's cluster, of half as many, by average linkage on 1 - centered cosine."""
    count = ratings.n_users
    if count < 3:
        return np.zeros(count, dtype=np.int32)
    tree = linkage(_distances(ratings), "average")
    # Cut by the order of the merges: their heights tie, which would leave too few clusters.
    merges = np.arange(count - 1, dtype=np.float64)
    labels = fcluster(tree, count - (count + 1) // 2 - 1, "monocrit", monocrit=merges)
    return np.asarray(labels - 1, dtype=np.int32)


def _distances(ratings: Ratings) -> Floats:
    """SciPy's condensed form: each user's distance to the later ones. Undefined counts as 1."""
    count, source = ratings.n_users, Similarities(CENTERED_COSINE, ratings, ratings)
    everyone, starts = np.arange(count, dtype=np.int32), offsets(np.arange(count)[::-1])
    distances = np.empty(starts[-1])

    def fill(part: slice) -> None:
        rows = 1 - np.nan_to_num(dense_rows(source.of(everyone[part]), count)).round(12)
        distances[starts[part.start] : starts[part.stop]] = rows[everyone > everyone[part, None]]

    parallel_map(fill, slices(count, 32))
    return distances


def merge_items(ratings: Ratings, clusters: Indices) -> Ratings:
    """The ratings with a column per cluster, holding the mean of the user's ratings in it."""
    columns = clusters[ratings.items]
    keys = pair_keys(ratings.users, columns)
    _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    means = np.bincount(cell_of, ratings.values) / np.bincount(cell_of)
    cluster_ids = Ids(map(str, range(clusters.max() + 1)))
    users, items = ratings.users[firsts], columns[firsts]
    return Ratings(users, items, ratings.user_ids, cluster_ids, means, scale=ratings.scale)
