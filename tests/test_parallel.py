import multiprocessing
import threading
import time

import pytest
from threadpoolctl import threadpool_info

from glyphfold.parallel import as_tasks, in_threads, one_blas_thread, shares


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

    with pytest.raises(ValueError, match="^0$"):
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


def test_blas_gets_its_threads_back_when_limits_overlap():
    before, entered, leave = threadpool_info(), threading.Event(), threading.Event()

    def hold():
        with one_blas_thread():
            entered.set()
            leave.wait()

    with one_blas_thread():
        (other := threading.Thread(target=hold)).start()
        entered.wait()
    leave.set()
    other.join()
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("total", "sizes"), [(0, []), (15, [15]), (25, [13, 12]), (90, [23, 23, 23, 21]), (450, [90] * 5)]
)
def test_shares_are_even_and_neither_too_small_nor_too_large(total, sizes):
    assert [part.stop - part.start for part in shares(total, 10, 100)] == sizes
