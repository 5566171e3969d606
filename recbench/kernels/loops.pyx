"""Every kernel, as one module that is compiled once per instruction set.

Kernels release the GIL, write their results into the caller's arrays, and accept read-only inputs.
"""

include "machine.pxi"
include "groups.pxi"
include "relay.pxi"
include "funk.pxi"
include "sgd.pxi"
include "ridge.pxi"
include "nonnegative.pxi"
include "coordinates.pxi"
include "co_ratings.pxi"
include "votes.pxi"
include "votes_abreast.pxi"
include "histories.pxi"
include "scores.pxi"
include "lists/sparse.pxi"
include "lists/dense.pxi"
include "lists/largest.pxi"
include "lists/elastic_net.pxi"
include "lists/conjugate.pxi"
include "lists/pairwise.pxi"
