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
    cdef uint32_t below = INT32_MAX  # the least positive key, less 1
    cdef int32_t low, high = 0, middle, reached
    cdef index n
    if count_from(keys, count, 1) <= k:
        return 1
    for n in range(count):
        below, high = min(below, <uint32_t>keys[n] - 1u), max(high, keys[n])
    low = below + 1
    while low < high:
        middle = low + (high - low + 1) // 2
        reached = count_from(keys, count, middle)
        if reached == k:
            return middle
        low = middle if reached > k else low
        high = high if reached > k else middle - 1
    return low


cdef inline int32_t bar_below_kth(const bits* keys, index count, index k,
                                  bits* peaks) noexcept nogil:
    """A bar that few more than k keys reach, in one pass: the kth of the peaks of 2k groups."""
    cdef index n, g, groups = (2 * k + STRETCH - 1) // STRETCH * STRETCH
    for g in range(groups):
        peaks[g] = keys[g]
    for n in range(1, count // groups):
        for g in range(groups):
            peaks[g] = max(peaks[g], keys[n * groups + g])
    return kth_largest(peaks, groups, k)


cdef inline index move_from(const bits* keys, index count, int32_t bar,
                            const int32_t* columns, const float* values,
                            int32_t* kept_columns, float* kept_values) noexcept nogil:
    """Copy the entries whose keys reach the bar, perhaps in place, and return their number."""
    cdef index n, j, start, kept = 0
    cdef uint32_t reached
    for n in range((count + STRETCH - 1) // STRETCH):
        start, reached = n * STRETCH, 0
        for j in range(min(<index>STRETCH, count - start)):
            reached |= <uint32_t>(keys[start + j] >= bar) << <uint32_t>j
        while reached:
            j, reached = start + lowest_bit(reached), reached & (reached - 1)
            kept_columns[kept], kept_values[kept] = columns[j], values[j]
            kept += 1
    return kept


cdef inline index move_largest(const int32_t* columns, const float* values, index count, index k,
                               const int32_t* ranks, bits* spare,
                               int32_t* kept_columns, float* kept_values) noexcept nogil:
    """Copy the k largest positive entries. Among equals, the column of lower rank wins."""
    cdef const bits* keys = <const bits*>values
    cdef int32_t bar = kth_largest(keys, count, k)
    cdef index n
    if count_from(keys, count, bar) > k:
        for n in range(count):
            spare[n] = INT32_MAX * (keys[n] >= bar) - (1 + ranks[columns[n]]) * (keys[n] == bar)
        keys, bar = spare, kth_largest(spare, count, k)
    return move_from(keys, count, bar, columns, values, kept_columns, kept_values)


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


def keep_largest_products(left, right, excluded, const float[::1] row_norms,
                          const float[::1] column_norms, float shrinkage, index k,
                          const int32_t[::1] ranks, float[:, ::1] scratch, int32_t[:, ::1] spare,
                          int64_t[::1] counts, int32_t[::1] columns, float[::1] values):
    """`keep_largest` of left x right, but for the entries that `excluded` has.

    With norms, an entry is first divided by row norm x column norm + shrinkage. No entry may be
    negative. `scratch` is two rows of zeros and `spare` three rows, each longer than the product's.
    """
    cdef Sparse a = view_of(left), b = view_of(right), hidden = view_of(excluded)
    cdef index row, n, terms, count = 0, place = 0, width = right.width
    cdef bint scans, divides = row_norms is not None
    cdef int32_t column, bar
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
            terms, norm = 0, row_norms[row] if divides else 1
            for n in range(a.starts[row], a.starts[row + 1]):
                terms += b.starts[a.columns[n] + 1] - b.starts[a.columns[n]]
            # Scan all sums or only the visited ones, whichever is quicker.
            scans = terms >= width // 2
            if scans:
                add_row_product(a, row, b, sums, NULL, False)
            else:
                count = add_row_product(a, row, b, sums, met, True)
            for n in range(hidden.starts[row], hidden.starts[row + 1]):
                sums[hidden.columns[n]] = 0
            if scans:
                others, count = every, width
                for n in range(width):
                    found[n] = (sums[n] / (norm * column_norms[n] + shrinkage) if divides
                                else sums[n])
                    sums[n] = 0
            else:
                others = met
                for n in range(count):
                    column = met[n]
                    found[n] = (sums[column] / (norm * column_norms[column] + shrinkage) if divides
                                else sums[column])
                    sums[column] = 0
            if count >= 4 * k + STRETCH:
                bar = bar_below_kth(<bits*>found, count, k, &spare[2, 0])
                count, others = move_from(<bits*>found, count, bar, others, found, met, found), met
            counts[row] = move_largest(others, found, count, k, &ranks[0], &spare[2, 0],
                                       &columns[place], &values[place])
            place += counts[row]


def fill_heaps(shortlists, seen, const int32_t[::1] ranks, const int32_t[::1] by_rank,
               int32_t[::1] taken_by, double[:, ::1] best_scores, int32_t[:, ::1] best_items):
    """Put each shortlist in a heap of `keep_best`, then unseen items by rank with a score of 0.

    `taken_by` is scratch, with -1 for each item.
    """
    cdef Sparse listed = view_of(shortlists), hidden = view_of(seen)
    cdef index row, n, lacking, size = best_scores.shape[1]
    with nogil:
        for row in range(listed.height):
            lacking = size - (listed.starts[row + 1] - listed.starts[row])
            for n in range(listed.starts[row], listed.starts[row + 1]):
                taken_by[listed.columns[n]] = row
                replace_worst(&best_scores[row, 0], &best_items[row, 0], size,
                              listed.values[n], ranks[listed.columns[n]])
            for n in range(hidden.starts[row], hidden.starts[row + 1] if lacking else 0):
                taken_by[hidden.columns[n]] = row
            for n in range(by_rank.shape[0]):
                if not lacking:
                    break
                if taken_by[by_rank[n]] != row:
                    replace_worst(&best_scores[row, 0], &best_items[row, 0], size, 0, n)
                    lacking -= 1
