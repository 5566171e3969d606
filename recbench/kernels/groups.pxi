# Counting, summing and sorting by a small integer key, each in one pass.


def are_sorted_pairs(const int32_t[::1] users, const int32_t[::1] items,
                     uint32_t n_users, uint32_t n_items):
    """Whether each pair is within bounds, and follows the one before it by user, then item."""
    cdef index n
    cdef int32_t faults = 0
    with nogil:
        for n in range(users.shape[0]):
            faults |= (<uint32_t>users[n] >= n_users) | (<uint32_t>items[n] >= n_items)
        for n in range(1, users.shape[0]):
            faults |= users[n] < users[n - 1]
            faults |= (users[n] == users[n - 1]) & (items[n] <= items[n - 1])
    return not faults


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
            const int32_t[::1] keys, const double[::1] values, const double[::1] times,
            int32_t[::1] sorted_keys, double[::1] sorted_values, double[::1] sorted_times):
    """Sort keys, and any values and times, by group, stably. Group g's go from `starts[g]` on."""
    cdef int64_t[::1] free = starts.copy()
    cdef index n, place
    cdef bint has_values = values is not None, has_times = times is not None
    with nogil:
        for n in range(groups.shape[0]):
            place = free[groups[n]]
            free[groups[n]] += 1
            sorted_keys[place] = keys[n]
            if has_values:
                sorted_values[place] = values[n]
            if has_times:
                sorted_times[place] = times[n]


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


def add_to_partners(const int64_t[::1] starts, const int32_t[::1] partners,
                    const double[::1] values, double[::1] sums):
    """The transpose of `sum_partners`: add each row's value to the sum of each of its partners."""
    cdef index row, n
    cdef double value
    with nogil:
        for row in range(values.shape[0]):
            value = values[row]
            for n in range(starts[row], starts[row + 1]):
                sums[partners[n]] += value
