"""One module per library, run in that library's own environment.

A module has a function for each of its jobs, named after the job. The function builds the
library's dataset object anew, does the job's steps inside `with clock:`, and returns what
the job's function in `scoring` expects. Settings are chosen with `--validation`.
"""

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
