# The regressions of implicit ALS, by conjugate gradients with a diagonal preconditioner.

cdef enum:
    HELD = 16  # the most vectors of a row that are held in registers
    TOGETHER = 4  # wider rows that share each pass over the sums


cdef inline void add_terms(const int32_t* columns, const float* weights, int count,
                           const float* features, const lanes* direction, float target,
                           lanes* sums, index vectors) noexcept nogil:
    """sums += weight (f.direction - target) f, for the features f of a few columns in turn."""
    cdef const lanes* rows[TOGETHER]
    cdef lanes dots[TOGETHER]
    cdef float shares[TOGETHER]
    cdef lanes running
    cdef index n, v
    for n in range(count):
        rows[n], dots[n] = <const lanes*>features + columns[n] * vectors, ZEROS
    for v in range(vectors):
        for n in range(count):
            dots[n] = dots[n] + rows[n][v] * direction[v]
    for n in range(count):
        shares[n] = weights[n] * (total(dots[n]) - target)
    for v in range(vectors):
        running = sums[v]
        for n in range(count):
            running = running + shares[n] * rows[n][v]
        sums[v] = running


cdef inline void add_held_terms(const int32_t* columns, const float* weights, index count,
                                const float* features, const lanes* direction, float target,
                                lanes* product, index vectors) noexcept nogil:
    """`add_terms` for any number of columns, where the sums fit in registers."""
    cdef lanes sums[HELD]
    cdef index n, v
    for v in range(vectors):
        sums[v] = product[v]
    for n in range(count):
        add_terms(columns + n, weights + n, 1, features, direction, target, sums, vectors)
    for v in range(vectors):
        product[v] = sums[v]


cdef void apply_system(Sparse rows, index row, const float* features, const float* diagonal,
                       const float* direction, float target, float* product,
                       index width) noexcept nogil:
    """product = (F'CF + diagonal) direction - target F'c. Usual widths get a loop of their own."""
    cdef index f, n, vectors = width // LANES
    cdef index start = rows.starts[row], count = rows.starts[row + 1] - start
    cdef const int32_t* columns = rows.columns + start
    cdef const float* weights = rows.values + start
    cdef const lanes* along = <const lanes*>direction
    cdef lanes* sums = <lanes*>product
    for f in range(width):
        product[f] = diagonal[f] * direction[f]
    if vectors == 4:
        add_held_terms(columns, weights, count, features, along, target, sums, 4)
    elif vectors == 8:
        add_held_terms(columns, weights, count, features, along, target, sums, 8)
    elif vectors == HELD and LANES == 16:  # only AVX-512 has the registers
        add_held_terms(columns, weights, count, features, along, target, sums, HELD)
    else:
        for n in range(count // TOGETHER):
            add_terms(columns + TOGETHER * n, weights + TOGETHER * n, TOGETHER, features, along,
                      target, sums, vectors)
        for n in range(count - count % TOGETHER, count):
            add_terms(columns + n, weights + n, 1, features, along, target, sums, vectors)


def solve_conjugate(matrix, const float[:, ::1] features, const float[::1] shared,
                    const float[::1] penalties, const float[::1] spread, index steps,
                    float tolerance, float[:, ::1] scratch, float[:, ::1] solutions):
    """For each row, move x toward the solution of (F'CF + diag(shared) + penalty I) x = F'c.

    F is the features of the row's columns, and c its values. F'CF is taken to be near
    sum(c) diag(spread), for the preconditioner. The steps end early once the residual has shrunk
    to `tolerance`. Rows are padded to whole cache lines, and `scratch` has five.
    """
    cdef Sparse rows = view_of(matrix)
    cdef index row, n, f, _step, width = features.shape[1]
    cdef float weight, size, former, enough, length
    cdef float* diagonal = &scratch[0, 0]
    cdef float* inverse = &scratch[1, 0]
    cdef float* gradient = &scratch[2, 0]
    cdef float* direction = &scratch[3, 0]
    cdef float* product = &scratch[4, 0]
    cdef float* x
    with nogil:
        for row in range(rows.height):
            x, weight = &solutions[row, 0], 0
            for n in range(rows.starts[row], rows.starts[row + 1]):
                weight += rows.values[n]
            if not weight:
                memset(x, 0, width * sizeof(float))
                continue
            for f in range(width):
                diagonal[f] = shared[f] + penalties[row]
                inverse[f] = 1 / (diagonal[f] + weight * spread[f])
            apply_system(rows, row, &features[0, 0], diagonal, x, 1, gradient, width)
            for f in range(width):
                direction[f] = inverse[f] * gradient[f]
            size = lanes_dot(gradient, direction, width)
            enough = max(tolerance * tolerance * size, 1e-30)
            for _step in range(steps):
                if size <= enough:
                    break
                apply_system(rows, row, &features[0, 0], diagonal, direction, 0, product, width)
                length = size / lanes_dot(direction, product, width)
                for f in range(width):
                    x[f] -= length * direction[f]
                    gradient[f] -= length * product[f]
                    product[f] = inverse[f] * gradient[f]
                former, size = size, lanes_dot(gradient, product, width)
                for f in range(width):
                    direction[f] = product[f] + size / former * direction[f]
