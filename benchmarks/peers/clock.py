"""The stopwatch that every side uses."""

import gc
import time


class Clock:
    seconds: float

    def __enter__(self) -> None:
        gc.collect()
        time.sleep(0.2)  # BLAS and OpenMP threads spin for a while after earlier work.
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start
