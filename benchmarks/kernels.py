"""How near each kernel comes to this machine's limits, on one thread and ML-1M.

The arithmetic limit is BLAS's rate on large float32 matrices. The memory limit is the rate of a
plain copy that touches as much memory as the kernel's working set, counting bytes read and written.
"""

import math
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pyximport

import recbench
from benchmarks.measuring import figure, held_out, pairs, publish, seconds
from recbench.core.threads import serial_blas
from recbench.kernels import loops
from recbench.models.neighbors.aggregation import ABREAST


def inside(kernel: str, work: Callable[[], object]) -> float:
    """The least time, of three runs, that `work` spends in one kernel."""
    real, spent = getattr(loops, kernel), Counter[int]()

    def timed(run: int, *arguments: object, **named: object) -> None:
        began = time.perf_counter()
        real(*arguments, **named)
        spent[run] += time.perf_counter() - began

    for run in range(3):
        with patch.object(loops, kernel, partial(timed, run)):
            work()
    return min(spent.values())


def copy_rate(working_set: int) -> float:
    source, target = np.ones((2, working_set // 2), dtype=np.uint8)
    rounds = 10**9 // working_set
    return (
        rounds * working_set / seconds(lambda: [np.copyto(target, source) for _ in range(rounds)])
    )


def arithmetic_rate() -> float:
    matrix = np.ones((2048, 2048), dtype=np.float32)
    return 2 * 2048**3 / seconds(lambda: matrix @ matrix)


def plain_funk_epoch(train: recbench.Ratings) -> float:
    with TemporaryDirectory() as folder:
        pyximport.install(build_dir=folder)
        epoch = import_module("benchmarks.plain_funk").epoch
    values = np.full(train.n_users, 0.1), np.full(train.n_items, 0.1)
    return seconds(partial(epoch, train.users, train.items, train.values, *values, 0.005, 0.2))


def main() -> None:
    train, test = held_out(recbench.load("ml-1m"))
    n, users, items, peak, rows = len(train), train.n_users, train.n_items, arithmetic_rate(), []

    def add(
        kernel: str, unit: str, spent: float, count: float, each: float, working: int = 0
    ) -> None:
        """`each` is a unit's bytes if there is a `working` set, and else its flops."""
        limit, name = (copy_rate(working), "GB/s") if working else (peak, "GFLOP/s")
        rate = count * each / spent
        rows.append(
            {
                "Kernel": kernel,
                "Unit of work": f"{unit}: {each:,.0f} {'bytes' if working else 'flops'}",
                "ns per unit": figure(1e9 * spent / count),
                "Rate": f"{figure(rate / 1e9)} {name}",
                "Limit": f"{figure(limit / 1e9)} {name}",
                "Share": f"{rate / limit:.0%}",
            }
        )

    add("Funk, plain compiled loop", "rating", plain_funk_epoch(train), n, 48, 16 * n)
    funk = partial(recbench.FunkSVD(factors=1, epochs=200).fit, train)
    add("Funk, by levels", "rating", inside("funk_worker", funk), 200 * n, 48, 16 * n)
    model = recbench.BiasedMF(factors=96, epochs=10)
    spent = inside("sgd_tile", partial(model.fit, train))
    add("SGD, 96 factors", "rating", spent, 10 * n, 4 * 96 * 4, (users + items) * 96 * 4 // 8)
    spent = inside("solve_ridge", partial(recbench.ALS(factors=46, epochs=3).fit, train))
    flops = 48 * 49 + (users + items) * 48**3 / 3 / (2 * n)
    add("Ridge, 46 factors", "rating", spent, 3 * 2 * n, flops)
    knn = partial(recbench.UserKNN().fit(train).predict, *pairs(test))
    asked = test.user_counts[train.users] > 0
    co_ratings = train.item_counts[train.items[asked]].sum()
    add("Co-rating sums", "co-rating", inside("co_rating_sums", knn), co_ratings, 76, 32 * users)
    looked_up = train.item_counts[test.items].sum()
    add("Votes on pairs", "rater", inside("vote_on_pairs", knn), looked_up, 12, 4 * n)
    blocks = math.ceil(users / ABREAST)
    spent = inside("vote_abreast", recbench.UserKNN().fit(train).recommend)
    add("Votes on all, 32 users abreast", "rating", spent, blocks * n, 320, 320 * users)
    spent = sum(
        inside(name, model.recommend) for name in ("sum_scores", "damp_scores", "keep_best")
    )
    add("Top lists", "score", spent, users * items, 16, 2**20)
    publish("kernels", rows, text_columns=2)


if __name__ == "__main__":
    with recbench.threads(1), serial_blas:
        main()
