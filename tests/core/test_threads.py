import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import scipy.linalg  # noqa: F401  (it has a BLAS of its own)
from support import made_up
from threadpoolctl import ThreadpoolController

import recbench
from recbench.core import memory
from recbench.core.threads import budget, checkpoint, parallel_map, single_thread, threads

BLAS = ThreadpoolController().select(user_api="blas")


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


def blas_threads():
    return {library.num_threads for library in BLAS.lib_controllers}


@pytest.fixture
def notebook():
    """BLAS on three threads, as if Python had started so: no thread is in a `limit` block."""
    if not BLAS.lib_controllers:
        pytest.skip("needs a BLAS whose threads can be set")
    with ThreadPoolExecutor(1) as thread:
        original = thread.submit(BLAS.limit, limits=3).result()
    yield
    with BLAS.select(user_api=[]).limit():
        original.restore_original_limits()


@pytest.fixture
def relay():
    """A model of whose two fits the one that starts first also ends first."""
    both, turns, seen = threading.Barrier(2, timeout=30), [0.2, 0], []

    class Relay(recbench.Baseline):
        name = "relay"

        def learn(self, train, rng):
            delay = turns.pop()
            both.wait()
            time.sleep(delay)
            seen.append(blas_threads())
            super().learn(train, rng)

    return SimpleNamespace(model=Relay, seen=seen)


def test_blas_has_one_thread_in_a_run_and_its_own_number_after(notebook, relay):
    split = {"kind": "kfold", "folds": 2}
    recbench.run({"dataset": made_up(), "split": split, "models": {"R": "relay"}}, jobs=2)
    assert (relay.seen, blas_threads()) == ([{1}, {1}], {3})


def test_blas_is_restored_by_whichever_of_the_users_threads_ends_last(notebook, relay):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda data: relay.model().fit(data), [made_up(), made_up()]))
        assert (relay.seen, blas_threads()) == ([{1}, {1}], {3})
        with BLAS.limit(limits=2):
            assert blas_threads() == {2}


def test_a_blas_that_counts_per_thread_is_limited_in_every_helper(monkeypatch):
    class Local(threading.local):
        filepath, num_threads = "mkl", 8

        def set_num_threads(self, count):
            self.num_threads = count

    def work(_):
        both.wait()
        return library.num_threads

    library, both = Local(), threading.Barrier(2, timeout=30)
    blas = SimpleNamespace(lib_controllers=[library], select=BLAS.select)
    monkeypatch.setattr("recbench.core.threads._blas", lambda _: blas)
    with threads(2):
        assert parallel_map(work, range(2)) == [1, 1]
    assert library.num_threads == 8
