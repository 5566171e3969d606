"""A few "if you liked this" lists, by which a reader can judge a model."""

import numpy as np

from recbench.contract.recommender import Recommender, own_nearness
from recbench.contract.top_n import NO_ITEM
from recbench.serving.similar import nearest_among

SOURCES, LENGTH, LEAST_KNOWN = 4, 5, 300
FEWEST_USERS = 10
"""A list of rarer items could be one person's history."""


def example_lists(model: Recommender) -> list[list[int]]:
    """Each is a well-known item, and then those nearest to it. The first is the best known."""
    train = model.train
    common = train.item_counts >= FEWEST_USERS
    if not common.any():
        return []
    places = np.geomspace(1, min(int(common.sum()), LEAST_KNOWN), SOURCES).round()
    sources = np.argsort(train.popularity_ranks)[np.unique(places).astype(int) - 1]
    nearness = own_nearness(model, "item", "similarity")
    lists = nearest_among(nearness, sources.astype(np.int32), LENGTH, common).items[0]
    return [
        [int(of), *row[row != NO_ITEM].tolist()] for of, row in zip(sources, lists, strict=True)
    ]
