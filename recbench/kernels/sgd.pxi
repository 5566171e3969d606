# Stochastic gradient descent on all factors at once, a tile of users x items at a time.

cdef enum:
    LOOK_AHEAD = 6
    CACHE_LINE = 16  # in floats

# Added at each step, so that a dying factor never reaches the slow denormal numbers.
cdef float SINGLE_FLOOR = 1e-17

cdef struct Rating:
    int32_t user
    int32_t item
    float value


def shuffle_into_tiles(const int32_t[::1] users, const int32_t[::1] items,
                       const double[::1] values, double mean, const int32_t[::1] tile_of_item,
                       const int64_t[::1] starts, const uint32_t[::1] dice, Rating[::1] tiled):
    """Deal ratings minus `mean` into their item's tile, each to a random place in it."""
    cdef int64_t[::1] free = starts.copy()
    cdef index n, tile, place
    with nogil:
        for n in range(users.shape[0]):
            tile = tile_of_item[items[n]]
            place = starts[tile] + ((free[tile] - starts[tile] + 1) * dice[n] >> 32)
            tiled[free[tile]] = tiled[place]
            tiled[place] = Rating(users[n], items[n], values[n] - mean)
            free[tile] += 1


def sgd_tile(const Rating[::1] ratings, float[:, ::1] user_factors, float[:, ::1] item_factors,
             float[::1] user_biases, float[::1] item_biases,
             float rate, float regularization, float bias_rate, float bias_regularization):
    """e = r - b(u) - b(i) - p.q;  p += rate (e q - regularization p);  q and biases likewise.

    Rows of factors are padded to whole cache lines.
    """
    cdef index n, v, width = user_factors.shape[1], count = ratings.shape[0]
    cdef float decay = 1 - rate * regularization, bias_decay = 1 - bias_rate * bias_regularization
    cdef float error, step, floor = SINGLE_FLOOR
    cdef Rating now, soon
    cdef lanes old_p, old_q
    cdef lanes* p
    cdef lanes* q
    with nogil:
        for n in range(count):
            now, soon = ratings[n], ratings[min(n + LOOK_AHEAD, count - 1)]
            for v in range(width // CACHE_LINE):
                prefetch(&user_factors[soon.user, v * CACHE_LINE])
                prefetch(&item_factors[soon.item, v * CACHE_LINE])
            p, q = <lanes*>&user_factors[now.user, 0], <lanes*>&item_factors[now.item, 0]
            error = now.value - user_biases[now.user] - item_biases[now.item]
            error -= lanes_dot(<float*>p, <float*>q, width)
            user_biases[now.user] = bias_decay * user_biases[now.user] + bias_rate * error
            item_biases[now.item] = bias_decay * item_biases[now.item] + bias_rate * error
            step = rate * error
            for v in range(width // LANES):
                old_p, old_q = p[v], q[v]
                p[v] = (decay * old_p + floor) + step * old_q
                q[v] = (decay * old_q + floor) + step * old_p
