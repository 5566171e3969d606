# What the kernels need from the compiler. `lanes` is a vector of LANES floats, and `shorts` and
# `doubles` are as wide. `group` is one of GROUP doubles. They all do arithmetic as numbers do.
# Without vector types, each has one lane.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

cdef extern from *:
    """
    #if defined(__GNUC__)
      #if defined(__AVX512F__)
        #define LANES 16
      #elif defined(__AVX2__)
        #define LANES 8
      #else
        #define LANES 4
      #endif
      #define GROUP 4
      #define SHORTS (2 * LANES)
      #define DOUBLES (LANES / 2)
      #define if_less(left, right, values) ((doubles)((longs)(values) & __builtin_convertvector( \\
        *(const few_shorts*)(left) < *(const few_shorts*)(right), longs)))
      #define is_less(left, right) ((shorts)-((left) < (right)))
      #define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(4), may_alias))
      #define MAY_ALIAS __attribute__((may_alias))
      #define gather(from, at) ((group){from[at[0]], from[at[1]], from[at[2]], from[at[3]]})
      #define lane(vector, place) vector[place]
      #define prefetch(address) __builtin_prefetch(address)
      #define lowest_bit(word) __builtin_ctzll(word)
    #else
      #define LANES 1
      #define GROUP 1
      #define SHORTS 1
      #define DOUBLES 1
      #define if_less(left, right, values) (*(left) < *(right) ? (values) : 0)
      #define is_less(left, right) ((left) < (right))
      #define VECTOR(bytes)
      #define MAY_ALIAS
      #define gather(from, at) from[at[0]]
      #define lane(vector, place) vector
      #define prefetch(address)
      #define lowest_bit(word) ilogb((double)((word) & (0 - (word))))
    #endif
    #if defined(__GNUC__) && defined(__x86_64__)
      #define cpu_has(feature) __builtin_cpu_supports(feature)
    #else
      #define cpu_has(feature) 0
    #endif
    typedef float lanes VECTOR(4 * LANES);
    typedef float quad VECTOR(16);
    typedef double group VECTOR(8 * GROUP);
    typedef uint16_t shorts VECTOR(2 * SHORTS);
    typedef uint16_t few_shorts VECTOR(2 * DOUBLES);
    typedef double doubles VECTOR(8 * DOUBLES);
    typedef int64_t longs VECTOR(8 * DOUBLES);
    static const doubles NO_DOUBLES = {0};
    static const shorts NO_SHORTS = {0};
    typedef int32_t bits MAY_ALIAS;
    static const lanes ZEROS = {0};
    """
    enum: LANES
    enum: GROUP
    enum: SHORTS
    enum: DOUBLES
    ctypedef double doubles
    const doubles NO_DOUBLES
    doubles if_less(const uint16_t* left, const uint16_t* right, doubles values) noexcept nogil
    ctypedef long shorts  # or Cython would keep sums in an int
    const shorts NO_SHORTS
    shorts is_less(shorts left, shorts right) noexcept nogil  # 1 or 0 in each lane
    ctypedef float lanes
    ctypedef float quad
    ctypedef double group
    ctypedef int32_t bits  # of a float
    const lanes ZEROS
    group gather(const double* source, const int32_t* at) noexcept nogil
    double lane(group vector, int place) noexcept nogil
    void prefetch(const void* address) noexcept nogil
    int lowest_bit(uint64_t word) noexcept nogil
    bint HAS_AVX2 '(cpu_has("avx2") && cpu_has("fma") && cpu_has("bmi2"))'
    bint HAS_AVX512 '(cpu_has("avx512vl") && cpu_has("avx512dq") && cpu_has("avx512bw"))'

ctypedef Py_ssize_t index

ctypedef fused real:
    float
    double


def instruction_sets():
    """The builds that this processor can run, slowest first."""
    runs = {"portable": True, "avx2": HAS_AVX2, "avx512": HAS_AVX2 and HAS_AVX512}
    return [name for name in runs if runs[name]]


cdef inline float total(lanes vector) noexcept nogil:
    """The sum of the lanes."""
    cdef quad* quads = <quad*>&vector
    cdef quad folded
    cdef float* four = <float*>&folded
    if LANES == 1:
        return (<float*>&vector)[0]
    folded = quads[0]
    if LANES == 8:
        folded = quads[0] + quads[1]
    if LANES == 16:
        folded = (quads[0] + quads[1]) + (quads[2] + quads[3])
    return (four[0] + four[2]) + (four[1] + four[3])


cdef inline float lanes_dot(const float* left, const float* right, index size) noexcept nogil:
    """The dot product of the first size - size % LANES entries."""
    cdef lanes products = ZEROS
    cdef index v
    for v in range(size // LANES):
        products = products + (<const lanes*>left)[v] * (<const lanes*>right)[v]
    return total(products)


cdef inline void prefetch_row(const int64_t[::1] starts, const int32_t[::1] keys,
                              const double[::1] values, index row) noexcept nogil:
    """Fetch the start of a sparse row, until the processor's own prefetching would take over."""
    cdef index line, n
    for line in range(min((starts[row + 1] - starts[row]) // 16, 12)):
        n = starts[row] + 16 * line
        prefetch(&keys[n])
        prefetch(&values[n])
        prefetch(&values[n + 8])
