# Elastic nets with no negative weight, by coordinate descent on a cache line of targets at once.

from libc.math cimport fabsf


cdef inline float descend(Sparse features, index feature, float square, float l1, float l2,
                          index own, float* weights, float* residuals) noexcept nogil:
    """Give one feature its best weight for each target, and return the largest change.

    The feature is itself the target `own`, if there is such a one, and gets no weight there.
    """
    cdef lanes sums[2][CACHE_LINE]
    cdef float change[CACHE_LINE]
    cdef float best, largest = 0
    cdef lanes* residual
    cdef index n, v, t, half, entry
    cdef index start = features.starts[feature], end = features.starts[feature + 1]
    for v in range(CACHE_LINE // LANES):
        sums[0][v] = sums[1][v] = ZEROS
    # Two sums, so that an addition need not wait for the one before it.
    for n in range((end - start) // 2):
        for half in range(2):
            entry = start + 2 * n + half
            residual = <lanes*>(residuals + CACHE_LINE * <index>features.columns[entry])
            for v in range(CACHE_LINE // LANES):
                sums[half][v] = sums[half][v] + features.values[entry] * residual[v]
    for n in range(end - (end - start) % 2, end):
        residual = <lanes*>(residuals + CACHE_LINE * <index>features.columns[n])
        for v in range(CACHE_LINE // LANES):
            sums[0][v] = sums[0][v] + features.values[n] * residual[v]
    for v in range(CACHE_LINE // LANES):
        (<lanes*>change)[v] = sums[0][v] + sums[1][v]
    if 0 <= own < CACHE_LINE:
        change[own] = 0
    for t in range(CACHE_LINE):
        best = max(change[t] + square * weights[t] - l1, <float>0) / (square + l2)
        change[t], weights[t] = best - weights[t], best
    for t in range(CACHE_LINE):
        largest = max(largest, fabsf(change[t]))
    if largest:
        for n in range(start, end):
            residual = <lanes*>(residuals + CACHE_LINE * <index>features.columns[n])
            for v in range(CACHE_LINE // LANES):
                residual[v] = residual[v] - features.values[n] * (<lanes*>change)[v]
    return largest


def sweep_elastic_nets(features, const float[::1] squares, index first, float l1, float l2,
                       const int32_t[::1] order, float[:, ::1] residuals, float[:, ::1] weights):
    """For each target y, move toward the w >= 0 of least |y - Xw|^2 / 2 + l1 |w|_1 + l2 |w|^2 / 2.

    `features` is X transposed, and `squares` has each row's sum of squares. The targets are the
    rows from `first` on, and none may explain itself. `residuals` has y - Xw for each. The sweep
    takes the rows in the given `order`, and returns the largest change to a weight.
    """
    cdef Sparse x = view_of(features)
    cdef index n, feature
    cdef float change = 0
    with nogil:
        for n in range(order.shape[0]):
            feature = order[n]
            change = max(change, descend(x, feature, squares[feature], l1, l2, feature - first,
                                         &weights[feature, 0], &residuals[0, 0]))
    return change
