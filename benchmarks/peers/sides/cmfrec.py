"""cmfrec: alternating least squares by conjugate gradient."""

import numpy as np
from cmfrec import CMF
from scipy.sparse import coo_matrix

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Split


def als(split: Split, clock: Clock) -> Floats:
    users, items, values = split.train
    data = coo_matrix((values.astype(np.float32), (users, items)), split.shape)
    model = CMF(
        k=sides.ALS_FACTORS,
        niter=sides.ALS_SWEEPS,
        lambda_=0.075,
        scale_lam=True,
        use_float=True,
        use_cg=True,
        max_cg_steps=3,  # Two save a fifth of the time but cost 0.003 of RMSE.
        finalize_chol=False,
        precompute_for_predictions=False,
        nthreads=sides.THREADS,
        verbose=False,
    )
    with clock:
        model.fit(data)
    return model.predict(split.test.users, split.test.items)
