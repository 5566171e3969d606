"""LensKit: Funk's SVD and both k-NN models."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from lenskit.data import Dataset, ItemList, RecQuery, from_interactions_df
from lenskit.funksvd import FunkSVDScorer
from lenskit.knn import ItemKNNScorer, UserKNNScorer
from lenskit.pipeline import Component
from lenskit.training import TrainingOptions

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Indices, Split, Triples


def funk_svd(split: Split, clock: Clock) -> Floats:
    data = _dataset(split.train)
    model = FunkSVDScorer(features=sides.FUNK_FACTORS, epochs=sides.FUNK_EPOCHS)
    with clock:
        model.train(data, TrainingOptions(rng=0))
    return _predict(model, split.test)


def item_knn(split: Split, clock: Clock) -> Floats:
    data, model = _dataset(split.train), ItemKNNScorer(k=sides.NEIGHBORS)
    with clock:
        model.train(data)
        return _predict(model, split.test, histories=data)


def user_knn(split: Split, clock: Clock) -> Floats:
    data, model = _dataset(split.train), UserKNNScorer(k=sides.NEIGHBORS)
    with clock:
        model.train(data)
        return _predict(model, split.test)


def _dataset(train: Triples) -> Dataset:
    columns = {"user_id": train.users, "item_id": train.items, "rating": train.values}
    return from_interactions_df(pd.DataFrame(columns))


def _predict(model: Component, test: Triples, histories: Dataset | None = None) -> Floats:
    """Call the scorer directly, which is faster than a pipeline and the batch runner."""
    matrix = None if histories is None else histories.interactions().matrix()

    def score(user: int, items: Indices) -> Floats:
        history = None if matrix is None else matrix.row_items(user)
        return model(RecQuery(user_id=user, history_items=history), ItemList(items)).scores()

    users, starts = np.unique(test.users, return_index=True)
    with ThreadPoolExecutor(sides.THREADS) as pool:
        scores = pool.map(score, users.tolist(), np.split(test.items, starts[1:]))
        return np.concatenate(list(scores))
