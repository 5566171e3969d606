# Stochastic gradient descent on all factors at once, a tile of users x items at a time.

from libc.math cimport sqrtf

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


cdef inline float step_biases(Rating now, float product, float* user_biases, float* item_biases,
                              float rate, float decay) noexcept nogil:
    """Move a rating's two biases, and return its error from before."""
    cdef float error = now.value - user_biases[now.user] - item_biases[now.item] - product
    user_biases[now.user] = decay * user_biases[now.user] + rate * error
    item_biases[now.item] = decay * item_biases[now.item] + rate * error
    return error


def sgd_tile(const Rating[::1] ratings, float[:, ::1] user_factors, float[:, ::1] item_factors,
             float[::1] user_biases, float[::1] item_biases,
             float rate, float regularization, float bias_rate, float bias_regularization):
    """e = r - b(u) - b(i) - p.q;  p += rate (e q - regularization p);  q and biases likewise.

    Rows of factors are padded to whole cache lines.
    """
    cdef index n, v, width = user_factors.shape[1], count = ratings.shape[0]
    cdef float decay = 1 - rate * regularization, bias_decay = 1 - bias_rate * bias_regularization
    cdef float step, floor = SINGLE_FLOOR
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
            step = rate * step_biases(now, lanes_dot(<float*>p, <float*>q, width),
                                      &user_biases[0], &item_biases[0], bias_rate, bias_decay)
            for v in range(width // LANES):
                old_p, old_q = p[v], q[v]
                p[v] = (decay * old_p + floor) + step * old_q
                q[v] = (decay * old_q + floor) + step * old_p


def descend_with_sets(const int64_t[::1] starts, const Rating[::1] ratings,
                      const int32_t[::1] order, float[:, ::1] user_factors,
                      float[:, ::1] item_factors, float[:, ::1] set_factors,
                      float[::1] user_biases, float[::1] item_biases, float rate,
                      float regularization, float bias_rate, float bias_regularization,
                      float[:, ::1] scratch):
    """`sgd_tile` for the users in `order`, with p + z for p, where z = sum of y / sqrt(n) over
    the user's n items, and y += rate (e q / sqrt(n) - regularization y) for each of those.

    All of a user's y take the same steps, so z takes them instead, and hands them on at the end.
    """
    cdef index turn, n, v, user, start, end, width = user_factors.shape[1]
    cdef float decay = 1 - rate * regularization, bias_decay = 1 - bias_rate * bias_regularization
    cdef float step, share, kept, floor = SINGLE_FLOOR
    cdef lanes* both = <lanes*>&scratch[0, 0]  # p + z
    cdef lanes* gain = <lanes*>&scratch[1, 0]
    cdef lanes old_q
    cdef lanes* p
    cdef lanes* q
    with nogil:
        for turn in range(order.shape[0]):
            user = order[turn]
            start, end, p = starts[user], starts[user + 1], <lanes*>&user_factors[user, 0]
            share, kept = 1 / sqrtf(end - start), 1
            for v in range(width // LANES):
                both[v], gain[v] = p[v], ZEROS
            for n in range(start, end):
                for v in range(width // LANES):
                    both[v] = both[v] + share * (<lanes*>&set_factors[ratings[n].item, 0])[v]
            for n in range(start, end):
                for v in range(width // CACHE_LINE):
                    prefetch(&item_factors[ratings[min(n + LOOK_AHEAD, end - 1)].item,
                                           v * CACHE_LINE])
                q = <lanes*>&item_factors[ratings[n].item, 0]
                step = rate * step_biases(ratings[n], lanes_dot(<float*>both, <float*>q, width),
                                          &user_biases[0], &item_biases[0], bias_rate, bias_decay)
                kept = kept * decay + floor
                for v in range(width // LANES):
                    old_q = q[v]
                    q[v] = (decay * old_q + floor) + step * both[v]
                    both[v] = (decay * both[v] + floor) + (step + step) * old_q
                    gain[v] = (decay * gain[v] + floor) + step * old_q
            for v in range(width // LANES):
                p[v] = kept * p[v] + gain[v]
            for n in range(start, end):
                q = <lanes*>&set_factors[ratings[n].item, 0]
                for v in range(width // LANES):
                    q[v] = kept * q[v] + share * gain[v]
