# The same predictions for ABREAST rows at once, where most users are each other's neighbors.
#
# A table has each rater's rank in each row's list. For an item, bisection finds in every row the
# rank below which k of its raters lie. No step has a branch or a store that depends on the data.

from libc.string cimport memcpy, memset

cdef enum:
    ABREAST = 32
    UNRANKED = 65535

ROWS_ABREAST = ABREAST


cdef inline void find_cuts(const uint16_t* ranks, index count, uint16_t k, index longest,
                           uint16_t* cuts) noexcept nogil:
    """For each row, the highest cut that leaves at most k of these `count` raters below it."""
    cdef shorts* cut = <shorts*>cuts
    cdef shorts trial, even, odd
    cdef index n, part, parts = ABREAST // SHORTS
    cdef uint16_t bit
    for part in range(parts):
        cut[part], bit = NO_SHORTS, 1
        while 2 * bit <= longest:
            bit *= 2
        while bit:
            trial, even, odd = cut[part] + bit, NO_SHORTS, NO_SHORTS
            for n in range(0, count, 2):
                even = even + is_less((<const shorts*>ranks)[n * parts + part], trial)
                odd = odd + is_less((<const shorts*>ranks)[(n + 1) * parts + part], trial)
            cut[part], bit = trial - is_less(NO_SHORTS + k, even + odd) * bit, bit // 2


cdef inline void add_votes(const uint16_t* ranks, const uint16_t* cuts, const double* weight_of,
                           const int32_t* raters, const double* values, index count,
                           double* totals, double* says) noexcept nogil:
    """For each row, sum weight x value and weight over the raters below its cut."""
    cdef doubles sums[2][ABREAST]
    cdef const doubles* weights
    cdef doubles say
    cdef index n, part, parts = ABREAST // DOUBLES
    for part in range(parts):
        sums[0][part] = sums[1][part] = NO_DOUBLES
    for n in range(count):
        weights = <const doubles*>(weight_of + ABREAST * <index>raters[n])
        for part in range(parts):
            say = if_less(ranks + ABREAST * n + DOUBLES * part, cuts + DOUBLES * part,
                          weights[part])
            sums[0][part] = sums[0][part] + say * values[n]
            sums[1][part] = sums[1][part] + say
    for part in range(parts):
        (<doubles*>totals)[part], (<doubles*>says)[part] = sums[0][part], sums[1][part]


def vote_abreast(nearest, const double[::1] bases, const int64_t[::1] sizes, bint average,
                 values_by_item, uint16_t[:, ::1] rank_of, double[:, ::1] weight_of,
                 uint16_t[:, ::1] ranks, double[:, :, ::1] predictions):
    """Predict every item for each row, from the nearest `sizes` of its raters.

    No weight is negative, and no list has 2 ** 15 neighbors. The three tables are scratch of
    ABREAST columns, with a row for each rater and a spare one.
    """
    cdef const int64_t[::1] begins = nearest.begins, ends = nearest.ends
    cdef const int64_t[::1] starts = values_by_item.starts
    cdef const int32_t[::1] neighbors = nearest.neighbors, raters = values_by_item.columns
    cdef const double[::1] weights = nearest.weights, values = values_by_item.values
    cdef uint16_t cuts[ABREAST]
    cdef double totals[ABREAST]
    cdef double says[ABREAST]
    cdef index block, top, rows, row, n, item, step, first, count, longest
    with nogil:
        for block in range((ends.shape[0] + ABREAST - 1) // ABREAST):
            top, longest = block * ABREAST, 1
            rows = min(<index>ABREAST, ends.shape[0] - top)
            rank_of[:, :] = UNRANKED
            for row in range(rows):
                longest = max(longest, ends[top + row] - begins[top + row])
                for n in range(begins[top + row], ends[top + row]):
                    rank_of[neighbors[n], row] = n - begins[top + row]
                    weight_of[neighbors[n], row] = weights[n]
            for item in range(predictions.shape[2]):
                first, count = starts[item], starts[item + 1] - starts[item]
                for n in range(count):
                    memcpy(&ranks[n, 0], &rank_of[raters[first + n], 0], 2 * ABREAST)
                memset(&ranks[count, 0], 255, 2 * ABREAST)
                for step in range(sizes.shape[0]):
                    if count > sizes[step]:
                        find_cuts(&ranks[0, 0], count, sizes[step], longest, cuts)
                    else:
                        memset(cuts, 255, 2 * ABREAST)
                    add_votes(&ranks[0, 0], cuts, &weight_of[0, 0], &raters[0] + first,
                              &values[0] + first, count, totals, says)
                    for row in range(rows):
                        predictions[step, top + row, item] = verdict(
                            totals[row], says[row], bases[top + row], average)
