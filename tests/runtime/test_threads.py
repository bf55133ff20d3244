import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from glyphfold.runtime.threads import as_tasks, in_threads, one_blas_thread, shares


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


def test_blas_is_held_to_one_thread_for_a_caller_on_any_thread_and_then_let_go():
    def threads(*_):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    def limited():
        with one_blas_thread():
            return in_threads(threads, range(4))

    np.ones((9, 9)) @ np.ones(9)
    before = threads()
    with ThreadPoolExecutor(1) as other:
        assert limited() == other.submit(limited).result() == [{1}] * 4
    assert threads() == before


@pytest.mark.parametrize(
    ("total", "sizes"), [(0, []), (15, [15]), (25, [13, 12]), (90, [23, 23, 23, 21]), (450, [90] * 5)]
)
def test_shares_are_even_and_neither_too_small_nor_too_large(total, sizes):
    assert [part.stop - part.start for part in shares(total, 10, 100)] == sizes
