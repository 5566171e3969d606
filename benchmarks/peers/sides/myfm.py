"""myFM: Bayesian matrix factorization by Gibbs sampling. Its sampler has one thread."""

import numpy as np
from myfm import MyFMRegressor
from scipy.sparse import csr_matrix

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Split, Triples


def bayesian_mf(split: Split, clock: Clock) -> Floats:
    data, model = _one_hot(split.train, split.shape), MyFMRegressor(rank=sides.GIBBS_FACTORS)
    with clock:
        model.fit(
            data, split.train.values, n_iter=sides.GIBBS_SWEEPS, group_shapes=list(split.shape)
        )
    return model.predict(_one_hot(split.test, split.shape), n_workers=sides.THREADS)


def _one_hot(ratings: Triples, shape: tuple[int, int]) -> csr_matrix:
    """A row per rating, with ones in its user's column and in its item's."""
    columns = np.column_stack([ratings.users, shape[0] + ratings.items]).ravel()
    starts = np.arange(0, len(columns) + 1, 2)
    return csr_matrix((np.ones(len(columns)), columns, starts), (len(ratings.users), sum(shape)))
