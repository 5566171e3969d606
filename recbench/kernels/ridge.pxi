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


cdef inline void add_block(float* gram, const float* rows, index count, index width, float sign,
                           index top, index left, int height, int vectors) noexcept nogil:
    """gram[j, k] += sign * sum of rows[n, j] * rows[n, k], for a block that registers can hold."""
    cdef lanes sums[BAND][2]
    cdef lanes* cells
    cdef const float* down = rows + top
    cdef const float* across = rows + left
    cdef index _row, j, v
    for j in range(height):
        for v in range(vectors):
            sums[j][v] = ZEROS
    for _row in range(count):
        for j in range(height):
            for v in range(vectors):
                sums[j][v] = sums[j][v] + down[j] * (<const lanes*>across)[v]
        down, across = down + width, across + width
    for j in range(height):
        cells = <lanes*>(gram + (top + j) * width + left)
        for v in range(vectors):
            cells[v] = cells[v] + sign * sums[j][v]


cdef inline void add_band(float* gram, const float* rows, index count, index width, float sign,
                          index top, int height) noexcept nogil:
    """`add_block` from the diagonal to the right edge. Only AVX-512 has registers for pairs."""
    cdef index left = top // LANES * LANES
    while LANES == 16 and left + 2 * LANES <= width:
        add_block(gram, rows, count, width, sign, top, left, height, 2)
        left += 2 * LANES
    while left < width:
        add_block(gram, rows, count, width, sign, top, left, height, 1)
        left += LANES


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
        add_band(gram, gram + first * width, band - first, width, -1, band, BAND)
        for j in range(max(band, first), min(band + BAND, width - 1)):
            row, pivot = <lanes*>(gram + j * width), gram[j * width + j]
            inverses[j] = 0 if pivot <= inverses[j] else 1 / sqrtf(pivot)
            for v in range(band // LANES, width // LANES):
                row[v] = row[v] * inverses[j]
            for k in range(j + 1, band + BAND):
                below, share = <lanes*>(gram + k * width), gram[j * width + k]
                for v in range(band // LANES, width // LANES):
                    below[v] = below[v] - share * row[v]


cdef inline void substitute_back(const float* upper, const float* inverses, float* values,
                                 index first, index width) noexcept nogil:
    """Solve U x = values, in place."""
    cdef index j, k
    upper, inverses = upper + first * width + first, inverses + first
    for j in range(width - 2 - first, -1, -1):
        values[j] *= inverses[j]
        for k in range(j - 1, -1, -1):
            values[k] -= upper[k * width + j] * values[j]


def solve_ridge(rows, const float[:, ::1] features, const float[::1] column_offsets,
                const float[:, ::1] prior, const float[::1] prior_weights,
                float[:, ::1] scratch, float[:, ::1] solutions, float[:, ::1] noise):
    """For each row, solve (X'X + w A) x = X'y + w b, where A is the `prior` and w its weight.

    X is the features of the row's columns. y is its targets minus their offsets, times the spare
    entry of those features. b is what `solutions` has at the start. Any standard normal `noise`
    is given the covariance (X'X + w A)^-1.
    """
    cdef const int64_t[::1] starts = rows.starts
    cdef const int32_t[::1] columns = rows.columns
    cdef const double[::1] targets = rows.values
    cdef index width = features.shape[1], size = solutions.shape[1], first = width - 1 - size
    cdef index capacity = scratch.shape[0] - width - 1, top = first // BAND * BAND
    cdef bint half = first - top >= BAND // 2  # the first band's upper half is all padding
    cdef float* gram = &scratch[0, 0]
    cdef float* last_column = &scratch[first, width - 1]
    cdef float* inverses = &scratch[width, 0]
    cdef float* batch = &scratch[width + 1, 0]
    cdef const lanes* source
    cdef lanes* copy
    cdef index row, start, count, n, v, band, column
    cdef float weight
    with nogil:
        for row in range(starts.shape[0] - 1):
            weight = prior_weights[row]
            for v in range(top * width // LANES, width * width // LANES):
                (<lanes*>gram)[v] = weight * (<const lanes*>&prior[0, 0])[v]
            for n in range(size):
                last_column[n * width] = weight * solutions[row, n]
            start = starts[row]
            while start < starts[row + 1]:
                count = min(capacity, starts[row + 1] - start)
                for n in range(count):
                    column = columns[start + n]
                    source, copy = <const lanes*>&features[column, 0], <lanes*>(batch + n * width)
                    for v in range(width // LANES):
                        copy[v] = source[v]
                    batch[(n + 1) * width - 1] = features[column, width - 1] * <float>(
                        targets[start + n] - column_offsets[column])
                if half:
                    add_band(gram, batch, count, width, 1, top + BAND // 2, BAND // 2)
                for band in range(first // BAND + half, width // BAND):
                    add_band(gram, batch, count, width, 1, band * BAND, BAND)
                start += count
            cholesky(gram, inverses, first, width)
            for n in range(size):
                solutions[row, n] = last_column[n * width]
            substitute_back(gram, inverses, &solutions[row, 0], first, width)
            if noise is not None:
                substitute_back(gram, inverses, &noise[row, 0], first, width)
