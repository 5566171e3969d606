# Ridge regressions by their normal equations, one per row of a sparse matrix.
#
# A row of `features` is [padding, x, spare]. With the target y put in the spare last column,
# one Gram matrix holds both X'X and X'y, and its Cholesky factor does the forward substitution.
# Only upper triangles are computed.

from libc.math cimport sqrtf

cdef enum:
    BAND = 8  # rows of a Gram matrix that are held in registers together

# A pivot that has lost this much of its size marks a feature that the others explain.
cdef float DEPENDENT = 1e-6


cdef inline void add_products(float* gram, const float* rows, index count, index band,
                              index width, float sign) noexcept nogil:
    """gram[j, k] += sign * sum of rows[n, j] * rows[n, k], for the BAND rows j from `band`."""
    cdef lanes sums[BAND]
    cdef lanes* cell
    cdef const float* left
    cdef const float* right
    cdef index v, _row, j
    for v in range(band // LANES, width // LANES):
        for j in range(BAND):
            sums[j] = ZEROS
        left, right = rows + band, rows + v * LANES
        for _row in range(count):
            for j in range(BAND):
                sums[j] = sums[j] + left[j] * (<const lanes*>right)[0]
            left, right = left + width, right + width
        for j in range(BAND):
            cell = <lanes*>(gram + (band + j) * width) + v
            cell[0] = cell[0] + sign * sums[j]


cdef inline void cholesky(float* gram, float* inverses, index first, index width) noexcept nogil:
    """Overwrite `gram` with U, where gram = U'U. `inverses` gets 1 / U's diagonal."""
    cdef index b, band, j, k, v
    cdef float pivot, share
    cdef lanes* row
    cdef lanes* below
    for j in range(first, width):
        inverses[j] = DEPENDENT * gram[j * width + j]
    for b in range(first // BAND, width // BAND):
        band = b * BAND
        add_products(gram, gram + first * width, band - first, band, width, -1)
        for j in range(max(band, first), min(band + BAND, width - 1)):
            row, pivot = <lanes*>(gram + j * width), gram[j * width + j]
            inverses[j] = 0 if pivot <= inverses[j] else 1 / sqrtf(pivot)
            for v in range(band // LANES, width // LANES):
                row[v] = row[v] * inverses[j]
            for k in range(j + 1, band + BAND):
                below, share = <lanes*>(gram + k * width), gram[j * width + k]
                for v in range(band // LANES, width // LANES):
                    below[v] = below[v] - share * row[v]


cdef inline void substitute_back(const float* upper, const float* inverses, float* solution,
                                 index first, index width) noexcept nogil:
    """Solve U x = (U's last column + solution), in place."""
    cdef index j, k, size = width - 1 - first
    upper, inverses = upper + first * width + first, inverses + first
    for j in range(size):
        solution[j] += upper[j * width + size]
    for j in range(size - 1, -1, -1):
        solution[j] *= inverses[j]
        for k in range(j - 1, -1, -1):
            solution[k] -= upper[k * width + j] * solution[j]


def solve_ridge(const int64_t[::1] starts, const int32_t[::1] columns, const double[::1] targets,
                const float[:, ::1] features, const float[::1] column_offsets,
                const float[:, ::1] prior, const float[::1] prior_weights,
                float[:, ::1] scratch, float[:, ::1] solutions):
    """For each row, solve (X'X + w A) x = X'y + w b, where `prior` is [A b] and w its weight.

    X is the features of the row's columns, and y its targets minus their offsets. Standard
    normal values found in `solutions` turn the answer into a draw with covariance (X'X + w A)^-1.
    """
    cdef index width = features.shape[1], first = width - 1 - solutions.shape[1]
    cdef index capacity = scratch.shape[0] - width - 1, top = first // BAND * BAND
    cdef float* gram = &scratch[0, 0]
    cdef float* inverses = &scratch[width, 0]
    cdef float* batch = &scratch[width + 1, 0]
    cdef index row, start, count, n, v, band
    cdef float weight
    with nogil:
        for row in range(starts.shape[0] - 1):
            weight = prior_weights[row]
            for v in range(top * width // LANES, width * width // LANES):
                (<lanes*>gram)[v] = weight * (<const lanes*>&prior[0, 0])[v]
            start = starts[row]
            while start < starts[row + 1]:
                count = min(capacity, starts[row + 1] - start)
                for n in range(count):
                    for v in range(width // LANES):
                        (<lanes*>(batch + n * width))[v] = (
                            <const lanes*>&features[columns[start + n], 0])[v]
                    batch[(n + 1) * width - 1] = (
                        targets[start + n] - column_offsets[columns[start + n]])
                for band in range(first // BAND, width // BAND):
                    add_products(gram, batch, count, band * BAND, width, 1)
                start += count
            cholesky(gram, inverses, first, width)
            substitute_back(gram, inverses, &solutions[row, 0], first, width)
