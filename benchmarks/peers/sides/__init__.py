"""One module per library, run in that library's own environment.

A module has a function for each of its jobs, named after the job. The function builds the
library's dataset object anew, does the job's steps inside `with clock:`, and returns what
the job's function in `scoring` expects. Settings are chosen with `--validation`.
"""

from typing import NamedTuple

THREADS = 2

# What the jobs fix, so that both sides read the same numbers.
FUNK_FACTORS, FUNK_EPOCHS = 10, 100
SGD_FACTORS, SGD_EPOCHS = 100, 20
SGD_RATE, SGD_REGULARIZATION = 0.005, 0.02  # The defaults of Surprise.
ALS_FACTORS, ALS_SWEEPS = 50, 15
GIBBS_FACTORS, GIBBS_SWEEPS = 32, 100
NEIGHBORS = 40
LIST_FACTORS, LIST_SWEEPS, LIST_LENGTH = 64, 3, 10
FOLDS = 5

# The list jobs. Their penalties and exponents belong to a split.
IALS_EPOCHS = 12
COSINE_NEIGHBORS = 100
BPR_FACTORS, BPR_EPOCHS = 64, 100
EASE_REGULARIZATION = 238.56
SLIM_NEIGHBORS, SLIM_REGULARIZATION, SLIM_L1_SHARE = 518, 0.2979, 4.2e-5


class IALSLoss(NamedTuple):
    unseen_weight: float
    regularization: float


class Walk(NamedTuple):
    k: int
    alpha: float
    beta: float


LIST_LENGTHS = {"ml-1m-anelli": 10, "gowalla": 20}
IALS_LOSSES = {"ml-1m-anelli": IALSLoss(0.3, 0.01), "gowalla": IALSLoss(0.02, 0.005)}
RP3BETA_WALKS = {"ml-1m-anelli": Walk(158, 1.435, 0.3266), "gowalla": Walk(777, 0.5664, 0.0011)}
TRIALS, VALIDATION_SHARE = 20, 0.1
