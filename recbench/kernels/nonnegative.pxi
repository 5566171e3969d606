# Multiplicative updates, which keep factors from turning negative.


def rescale_factors(rows, double lowest, const float[:, ::1] others, float regularization,
                    float[:, ::1] scratch, float[:, ::1] factors):
    """p *= sum of r q / (sum of (p.q) q + n regularization p), over each row's n ratings.

    r counts from `lowest`, and q is the row of `others`. Rows are padded to whole cache lines.
    """
    cdef const int64_t[::1] starts = rows.starts
    cdef const int32_t[::1] columns = rows.columns
    cdef const double[::1] ratings = rows.values
    cdef index row, n, v, f, width = factors.shape[1]
    cdef lanes* wanted = <lanes*>&scratch[0, 0]
    cdef lanes* given = <lanes*>&scratch[1, 0]
    cdef const lanes* q
    cdef float rating, estimate, penalty, floor = SINGLE_FLOOR
    with nogil:
        for row in range(factors.shape[0]):
            penalty = regularization * (starts[row + 1] - starts[row])
            for v in range(width // LANES):
                wanted[v], given[v] = ZEROS, penalty * (<lanes*>&factors[row, 0])[v]
            for n in range(starts[row], starts[row + 1]):
                q, rating = <const lanes*>&others[columns[n], 0], ratings[n] - lowest
                estimate = lanes_dot(&factors[row, 0], <const float*>q, width)
                for v in range(width // LANES):
                    wanted[v], given[v] = wanted[v] + rating * q[v], given[v] + estimate * q[v]
            for f in range(width):
                estimate = factors[row, f] * scratch[0, f] / (scratch[1, f] + floor)
                factors[row, f] = estimate if estimate > floor else 0
