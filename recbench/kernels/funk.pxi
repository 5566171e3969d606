# Funk's gradient descent on one factor, reordered for speed with the serial loop's numbers.
#
# Only the order within each user and within each item matters. So the ratings are cut into
# tiles (a block of users x a stage of items), and each tile into levels whose ratings share no
# user and no item. A level is updated a GROUP at a time, and stages can run on separate threads.

from libc.math cimport fabs, sqrt

# Added at each step, so that a dying factor never reaches the slow denormal numbers.
cdef double DOUBLE_FLOOR = 1e-100

FUNK_GROUP = GROUP


def funk_levels(const int32_t[::1] users, const int32_t[::1] items, const int32_t[::1] stage_of,
                int32_t[:, ::1] user_level, int32_t[::1] item_level, int32_t[::1] levels):
    """Within one block, give each rating the first level after its user's and item's last."""
    cdef index n, stage, user, item
    with nogil:
        for n in range(users.shape[0]):
            user, item = users[n] - users[0], items[n]
            stage = stage_of[item]
            levels[n] = max(user_level[user, stage], item_level[item])
            user_level[user, stage] = item_level[item] = levels[n] + 1


def funk_order(const int32_t[::1] levels, const int64_t[::1] starts, int32_t[::1] order):
    """Sort the ratings' positions by level, filling a level's last group with repeats.

    A group reads before it writes, so a repeated rating is still applied once.
    """
    cdef int64_t[::1] free = starts.copy()
    cdef index n, level
    with nogil:
        for n in range(levels.shape[0]):
            order[free[levels[n]]] = n
            free[levels[n]] += 1
        for level in range(starts.shape[0] - 1):
            for n in range(free[level], starts[level + 1]):
                order[n] = order[n - 1]


cdef inline void funk_steps(const int32_t* users, const int32_t* items, const double* residuals,
                            index count, double* user_values, double* item_values,
                            double rate, double regularization) noexcept nogil:
    """e = residual - pq;  p += rate (e q - regularization p);  q likewise."""
    cdef double floor = DOUBLE_FLOOR, decay = 1 - rate * regularization
    cdef group p, q, step
    cdef index _group, g
    for _group in range(count // GROUP):
        p, q = gather(user_values, users), gather(item_values, items)
        step = rate * ((<const group*>residuals)[0] - p * q)
        p, q = (decay * p + floor) + step * q, (decay * q + floor) + step * p
        for g in range(GROUP):
            user_values[users[g]], item_values[items[g]] = lane(p, g), lane(q, g)
        users, items, residuals = users + GROUP, items + GROUP, residuals + GROUP


def funk_worker(index worker, index workers, Relay relay, const double[::1] rate,
                const int64_t[:, ::1] tiles, const int32_t[::1] users, const int32_t[::1] items,
                const double[::1] residuals, double[::1] p, double[::1] q, double regularization):
    """Run this worker's stages of each block, once the worker before it has run its own.

    Worker 0 returns when everyone has finished one epoch. The others stay for further epochs,
    each at the rate that they then find in `rate[0]`, until the relay is closed.
    """
    cdef index blocks = tiles.shape[0], stages = tiles.shape[1] - 1, block = 0, first, last
    with nogil:
        while relay.take((worker - 1) * blocks + block) if worker > 0 else True:
            first = tiles[block, worker * stages // workers]
            last = tiles[block, (worker + 1) * stages // workers]
            if last > first:
                funk_steps(&users[first], &items[first], &residuals[first], last - first,
                           &p[0], &q[0], rate[0], regularization)
            if worker < workers - 1 or block == blocks - 1:
                relay.give(worker * blocks + block)
            block = (block + 1) % blocks
            if worker == 0 and block == 0:
                relay.take(workers * blocks - 1)
                break


def funk_epoch_uncached(const int32_t[::1] users, const int32_t[::1] items,
                        const double[::1] targets, double[:, ::1] p, double[:, ::1] q,
                        index factor, double rate, double regularization):
    """One epoch on `factor`, with the error taken from the dot product of all factors."""
    cdef index n, f, user, item
    cdef double error, old_p, old_q
    with nogil:
        for n in range(users.shape[0]):
            user, item, error = users[n], items[n], targets[n]
            if n > 0 and user == users[n - 1] and item == items[n - 1]:
                continue
            for f in range(p.shape[1]):
                error -= p[user, f] * q[item, f]
            old_p, old_q = p[user, factor], q[item, factor]
            p[user, factor] += rate * (error * old_q - regularization * old_p) + DOUBLE_FLOOR
            q[item, factor] += rate * (error * old_p - regularization * old_q) + DOUBLE_FLOOR


def movement(const double[:] values, double[::1] before):
    """The largest change since `before`, and the norm. `before` is brought up to date."""
    cdef double largest = 0, squares = 0
    cdef index n
    with nogil:
        for n in range(values.shape[0]):
            largest = max(largest, fabs(values[n] - before[n]))
            squares += values[n] * values[n]
            before[n] = values[n]
    return largest, sqrt(squares)
