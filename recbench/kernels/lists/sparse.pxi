# Products of a sparse matrix of floats with another matrix. Sparse ones are `CompressedRows`.

from libc.string cimport memset

cdef enum:
    STRIP = 8  # vectors of a row of products that are held in registers together


cdef struct Sparse:
    const int64_t* starts
    const int32_t* columns
    const float* values
    index height


cdef Sparse view_of(matrix):
    """Pointers into a matrix, which the caller keeps alive."""
    cdef const int64_t[::1] starts = matrix.starts
    cdef const int32_t[::1] columns = matrix.columns
    cdef const float[::1] values = matrix.values
    if not columns.shape[0]:
        return Sparse(&starts[0], NULL, NULL, starts.shape[0] - 1)
    return Sparse(&starts[0], &columns[0], &values[0], starts.shape[0] - 1)


cdef inline void prefetch_entries(Sparse matrix, index row) noexcept nogil:
    cdef index line, start = matrix.starts[row]
    for line in range(min((matrix.starts[row + 1] - start + 15) // 16, 8)):
        prefetch(matrix.columns + start + 16 * line)
        prefetch(matrix.values + start + 16 * line)


cdef inline index add_row_product(Sparse left, index row, Sparse right, float* sums,
                                  int32_t* met, bint notes) noexcept nogil:
    """Add a row of left x right to `sums`. If it `notes`, list and count the sums that were 0."""
    cdef index n, m, inner, count = 0, end = left.starts[row + 1]
    cdef int32_t column
    cdef float weight
    for n in range(left.starts[row], end):
        prefetch_entries(right, left.columns[min(n + 2, left.starts[left.height] - 1)])
        inner, weight = left.columns[n], left.values[n]
        for m in range(right.starts[inner], right.starts[inner + 1]):
            column = right.columns[m]
            if notes:
                met[count] = column
                count += (<bits*>sums)[column] == 0
            sums[column] += weight * right.values[m]
    return count


def multiply_sparse(left, right, float[:, ::1] products):
    """products = left x right."""
    cdef Sparse a = view_of(left), b = view_of(right)
    cdef index row
    with nogil:
        for row in range(a.height):
            memset(&products[row, 0], 0, products.shape[1] * sizeof(float))
            add_row_product(a, row, b, &products[row, 0], NULL, False)


cdef inline void multiply_strip(Sparse left, const float* right, index right_step,
                                float* products, index products_step, int vectors) noexcept nogil:
    cdef lanes sums[STRIP]
    cdef const lanes* source
    cdef index row, n, v
    for row in range(left.height):
        for v in range(vectors):
            sums[v] = ZEROS
        for n in range(left.starts[row], left.starts[row + 1]):
            source = <const lanes*>(right + left.columns[n] * right_step)
            for v in range(vectors):
                sums[v] = sums[v] + left.values[n] * source[v]
        for v in range(vectors):
            (<lanes*>(products + row * products_step))[v] = sums[v]


def multiply_dense(left, const float[:, :] right, float[:, ::1] products):
    """products = left x right, a strip of columns at a time, so that the strip stays in cache.

    The rows of `right` are contiguous.
    """
    cdef Sparse a = view_of(left)
    cdef index row, n, j, start = 0, width = right.shape[1]
    cdef index step = right.strides[0] // <index>sizeof(float)
    with nogil:
        while start + STRIP * LANES <= width:
            multiply_strip(a, &right[0, start], step, &products[0, start], width, STRIP)
            start += STRIP * LANES
        while start + 4 * LANES <= width:
            multiply_strip(a, &right[0, start], step, &products[0, start], width, 4)
            start += 4 * LANES
        while start < width and width >= LANES:
            start = min(start, width - LANES)  # the last vector may overlap the one before
            multiply_strip(a, &right[0, start], step, &products[0, start], width, 1)
            start += LANES
        for j in range(start, width):
            for row in range(a.height):
                products[row, j] = 0
                for n in range(a.starts[row], a.starts[row + 1]):
                    products[row, j] += a.values[n] * right[a.columns[n], j]


def transpose(band, int32_t first_row, int64_t[::1] free, int32_t[::1] rows, float[::1] values):
    """Move each entry of some rows of a matrix to the next `free` place of its column."""
    cdef Sparse a = view_of(band)
    cdef index row, n, place, last = a.starts[a.height] - 1
    with nogil:
        for row in range(a.height):
            for n in range(a.starts[row], a.starts[row + 1]):
                place = free[a.columns[min(n + 16, last)]]
                prefetch(&rows[place])
                prefetch(&values[place])
                place = free[a.columns[n]]
                free[a.columns[n]] += 1
                rows[place], values[place] = first_row + row, a.values[n]
