# Bayesian personalized ranking: a user's seen item is moved above an unseen one.

from libc.math cimport expf

cdef enum:
    MOST_DRAWS = 16  # of an unseen item, for a user who may have seen them all

cdef struct Triple:
    int32_t user
    int32_t seen
    int32_t unseen
    float weight


cdef inline uint32_t below(uint64_t* state, uint64_t limit) noexcept nogil:
    """A random number from 0 up to `limit`, by Knuth's linear congruential generator."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return (state[0] >> 32) * limit >> 32


cdef inline bint contains(const int32_t* rising, index count, int32_t wanted) noexcept nogil:
    """A binary search with no branch on the data, among one entry or more."""
    while count > 1:
        rising += (rising[count // 2] <= wanted) * (count // 2)
        count -= count // 2
    return rising[0] == wanted


def draw_triples(matrix, const int32_t[::1] owners, uint64_t seed, Triple[::1] triples):
    """Draw entries of the matrix, whose rows are `owners`, each with a column that its row lacks.

    Where none is found, the triple has no weight.
    """
    cdef Sparse x = view_of(matrix)
    cdef uint64_t width = matrix.width
    cdef index n, entry, start, _draw
    cdef Triple* triple
    with nogil:
        for n in range(triples.shape[0]):
            entry = below(&seed, owners.shape[0])
            triples[n] = Triple(owners[entry], x.columns[entry], 0, x.values[entry])
        for n in range(triples.shape[0]):
            triple = &triples[n]
            start = x.starts[triple.user]
            for _draw in range(MOST_DRAWS):
                triple.unseen = below(&seed, width)
                if not contains(x.columns + start, x.starts[triple.user + 1] - start,
                                triple.unseen):
                    break
            else:
                triple.weight = 0


def rank_triples(const Triple[::1] triples, float[:, ::1] user_factors, float[:, ::1] item_factors,
                 float[::1] biases, float rate, float regularization, bint learn_items):
    """For each triple, a step up weight x log sigmoid(w.(h_seen - h_unseen) + b_seen - b_unseen).

    Rows of factors are padded to whole cache lines.
    """
    cdef index n, v, width = user_factors.shape[1], count = triples.shape[0]
    cdef float step, decay, floor = SINGLE_FLOOR
    cdef Triple now, soon
    cdef lanes products, old
    cdef lanes* user
    cdef lanes* seen
    cdef lanes* unseen
    with nogil:
        for n in range(count):
            now, soon = triples[n], triples[min(n + LOOK_AHEAD, count - 1)]
            for v in range(width // CACHE_LINE):
                prefetch(&user_factors[soon.user, v * CACHE_LINE])
                prefetch(&item_factors[soon.seen, v * CACHE_LINE])
                prefetch(&item_factors[soon.unseen, v * CACHE_LINE])
            user, products = <lanes*>&user_factors[now.user, 0], ZEROS
            seen, unseen = <lanes*>&item_factors[now.seen, 0], <lanes*>&item_factors[now.unseen, 0]
            for v in range(width // LANES):
                products = products + user[v] * (seen[v] - unseen[v])
            step = 1 + expf(total(products) + biases[now.seen] - biases[now.unseen])
            step, decay = rate * now.weight / step, 1 - rate * now.weight * regularization
            for v in range(width // LANES):
                old = user[v]
                user[v] = (decay * old + floor) + step * (seen[v] - unseen[v])
                if learn_items:
                    seen[v] = (decay * seen[v] + floor) + step * old
                    unseen[v] = (decay * unseen[v] + floor) - step * old
            if learn_items:
                biases[now.seen] = decay * biases[now.seen] + step
                biases[now.unseen] = decay * biases[now.unseen] - step
