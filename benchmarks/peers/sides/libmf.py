"""LIBMF as PyPI builds it, without its optional AVX code: SGD with adaptive steps."""

from threading import Thread

import numpy as np
from libmf.mf import MF

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Split

# The fastest setting found that reaches about 0.849 on ML-1M's validation cut. That stands for
# 0.845, since a tenth less training data costs this model 0.004.
SETTINGS = {"k": 56, "nr_iters": 6, "eta": 0.1, "nr_bins": 8}
PENALTIES = {"lambda_p1": 0, "lambda_q1": 0, "lambda_p2": 0.04, "lambda_q2": 0.04}
ATTEMPTS = 5


def time_to_rmse(split: Split, clock: Clock) -> Floats:
    data = np.column_stack(split.train).astype(np.float32)
    # The binding reads the pairs a column at a time, whatever the array's layout.
    pairs = np.asfortranarray(np.column_stack([split.test.users, split.test.items]))
    # LIBMF deadlocks if its threads finish one more epoch before they are told to stop, as
    # happens now and then on small data. Such a fit is left asleep and does not count.
    for _ in range(ATTEMPTS):
        model = MF(**SETTINGS, **PENALTIES, nr_threads=sides.THREADS, copy_data=False, quiet=True)
        fit = Thread(target=model.fit, args=[data], daemon=True)
        with clock:
            fit.start()
            fit.join(timeout=2 + len(data) / 1e5)
        if not fit.is_alive():
            return model.predict(pairs)
    raise TimeoutError(f"LIBMF hung {ATTEMPTS} times in a row")
