# Coordinate descent for the UV decomposition. Users and items are the nodes of one graph, whose
# edges are the ratings, so that one formula serves the entries of both U and V.


def minimize_entries(const int64_t[::1] entries, const int64_t[::1] starts,
                     const int32_t[::1] partners, const int32_t[::1] edges,
                     double[::1] residuals, double[:, ::1] factors):
    """Set each entry (node x factors + factor) in turn to the value of least squared error."""
    cdef index e, n, node, factor
    cdef double other, pull, stiffness, move
    with nogil:
        for e in range(entries.shape[0]):
            node, factor = entries[e] // factors.shape[1], entries[e] % factors.shape[1]
            pull = stiffness = 0
            for n in range(starts[node], starts[node + 1]):
                other = factors[partners[n], factor]
                pull += other * residuals[edges[n]]
                stiffness += other * other
            if stiffness == 0:
                continue
            move = pull / stiffness
            factors[node, factor] += move
            for n in range(starts[node], starts[node + 1]):
                residuals[edges[n]] -= move * factors[partners[n], factor]
