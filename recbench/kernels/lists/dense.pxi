# The product of a matrix with another that is laid out in panels once, and used many times.

from libc.string cimport memcpy

cdef enum:
    PANEL = 64  # columns
    DEPTH = 6  # rows of a product that are held in registers together


cdef inline void multiply_block(const float* left, index size, const float* panel, float* products,
                                index step, index columns, int height, int vectors) noexcept nogil:
    """The first `columns` of `height` rows x `vectors`, which registers can hold."""
    cdef lanes sums[DEPTH][4]
    cdef lanes spill[4]
    cdef const lanes* right
    cdef index f, j, v
    for j in range(height):
        for v in range(vectors):
            sums[j][v] = ZEROS
    for f in range(size):
        right = <const lanes*>(panel + f * PANEL)
        for j in range(height):
            for v in range(vectors):
                sums[j][v] = sums[j][v] + left[j * size + f] * right[v]
    for j in range(height):
        if columns >= vectors * LANES:
            for v in range(vectors):
                (<lanes*>(products + j * step))[v] = sums[j][v]
        else:
            for v in range(vectors):
                spill[v] = sums[j][v]
            memcpy(products + j * step, spill, columns * sizeof(float))


def multiply_panels(const float[:, ::1] left, const float[:, :, ::1] panels,
                    float[:, ::1] products):
    """products = left x right, where `panels` has right's columns, `PANEL` at a time."""
    cdef int vectors = 4 if LANES == 16 else 2  # only AVX-512 has the registers for more
    cdef index n, row, start, size = left.shape[1]
    cdef index height = products.shape[0], width = products.shape[1]
    cdef const float* panel
    with nogil:
        for n in range((width + vectors * LANES - 1) // (vectors * LANES)):
            start = n * vectors * LANES
            panel = &panels[start // PANEL, 0, start % PANEL]
            for row in range(height // DEPTH):
                multiply_block(&left[DEPTH * row, 0], size, panel, &products[DEPTH * row, start],
                               width, width - start, DEPTH, vectors)
            for row in range(height - height % DEPTH, height):
                multiply_block(&left[row, 0], size, panel, &products[row, start], width,
                               width - start, 1, vectors)
