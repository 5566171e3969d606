# Handing work from thread to thread within microseconds, which Python's own queues cannot do.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)

cdef enum:
    TRIES_BEFORE_SLEEP = 20000


cdef class Relay:
    """Numbered batons: `take` waits until another thread has called `give`."""

    cdef PyThread_type_lock* batons
    cdef index count

    def __cinit__(self, index count):
        self.batons = <PyThread_type_lock*>PyMem_Malloc(count * sizeof(PyThread_type_lock))
        while self.count < count:
            if not self.batons:
                raise MemoryError
            self.batons[self.count] = PyThread_allocate_lock()
            PyThread_acquire_lock(self.batons[self.count], WAIT_LOCK)
            self.count += 1

    def __dealloc__(self):
        for baton in range(self.count):
            PyThread_free_lock(self.batons[baton])
        PyMem_Free(self.batons)

    cdef void give(self, index baton) noexcept nogil:
        PyThread_release_lock(self.batons[baton])

    cdef void take(self, index baton) noexcept nogil:
        cdef index _try
        for _try in range(TRIES_BEFORE_SLEEP):
            if PyThread_acquire_lock(self.batons[baton], NOWAIT_LOCK):
                return
        PyThread_acquire_lock(self.batons[baton], WAIT_LOCK)
