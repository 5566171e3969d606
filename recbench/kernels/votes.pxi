# Predictions from lists of neighbors, best first, for several neighborhood sizes at once.
#
# `nearest` is `NeighborLists`, and `rule` a `VoteRule`.
# `tally` is steps x items x (sum of weight x value, sum of |weight|). A vote is added at the
# smallest size that includes it, and larger sizes add up the smaller.

import numpy as np

from libc.math cimport NAN, rint

# Predictions are rounded to about 1e-11, so that ties on paper are ties.
cdef double GRID = 2.0 ** 36


cdef inline double verdict(double total, double weight, double base, bint average) noexcept nogil:
    """base + the weighted mean (or sum), or NaN if nobody had a say."""
    total = base + (total / weight if average else total)
    return rint(total * GRID) / GRID if weight > 0 else NAN


cdef inline void conclude(double[:, :, ::1] tally, index count, double base, bint average,
                          double* out, index stride) noexcept nogil:
    """Write the verdicts on `count` items per step, and zero their tally."""
    cdef index step, n
    for step in range(1, tally.shape[0]):
        for n in range(count):
            tally[step, n, 0] += tally[step - 1, n, 0]
            tally[step, n, 1] += tally[step - 1, n, 1]
    for step in range(tally.shape[0]):
        for n in range(count):
            out[step * stride + n] = verdict(tally[step, n, 0], tally[step, n, 1], base, average)
            tally[step, n, 0] = tally[step, n, 1] = 0


cdef inline int32_t cut_after(const int32_t* ranks, index count, index wanted,
                              int32_t length) noexcept nogil:
    """A rank below which the nearest `wanted` of these lie, and not many more."""
    cdef int32_t low = 0, high = length, middle, found
    cdef index n
    while count > 2 * wanted and high - low > 1:
        middle, found = low + (high - low + 3) // 4 if low == 0 else (low + high) // 2, 0
        for n in range(count):
            found += ranks[n] < middle
        if wanted <= found <= wanted + wanted // 2:
            return middle
        low, high = (middle, high) if found < wanted else (low, middle)
    return high


cdef inline void mark_ranks(const int32_t* ranks, index count, int32_t cut, uint64_t* marks,
                            int32_t* rating_at) noexcept nogil:
    """Set the bit of each rank below the cut, and note whose it is."""
    cdef index stretch, start, n
    cdef uint32_t near
    for stretch in range((count + 31) // 32):
        start, near = 32 * stretch, 0
        for n in range(min(<index>32, count - start)):
            near |= <uint32_t>(ranks[start + n] < cut) << <uint32_t>n
        while near:
            n, near = start + lowest_bit(near), near & (near - 1)
            rating_at[ranks[n]] = n
            marks[ranks[n] >> 6] |= <uint64_t>1 << (ranks[n] & 63)


def vote_on_pairs(nearest, const double[::1] bases, rule, values_by_item, index n_raters,
                  const int64_t[::1] pair_ends, const int32_t[::1] items,
                  double[:, ::1] predictions):
    """Predict a few items per row, by looking up each item's raters in the row's list.

    Marking the nearest ones' ranks in a bit set sorts them for free.
    """
    cdef const int64_t[::1] begins = nearest.begins, ends = nearest.ends
    cdef const int64_t[::1] rater_starts = values_by_item.starts
    cdef const int32_t[::1] neighbors = nearest.neighbors, raters = values_by_item.columns
    cdef const double[::1] weights = nearest.weights, values = values_by_item.values
    cdef const int32_t[::1] step_of = rule.step_of
    cdef bint fixed = rule.fixed, average = rule.average
    cdef double[:, :, ::1] tally = np.zeros((predictions.shape[0], np.diff(pair_ends).max(), 2))
    cdef int32_t[:, ::1] scratch = np.full((3, n_raters + 1), n_raters, dtype=np.int32)
    cdef int32_t[::1] rank_of = scratch[0], ranks = scratch[1], rating_at = scratch[2]
    cdef uint64_t[::1] marks = np.zeros(n_raters // 64 + 1, dtype=np.uint64)
    cdef index row, pair, first, n, count, rank, word, position, step
    cdef int32_t cut
    cdef uint64_t bits
    cdef double weight
    with nogil:
        for row in range(ends.shape[0]):
            for n in range(begins[row], ends[row]):
                rank_of[neighbors[n]] = n - begins[row]
            for pair in range(pair_ends[row + 1] - pair_ends[row]):
                prefetch_row(rater_starts, raters, values,
                             items[min(pair_ends[row] + pair + 1, items.shape[0] - 1)])
                first = rater_starts[items[pair_ends[row] + pair]]
                count = rater_starts[items[pair_ends[row] + pair] + 1] - first
                for n in range(count):
                    ranks[n] = rank_of[raters[first + n]]
                cut = cut_after(&ranks[0], count, step_of.shape[0], ends[row] - begins[row])
                mark_ranks(&ranks[0], count, cut, &marks[0], &rating_at[0])
                position = 0
                for word in range((cut + 63) >> 6):
                    bits, marks[word] = marks[word], 0
                    while bits and position < step_of.shape[0]:
                        rank = 64 * word + lowest_bit(bits)
                        step = step_of[rank if fixed else position]
                        weight = weights[begins[row] + rank]
                        tally[step, pair, 0] += weight * values[first + rating_at[rank]]
                        tally[step, pair, 1] += fabs(weight)
                        bits, position = bits & (bits - 1), position + 1
            conclude(tally, pair_ends[row + 1] - pair_ends[row], bases[row], average,
                     &predictions[0, pair_ends[row]], predictions.shape[1])
            for n in range(begins[row], ends[row]):
                rank_of[neighbors[n]] = n_raters


def vote_on_all(nearest, const double[::1] bases, rule, values_by_user,
                double[:, :, ::1] predictions):
    """Predict every item for each row, by walking down its list through each neighbor's ratings."""
    cdef const int64_t[::1] begins = nearest.begins, ends = nearest.ends
    cdef const int64_t[::1] starts = values_by_user.starts
    cdef const int32_t[::1] neighbors = nearest.neighbors, items = values_by_user.columns
    cdef const double[::1] weights = nearest.weights, values = values_by_user.values
    cdef const int32_t[::1] step_of = rule.step_of
    cdef bint fixed = rule.fixed, average = rule.average
    cdef index row, place, first, n, found, item, step, n_open, count = predictions.shape[2]
    cdef double[:, :, ::1] tally = np.zeros((predictions.shape[0], count, 2))
    cdef int32_t[::1] heard = np.empty(count, np.int32), wanted = np.empty(count, np.int32)
    cdef double weight
    with nogil:
        for row in range(ends.shape[0]):
            heard[:] = 0
            n_open = count
            for place in range(begins[row], ends[row]):
                if starts[neighbors[place]] == starts[neighbors[place] + 1]:
                    continue
                weight, first, found = weights[place], starts[neighbors[place]], 0
                # Listing the items that still want a vote saves a branch that nobody can predict.
                for n in range(starts[neighbors[place] + 1] - first):
                    wanted[found] = n
                    found += heard[items[first + n]] < step_of.shape[0]
                for n in range(found):
                    item = items[first + wanted[n]]
                    step = step_of[place - begins[row] if fixed else heard[item]]
                    heard[item] += 1
                    n_open -= heard[item] == step_of.shape[0]
                    tally[step, item, 0] += weight * values[first + wanted[n]]
                    tally[step, item, 1] += fabs(weight)
                if not n_open:
                    break
            conclude(tally, count, bases[row], average,
                     &predictions[0, row, 0], predictions.shape[1] * count)


def pack_neighbors(found, const int32_t[::1] selves, bint positive, double grid, int index_bits,
                   int64_t[::1] kept_ends, int64_t[::1] keys):
    """Pack each eligible neighbor into a key that sorts by falling similarity, then by index."""
    cdef const int64_t[::1] ends = found.starts
    cdef const int32_t[::1] neighbors = found.columns
    cdef const double[::1] similarities = found.values
    cdef index row, n, kept = 0
    cdef double level, lowest = 1 if positive else -2 * grid
    with nogil:
        for row in range(selves.shape[0]):
            for n in range(ends[row], ends[row + 1]):
                level = rint(similarities[n] * grid)
                level = level if level >= lowest else lowest - 1  # NaN fails the test too
                keys[kept] = <int64_t>-level * (<int64_t>1 << index_bits) + neighbors[n]
                kept += (level >= lowest) & (neighbors[n] != selves[row])
            kept_ends[row + 1] = kept
