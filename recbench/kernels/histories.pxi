# Averaging what a sparse row says of the items in users' histories.

from libc.math cimport NAN


def mean_over_histories(rows, history, const int64_t[::1] pair_ends, const int32_t[::1] users,
                        double[:, ::1] cells, double[::1] means):
    """For each row and each of its `users`, the mean of its entries at the user's items, or NaN.

    Row r's users are those from `pair_ends[r]` up to `pair_ends[r + 1]`. `cells` has two zeros for
    each item, and is left so.
    """
    cdef const int64_t[::1] starts = rows.starts, user_starts = history.starts
    cdef const int32_t[::1] columns = rows.columns, items = history.columns
    cdef const double[::1] values = rows.values
    cdef index row, pair, n
    cdef double total, count
    with nogil:
        for row in range(starts.shape[0] - 1):
            for n in range(starts[row], starts[row + 1]):
                cells[columns[n], 0], cells[columns[n], 1] = values[n], 1
            for pair in range(pair_ends[row], pair_ends[row + 1]):
                total, count = 0, 0
                for n in range(user_starts[users[pair]], user_starts[users[pair] + 1]):
                    total, count = total + cells[items[n], 0], count + cells[items[n], 1]
                means[pair] = total / count if count else NAN
            for n in range(starts[row], starts[row + 1]):
                cells[columns[n], 0], cells[columns[n], 1] = 0, 0
