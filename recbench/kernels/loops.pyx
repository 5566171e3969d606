"""Every kernel, as one module that is compiled once per instruction set.

Kernels release the GIL, take arrays that the caller allocated, and accept read-only inputs.
"""

include "machine.pxi"
include "groups.pxi"
