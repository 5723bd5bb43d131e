import os
import sys
from contextlib import closing
from itertools import count, islice

import pytest

from esdocimg.errors import EsdocimgError, InternalError, StoreError, UnreadableError
from esdocimg.workers import ordered_map
from esdocimg.workers.ordered import AHEAD
from esdocimg.workers.pool import Pool
from tests.workers.mishaps import perform, recite


def answers(*tasks, workers=1):
    """For each task its values, and then its error if it had one."""
    found = []
    for _, values in ordered_map(os.getpid, perform, tasks, workers):
        found.append([])
        try:
            for value in values:
                found[-1].append(value)
        except EsdocimgError as error:
            found[-1].append(error)
    return found


def test_values_come_in_order_from_several_workers():
    found = answers(*range(100), workers=2)
    assert [[value[1:] for value in values] for values in found] == [[(n, k) for k in range(n % 3)] for n in range(100)]
    assert len({value[0] for values in found for value in values} - {os.getpid()}) == 2


def test_items_are_taken_lazily_and_values_may_be_left_unread():
    numbers = count()
    with closing(ordered_map(os.getpid, perform, numbers, 1)) as mapped:
        assert [item for item, _ in islice(mapped, 3)] == [0, 1, 2]
        assert [value[1:] for value in next(islice(mapped, 1, None))[1]] == [(4, 0)]
    assert next(numbers) <= 5 + AHEAD


def test_cancelling_one_task_repeats_no_value_of_the_task_before_or_after_it():
    with closing(Pool(1)) as pool:
        for owner in ("a", "b", "c"):
            pool.submit(owner, recite, 1, 2, 3)
        news = [next(filter(None, (pool.receive() for _ in count())))]
        pool.cancel("b")
        assert not pool.holds("b")
        while pool.load:
            news.append(pool.receive())
    assert [*filter(None, news)] == [(owner, value) for owner in "ac" for value in (1, 2, 3)]


def test_a_failure_costs_that_item_only():
    (begun, crashed), (refused,), fine = answers("crash", "refuse", "chatter")
    assert (begun, type(crashed), type(refused), fine) == ("begun", UnreadableError, StoreError, ["fine"])
    assert "crashed" in str(crashed)


def test_no_thread_of_a_worker_waits_on_standard_input():
    """On Windows that would hang the import of NumPy. Elsewhere, a decoder that read it would take requests."""
    assert answers("listen") == [[True]]


def test_a_bug_is_not_blamed_on_the_file_and_its_traceback_is_logged(caplog):
    (stumbled,), (unpicklable,) = answers("stumble", "unpicklable")
    assert type(stumbled) is type(unpicklable) is InternalError
    assert "a bug in esdocimg" in str(stumbled)
    assert "ZeroDivisionError" in str(stumbled)
    assert "yield 1 / 0" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_a_worker_cannot_take_all_memory():
    assert "not enough memory" in str(answers("gorge")[0][0])
