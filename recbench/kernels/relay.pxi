# Handing work from thread to thread within microseconds, which Python's own queues cannot do.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pythread cimport (
    PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock, PyThread_type_lock,
)

cdef extern from "pythread.h" nogil:
    bint acquire "PyThread_acquire_lock_timed"(
        PyThread_type_lock lock, long long microseconds, bint interruptible)

cdef enum:
    TRIES_BEFORE_SLEEP = 10000
    MICROSECONDS_OF_SLEEP = 1000


cdef class Relay:
    """Numbered batons: `take` waits until another thread has called `give`, or `close`."""

    cdef PyThread_type_lock* batons
    cdef index count
    cdef volatile int closed

    def __cinit__(self, index count):
        self.batons = <PyThread_type_lock*>PyMem_Malloc(count * sizeof(PyThread_type_lock))
        while self.count < count:
            if not self.batons:
                raise MemoryError
            self.batons[self.count] = PyThread_allocate_lock()
            acquire(self.batons[self.count], 0, False)
            self.count += 1

    def __dealloc__(self):
        for baton in range(self.count):
            PyThread_free_lock(self.batons[baton])
        PyMem_Free(self.batons)

    def close(self):
        self.closed = True

    cdef void give(self, index baton) noexcept nogil:
        PyThread_release_lock(self.batons[baton])

    cdef bint take(self, index baton) noexcept nogil:
        """False if the relay was closed."""
        cdef index tries = 0
        while not self.closed:
            tries += 1
            if acquire(self.batons[baton], MICROSECONDS_OF_SLEEP * (tries > TRIES_BEFORE_SLEEP), 0):
                return True
        return False
