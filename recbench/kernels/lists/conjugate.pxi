# The regressions of implicit ALS, by conjugate gradients with a diagonal preconditioner.

cdef enum:
    HELD = 16  # the most vectors of a row that are held in registers


cdef inline void add_seen_terms(const int32_t* columns, const float* weights, index count,
                                const float* features, const lanes* direction, float target,
                                lanes* product, index vectors, bint held) noexcept nogil:
    """product += the sum of weight (f.direction - target) f, over the features f of a row."""
    cdef lanes registers[HELD]
    cdef lanes* sums = &registers[0] if held else product
    cdef lanes dot
    cdef const lanes* feature
    cdef float share
    cdef index n, v
    for v in range(vectors):
        sums[v] = product[v]
    for n in range(count):
        feature, dot = <const lanes*>features + columns[n] * vectors, ZEROS
        for v in range(vectors):
            dot = dot + feature[v] * direction[v]
        share = weights[n] * (total(dot) - target)
        for v in range(vectors):
            sums[v] = sums[v] + share * feature[v]
    for v in range(vectors):
        product[v] = sums[v]


cdef void apply_system(Sparse rows, index row, const float* features, const float* diagonal,
                       const float* direction, float target, float* product,
                       index width) noexcept nogil:
    """product = (F'CF + diagonal) direction - target F'c. Usual widths get a loop of their own."""
    cdef index f, start = rows.starts[row], count = rows.starts[row + 1] - start
    cdef const int32_t* columns = rows.columns + start
    cdef const float* weights = rows.values + start
    cdef const lanes* along = <const lanes*>direction
    for f in range(width):
        product[f] = diagonal[f] * direction[f]
    if width == 4 * LANES:
        add_seen_terms(columns, weights, count, features, along, target, <lanes*>product, 4, True)
    elif width == 8 * LANES:
        add_seen_terms(columns, weights, count, features, along, target, <lanes*>product, 8, True)
    elif width == 16 * LANES:
        add_seen_terms(columns, weights, count, features, along, target, <lanes*>product, 16, True)
    else:
        add_seen_terms(columns, weights, count, features, along, target, <lanes*>product,
                       width // LANES, False)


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
