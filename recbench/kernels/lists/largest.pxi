# Keeping the k largest entries of each row. Positive floats are in the order of their bits.

from libc.stdint cimport INT32_MAX


cdef inline int32_t count_from(const bits* keys, index count, int32_t bar) noexcept nogil:
    cdef int32_t reached = 0
    cdef index n
    for n in range(count):
        reached += keys[n] >= bar
    return reached


cdef inline int32_t kth_largest(const bits* keys, index count, index k) noexcept nogil:
    """A positive bar that just k keys reach, or else the highest that more do, or else 1.

    It is found by bisection, since counting needs no branch and fills whole vectors.
    """
    cdef int32_t low = INT32_MAX, high = 0, middle, reached
    cdef index n
    if count_from(keys, count, 1) <= k:
        return 1
    for n in range(count):
        low, high = min(low, keys[n] if keys[n] > 0 else INT32_MAX), max(high, keys[n])
    while low < high:
        middle = low + (high - low + 1) // 2
        reached = count_from(keys, count, middle)
        if reached == k:
            return middle
        low = middle if reached > k else low
        high = high if reached > k else middle - 1
    return low


cdef inline index move_largest(const int32_t* columns, const float* values, index count, index k,
                               const int32_t* ranks, int32_t* spare,
                               int32_t* kept_columns, float* kept_values) noexcept nogil:
    """Copy the k largest positive entries, and return how many there were.

    Among equals, the column of lower rank wins. The copies need one more place at their end.
    """
    cdef const bits* keys = <const bits*>values
    cdef int32_t bar = kth_largest(keys, count, k)
    cdef index n, kept = 0
    if count_from(keys, count, bar) > k:
        for n in range(count):
            spare[n] = INT32_MAX * (keys[n] >= bar) - (1 + ranks[columns[n]]) * (keys[n] == bar)
        keys, bar = <const bits*>spare, kth_largest(<const bits*>spare, count, k)
    for n in range(count):
        kept_columns[kept], kept_values[kept] = columns[n], values[n]
        kept += keys[n] >= bar
    return kept


def keep_largest(matrix, index k, const int32_t[::1] ranks, int32_t[::1] spare,
                 int64_t[::1] counts, int32_t[::1] columns, float[::1] values):
    """List the k largest positive entries of each row, one row after another."""
    cdef Sparse a = view_of(matrix)
    cdef index row, start, place = 0
    with nogil:
        for row in range(a.height):
            start = a.starts[row]
            counts[row] = move_largest(a.columns + start, a.values + start,
                                       a.starts[row + 1] - start, k, &ranks[0], &spare[0],
                                       &columns[place], &values[place])
            place += counts[row]


def keep_neighbors(left, right, index first, const float[::1] row_norms,
                   const float[::1] column_norms, float shrinkage, index k,
                   const int32_t[::1] ranks, float[:, ::1] scratch, int32_t[:, ::1] spare,
                   int64_t[::1] counts, int32_t[::1] columns, float[::1] values):
    """`keep_largest` of (left x right) / (row norm x column norm + shrinkage), off the diagonal.

    `left` has the rows from `first` on, and all entries are positive. `scratch` is two rows of
    zeros and `spare` three rows, each longer than a row of the product.
    """
    cdef Sparse a = view_of(left), b = view_of(right)
    cdef index row, n, m, terms, count, place = 0, width = column_norms.shape[0]
    cdef int32_t column
    cdef float norm
    cdef float* sums = &scratch[0, 0]
    cdef float* found = &scratch[1, 0]
    cdef int32_t* met = &spare[0, 0]
    cdef int32_t* every = &spare[1, 0]
    cdef int32_t* others
    with nogil:
        for n in range(width):
            every[n] = n
        for row in range(a.height):
            terms, norm = add_row_product(a, row, b, sums), row_norms[row]
            sums[first + row] = 0
            # Scan all sums or only the visited ones, whichever is quicker.
            if terms >= width // 2:
                others, count = every, width
                for n in range(width):
                    found[n] = sums[n] / (norm * column_norms[n] + shrinkage)
                    sums[n] = 0
            else:
                others, count = met, 0
                for n in range(a.starts[row], a.starts[row + 1]):
                    for m in range(b.starts[a.columns[n]], b.starts[a.columns[n] + 1]):
                        column = b.columns[m]
                        met[count], found[count] = column, sums[column]
                        count += (<bits*>sums)[column] != 0
                        sums[column] = 0
                for n in range(count):
                    found[n] /= norm * column_norms[met[n]] + shrinkage
            counts[row] = move_largest(others, found, count, k, &ranks[0], &spare[2, 0],
                                       &columns[place], &values[place])
            place += counts[row]
