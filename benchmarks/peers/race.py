"""Running a job's sides in turn, each in a process of its own."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import ROOT, Row, describe_machine
from benchmarks.peers.jobs import Job, metric
from benchmarks.peers.scoring import BenchmarkError
from benchmarks.peers.sides import THREADS
from benchmarks.peers.split import Split

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LK_NUM_THREADS",
    "RAYON_NUM_THREADS",
)


class Contestant:
    """A warmed-up worker process, and the times and scores of its runs so far."""

    def __init__(self, python: Path, side: str, job: Job, split_path: Path) -> None:
        self.side, self.job = side, job
        self.spent = 0.0
        self.seconds: list[float] = []
        self.scores: list[float | None] = []
        self.output = split_path.with_name(f"{side}.npy")
        self.log = split_path.with_name(f"{side}.log")
        arguments = [side, job.name.replace("-", "_"), split_path, self.output]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [python, "-m", "benchmarks.peers.worker", *arguments],
                cwd=ROOT,
                env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(THREADS)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._reply()

    def run(self, split: Split) -> None:
        start = time.monotonic()
        print(file=self.process.stdin, flush=True)
        self.seconds.append(float(self._reply()))
        self.spent += time.monotonic() - start
        try:
            self.scores.append(self.job.score(np.load(self.output), split))
        except BenchmarkError as error:
            raise BenchmarkError(f"{self.side}: {error}") from None

    def score(self) -> str:
        return "" if None in self.scores else f"{median(self.scores):.4f}"

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def _reply(self) -> str:
        if reply := self.process.stdout.readline():
            return reply
        status = self.process.wait()
        raise BenchmarkError(f"{self.side} exited with {status}:\n{self.log.read_text()[-2000:]}")


def race(job: Job, split: Split, repeats: int) -> Row:
    """A row of `peers.csv`: the medians of alternating runs, against the fastest peer."""
    peers = job.peers_on(split.dataset)
    pythons = {"recbench": Path(sys.executable)} | {peer.side: peer.install() for peer in peers}
    with TemporaryDirectory() as folder, ExitStack() as workers:
        split.save(path := Path(folder, "split.npz"))
        contestants = {
            side: workers.enter_context(closing(Contestant(python, side, job, path)))
            for side, python in pythons.items()
        }
        for contestant in [*contestants.values()] * repeats * job.runs_per_repeat:
            if contestant.spent < job.enough_seconds:
                contestant.run(split)
    seconds = {side: median(contestant.seconds) for side, contestant in contestants.items()}
    fastest, *others = sorted(peers, key=lambda peer: seconds[peer.side])
    ours, theirs = contestants["recbench"], contestants[fastest.side]
    measure = metric(split.dataset)
    return {
        "dataset": split.dataset,
        "job": job.name,
        "peer": fastest.name,
        "peer_version": fastest.version,
        "peer_seconds": f"{seconds[fastest.side]:.4g}",
        "recbench_seconds": f"{seconds['recbench']:.4g}",
        f"peer_{measure}": theirs.score(),
        f"recbench_{measure}": ours.score(),
        "ratio": f"{seconds[fastest.side] / seconds['recbench']:.2f}",
        "target": job.target_on(split.dataset),
        "peer_runs": len(theirs.seconds),
        "recbench_runs": len(ours.seconds),
        "machine": describe_machine(),
        "other_peers": "; ".join(
            f"{peer.name} {peer.version}: {seconds[peer.side]:.3g} s, "
            f"{contestants[peer.side].score()}"
            for peer in others
        ),
    }
