"""Cornac: biased matrix factorization by SGD."""

import numpy as np
from cornac.data import Dataset
from cornac.models import MF

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Split


def biased_mf(split: Split, clock: Clock) -> Floats:
    id_maps = [{index: index for index in range(count)} for count in split.shape]
    users, items, values = split.train
    data = Dataset(*split.shape, *id_maps, (users.astype(int), items.astype(int), values))
    # No seed: with one, Cornac keeps to a single thread.
    model = MF(
        k=sides.SGD_FACTORS,
        max_iter=sides.SGD_EPOCHS,
        learning_rate=sides.SGD_RATE,
        lambda_reg=sides.SGD_REGULARIZATION,
        num_threads=sides.THREADS,
    )
    with clock:
        model.fit(data)
    users, items, _ = split.test
    products = np.vecdot(model.u_factors[users], model.i_factors[items])
    return model.global_mean + model.u_biases[users] + model.i_biases[items] + products
