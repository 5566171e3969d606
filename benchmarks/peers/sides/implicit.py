"""implicit: the best unseen items of all users, in one batch."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Indices, Split


def top_10(split: Split, clock: Clock) -> Indices:
    users, items, values = split.train
    data = csr_matrix((values.astype(np.float32), (users, items)), split.shape)
    everyone = np.arange(split.shape[0])
    # As implicit advises: BLAS's threads would compete with its own.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            sides.LIST_FACTORS, iterations=sides.LIST_SWEEPS, num_threads=sides.THREADS
        )
        model.fit(data, show_progress=False)
        with clock:
            lists, _ = model.recommend(everyone, data, sides.LIST_LENGTH)
    return lists
