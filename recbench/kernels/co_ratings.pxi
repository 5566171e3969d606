# The sums over shared items from which every similarity is made.


cdef inline void add_moments(double x, const int32_t* raters, const double* ys, index count,
                             double* cells) noexcept nogil:
    """Four sums per rater: 1, xy, xx and yy, each written as a + y (b + y c) to share a vector."""
    cdef double[4] a = [1, 0, x * x, 0], b = [0, x, 0, 0], c = [0, 0, 0, 1]
    cdef group* cell
    cdef index n, g
    for n in range(count):
        cell = <group*>(cells + 4 * <index>raters[n])
        for g in range(4 // GROUP):
            cell[g] = cell[g] + ((<group*>a)[g] + ys[n] * ((<group*>b)[g] + ys[n] * (<group*>c)[g]))


cdef inline void add_singularities(double x, const int32_t* raters, const double* ys, index count,
                                   double* cells, const double* singularity,
                                   double relevant) noexcept nogil:
    """Seven sums per rater: 1, then a count and an agreement for 0, 1 and 2 relevant ratings."""
    cdef double* cell
    cdef index n, mine = x >= relevant, theirs
    for n in range(count):
        cell, theirs = cells + 7 * <index>raters[n], ys[n] >= relevant
        cell[0] += 1
        cell[1 + mine + theirs] += 1
        cell[4 + mine + theirs] += (1 - (x - ys[n]) ** 2) * singularity[mine] * singularity[theirs]


cdef inline index collect(int32_t other, double* cells, index width, int32_t* others,
                          double* sums, index room, index place) noexcept nogil:
    """Move a cell that holds anything to `place`, and return the next free place."""
    cdef double* cell = cells + width * other
    cdef index s, used = cell[0] != 0
    others[place] = other
    for s in range(width):
        sums[s * room + place] = cell[s]
    for s in range(width):
        cell[s] = 0
    return place + used


def co_rating_sums(const int32_t[::1] users, by_user, by_item,
                   const double[:, ::1] singularities, double relevant, double[:, ::1] cells,
                   int64_t[::1] ends, int32_t[::1] others, double[:, ::1] sums):
    """List, for each of `users`, the others who share an item, with their sums over those items.

    `by_user` has their ratings and `by_item` the others', as `SparseRows`. `cells` is zeroed
    scratch, a row per rater. The lists need one spare place at their end.
    With `singularities` (N and P per item), the sums are that measure's.
    """
    cdef const int64_t[::1] starts = by_user.starts, rater_starts = by_item.starts
    cdef const int32_t[::1] items = by_user.columns, raters = by_item.columns
    cdef const double[::1] values = by_user.values, rater_values = by_item.values
    cdef index row, n, m, first, count, visited, place = 0, room = sums.shape[1]
    cdef bint moments = singularities is None
    with nogil:
        for row in range(users.shape[0]):
            visited = 0
            for n in range(starts[users[row]], starts[users[row] + 1]):
                prefetch_row(rater_starts, raters, rater_values,
                             items[min(n + 1, items.shape[0] - 1)])
                first = rater_starts[items[n]]
                count = rater_starts[items[n] + 1] - first
                visited += count
                if count and moments:
                    add_moments(values[n], &raters[first], &rater_values[first], count,
                                &cells[0, 0])
                elif count:
                    add_singularities(values[n], &raters[first], &rater_values[first], count,
                                      &cells[0, 0], &singularities[items[n], 0], relevant)
            # Scan all cells or only the visited ones, whichever is shorter.
            if visited >= cells.shape[0]:
                for m in range(cells.shape[0]):
                    place = collect(m, &cells[0, 0], 4 if moments else 7, &others[0],
                                    &sums[0, 0], room, place)
            else:
                for n in range(starts[users[row]], starts[users[row] + 1]):
                    for m in range(rater_starts[items[n]], rater_starts[items[n] + 1]):
                        place = collect(raters[m], &cells[0, 0], 4 if moments else 7, &others[0],
                                        &sums[0, 0], room, place)
            ends[row + 1] = place
