import threading
import time

import pytest

from recbench.core import memory
from recbench.core.threads import budget, checkpoint, parallel_map, single_thread, threads


class Gauge:
    def __init__(self):
        self.now = self.most = 0
        self.lock = threading.Lock()

    def work(self, piece):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.005)
        with self.lock:
            self.now -= 1
        return piece


@pytest.mark.parametrize("count", [1, 2, 5])
def test_nested_work_stays_within_the_budget_and_in_order(count):
    gauge = Gauge()
    with threads(count):
        found = parallel_map(lambda size: parallel_map(gauge.work, range(size)), [1, 30, 2, 9])
        assert budget.borrow(99) == count - 1
        budget.give_back(count - 1)
    assert found == [list(range(size)) for size in (1, 30, 2, 9)]
    assert gauge.most == count


def test_a_single_thread_limits_no_other():
    gauge, sizes = Gauge(), []
    with threads(3), single_thread():
        parallel_map(gauge.work, range(9))
        (other := threading.Thread(target=lambda: sizes.append(budget.size))).start()
        other.join()
    assert (gauge.most, sizes) == (1, [3])


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_in_any_thread_stops_the_others(failing):
    stopped, both = threading.Event(), threading.Barrier(2, timeout=10)

    def work(piece):
        both.wait()
        if piece == failing:
            raise ZeroDivisionError
        try:
            for _ in range(10_000):
                checkpoint()
                time.sleep(0.001)
        except Exception:
            stopped.set()
            raise

    with threads(2), pytest.raises(ZeroDivisionError):
        parallel_map(work, [0, 1])
    assert stopped.wait(10)


@pytest.mark.parametrize(("free", "at_once"), [(1, 1), (55, 2), (70, 3)])
def test_no_more_work_runs_than_memory_allows(free, at_once, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: free)
    gauge, needs = Gauge(), [10, 30, *[10] * 20]
    with threads(4):
        parallel_map(gauge.work, needs, memory.how_many_fit(needs))
    assert gauge.most == at_once
