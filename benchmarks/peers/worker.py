"""One side of one job: `python -m benchmarks.peers.worker SIDE FUNCTION SPLIT OUTPUT`.

Prints a line when warmed up. Then, for each line of input, does the job once, saves what it
returned and prints the seconds.
"""

import faulthandler
import os
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Split

HUNG_SECONDS = 1800  # No job's runs take this long in all.


def serve(side: str, function: str, split_path: str, output_path: str) -> None:
    # Libraries print, some from C, so the replies get the real stdout to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
    job = getattr(import_module(f"benchmarks.peers.sides.{side}"), function)
    split, clock = Split.load(Path(split_path)), Clock()
    job(split.corner(200, 500), clock)  # Pays for lazy imports and thread pools.
    print("ready", file=replies, flush=True)
    for _ in sys.stdin:
        np.save(output_path, job(split, clock))
        print(clock.seconds, file=replies, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
