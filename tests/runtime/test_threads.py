import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from glyphfold.runtime.threads import as_tasks, in_threads, shares


def test_results_keep_their_order_through_nested_calls():
    found = in_threads(lambda row: in_threads(lambda column: row * column, range(5)), range(200))
    assert found == [[row * column for column in range(5)] for row in range(200)]
    assert list(as_tasks(pow, 2, range(300))) == [2**power for power in range(300)]


def test_the_earliest_failure_is_raised_and_stops_the_rest():
    started = []

    def fail(item):
        started.append(item)
        time.sleep(0.05 * (item == 0))
        raise ValueError(item)

    with pytest.raises(ValueError, match=r"^0$"):
        in_threads(fail, range(1000))
    assert len(started) < 1000


def _sum_of_sizes():
    assert sum(in_threads(abs, range(-5, 0))) == 15


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_use_threads_too():
    _sum_of_sizes()
    child = multiprocessing.get_context("fork").Process(target=_sum_of_sizes)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_caller_that_holds_a_lock_does_not_wait_behind_items_that_need_it():
    lock, started = threading.Lock(), threading.Event()

    def needs_the_lock(item):
        started.set()
        assert lock.acquire(timeout=20)
        lock.release()

    with ThreadPoolExecutor(1) as other:
        with lock:
            waiting = other.submit(in_threads, needs_the_lock, range(999))
            started.wait()
            assert in_threads(abs, [-1, -2]) == [1, 2]
        waiting.result()


@pytest.mark.parametrize(
    ("total", "sizes"), [(0, []), (15, [15]), (25, [13, 12]), (90, [23, 23, 23, 21]), (450, [90] * 5)]
)
def test_shares_are_even_and_neither_too_small_nor_too_large(total, sizes):
    assert [part.stop - part.start for part in shares(total, 10, 100)] == sizes
