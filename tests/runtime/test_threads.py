import itertools
import threading

import pytest

from wordclock.runtime.threads import map_ahead


def test_results_keep_their_order_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(n):
        second_done.set() if n else second_done.wait()
        return -n

    assert list(map_ahead(work, range(9), 2)) == [-n for n in range(9)]


@pytest.mark.parametrize("workers", [1, 3])
def test_items_are_drawn_only_a_little_ahead_and_errors_reach_the_caller(workers):
    items = itertools.count()
    with pytest.raises(ZeroDivisionError):
        list(map_ahead(lambda n: 1 / (n - 20), items, workers))
    assert next(items) <= 21 + 2 * workers
