# cython: language_level=3, boundscheck=False, wraparound=False
"""Funk's epoch as anyone would first compile it, for `kernels` to measure against."""


def epoch(const int[::1] users, const int[::1] items, const double[::1] residuals,
          double[::1] p, double[::1] q, double rate, double regularization):
    cdef Py_ssize_t n
    cdef double old_p, old_q, error
    for n in range(users.shape[0]):
        old_p, old_q = p[users[n]], q[items[n]]
        error = residuals[n] - old_p * old_q
        p[users[n]] = old_p + rate * (error * old_q - regularization * old_p)
        q[items[n]] = old_q + rate * (error * old_p - regularization * old_q)
