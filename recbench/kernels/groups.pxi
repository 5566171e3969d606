# Counting, summing and sorting by a small integer key, each in one pass.


def count_groups(const int32_t[::1] groups, int64_t[::1] counts):
    """Add each entry of `groups` to its count."""
    cdef index n
    with nogil:
        for n in range(groups.shape[0]):
            counts[groups[n]] += 1


def sum_groups(const int32_t[::1] groups, const double[::1] values, double[::1] sums):
    """Add each value to its group's sum."""
    cdef index n
    with nogil:
        for n in range(groups.shape[0]):
            sums[groups[n]] += values[n]


def regroup(const int32_t[::1] groups, const int64_t[::1] starts,
            const int32_t[::1] keys, const double[::1] values,
            int32_t[::1] sorted_keys, double[::1] sorted_values):
    """Sort keys and values by group, stably. Group g's go from `starts[g]` on."""
    cdef int64_t[::1] free = starts.copy()
    cdef index n, place
    with nogil:
        for n in range(groups.shape[0]):
            place = free[groups[n]]
            free[groups[n]] += 1
            sorted_keys[place] = keys[n]
            sorted_values[place] = values[n]


def sum_partners(const int64_t[::1] starts, const int32_t[::1] partners, const double[::1] values,
                 double[::1] sums):
    """For each row, add up `values` at the partners from its start to the next row's."""
    cdef index row, n
    cdef double total
    with nogil:
        for row in range(sums.shape[0]):
            total = 0
            for n in range(starts[row], starts[row + 1]):
                total += values[partners[n]]
            sums[row] = total


def spread_to_partners(const int64_t[::1] starts, const int32_t[::1] partners,
                       const double[::1] values, double[::1] sums):
    """The transpose of `sum_partners`: add each row's value to the sum of each of its partners."""
    cdef index row, n
    cdef double value
    with nogil:
        for row in range(values.shape[0]):
            value = values[row]
            for n in range(starts[row], starts[row + 1]):
                sums[partners[n]] += value
