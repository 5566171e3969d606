# Scoring pairs with factors, damping scores, and keeping each user's best unseen items.

from libc.math cimport INFINITY

cdef enum:
    STRETCH = 32  # scores that are passed over with one test
    PEAKS = 32


def add_dot_products(const int32_t[::1] users, const int32_t[::1] items,
                     const real[:, ::1] user_factors, const real[:, ::1] item_factors,
                     double[::1] scores):
    """scores += p.q for each pair."""
    cdef index n, f, done = 0, size = user_factors.shape[1]
    cdef double product = 0
    with nogil:
        for n in range(users.shape[0] if size else 0):
            if real is float:
                product = lanes_dot(&user_factors[users[n], 0], &item_factors[items[n], 0], size)
                done = size - size % LANES
            else:
                product = 0
            for f in range(done, size):
                product += user_factors[users[n], f] * item_factors[items[n], f]
            scores[n] += product


def sum_scores(const real[:, :, :] scores, double[:, ::1] sums, double[:, ::1] counts):
    """Add up, and count, the scores that are not NaN along the last axis."""
    cdef index step, row, j, count
    cdef double total, score
    with nogil:
        for step in range(scores.shape[0]):
            for row in range(scores.shape[1]):
                total, count = 0, 0
                for j in range(scores.shape[2]):
                    score = scores[step, row, j]
                    total += score if score == score else 0
                    count += score == score
                sums[step, row], counts[step, row] = total, count


def damp_scores(real[:, ::1] tile, const double[::1] centers, const real[::1] trust):
    """Replace each score with center + (score - center) x trust, by its row and its column."""
    cdef index row, j
    cdef real center
    cdef real* scores
    with nogil:
        for row in range(tile.shape[0]):
            scores, center = &tile[row, 0], centers[row]
            for j in range(tile.shape[1]):
                scores[j] = (center - center * trust[j]) + scores[j] * trust[j]


cdef inline bint worse(double score, int32_t item, double other, int32_t other_item) noexcept nogil:
    return (score < other) | ((score == other) & (item > other_item))


cdef inline void replace_worst(double* scores, int32_t* items, index size,
                               double score, int32_t item) noexcept nogil:
    """Put an entry in place of the root of a heap that has its worst entry on top."""
    cdef index place = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += worse(scores[child + 1], items[child + 1], scores[child], items[child])
        if not worse(scores[child], items[child], score, item):
            break
        scores[place], items[place] = scores[child], items[child]
        place, child = child, 2 * child + 1
    scores[place], items[place] = score, item


cdef inline real lower_bound(const real* scores, index count, index wanted) noexcept nogil:
    """A value that at least `wanted` of the scores reach, found without a branch per score."""
    cdef real peaks[PEAKS]
    cdef real bound = -INFINITY
    cdef index n, j
    cdef int32_t reached
    for j in range(PEAKS):
        peaks[j] = -INFINITY
    for n in range(count // PEAKS):
        for j in range(PEAKS):
            peaks[j] = scores[n * PEAKS + j] if scores[n * PEAKS + j] > peaks[j] else peaks[j]
    for n in range(PEAKS):
        reached = 0
        for j in range(PEAKS):
            reached += peaks[j] >= peaks[n]
        bound = max(bound, peaks[n] if reached >= wanted else bound)
    return bound


def keep_best(real[:, ::1] tile, const int32_t[::1] users, int32_t first_item,
              const int64_t[::1] starts, const int32_t[::1] seen, const int32_t[::1] ranks,
              double[:, ::1] best_scores, int32_t[:, ::1] best_items, int64_t[::1] covered):
    """Offer each user's heap the unseen items of a tile of scores, which is used up.

    The heaps name an item by its rank, and of equal scores the lower rank wins. `covered` counts
    the scores that are not NaN.
    """
    cdef index row, n, j, start, size = best_scores.shape[1], count = tile.shape[1]
    cdef int32_t known, rank
    cdef uint32_t hopeful
    cdef real bar
    cdef real* scores
    with nogil:
        for row in range(users.shape[0]):
            scores, known = &tile[row, 0], 0
            for n in range(starts[users[row]], starts[users[row] + 1]):
                if 0 <= seen[n] - first_item < count:
                    scores[seen[n] - first_item] = NAN
            for j in range(count):
                known += scores[j] == scores[j]
            covered[row] += known
            bar = best_scores[row, 0]
            if bar == -INFINITY:
                bar = lower_bound(scores, count, size)
            for n in range((count + STRETCH - 1) // STRETCH):
                start, hopeful = n * STRETCH, 0
                for j in range(min(<index>STRETCH, count - start)):
                    hopeful |= <uint32_t>(scores[start + j] >= bar) << <uint32_t>j
                while hopeful:
                    j, hopeful = start + lowest_bit(hopeful), hopeful & (hopeful - 1)
                    rank = ranks[first_item + j]
                    if worse(best_scores[row, 0], best_items[row, 0], scores[j], rank):
                        replace_worst(&best_scores[row, 0], &best_items[row, 0], size,
                                      scores[j], rank)
                        bar = max(bar, <real>best_scores[row, 0])


def sort_heaps(double[:, ::1] scores, int32_t[:, ::1] items):
    """Turn each heap of `keep_best` into a list, best first."""
    cdef index row, size
    cdef double score
    cdef int32_t item
    with nogil:
        for row in range(scores.shape[0]):
            for size in range(scores.shape[1] - 1, 0, -1):
                score, item = scores[row, size], items[row, size]
                scores[row, size], items[row, size] = scores[row, 0], items[row, 0]
                replace_worst(&scores[row, 0], &items[row, 0], size, score, item)
