import threading
import time

import cv2
import pytest

from vessellib.batch.parallel import (
    MAX_WORKERS,
    QUEUED_ITEMS_PER_WORKER,
    lock_if_large,
    map_in_parallel,
)


def test_results_are_ordered_and_look_ahead_is_bounded():
    started_indices = []

    def run_job(index):
        started_indices.append(index)
        if index % 3 == 0:
            time.sleep(0.01)
        return index

    results = []
    for result in map_in_parallel(run_job, range(30)):
        look_ahead = max(started_indices) - len(results)
        assert look_ahead <= QUEUED_ITEMS_PER_WORKER * MAX_WORKERS
        results.append(result)
    assert results == list(range(30))


def test_thread_count_is_divided_and_restored(monkeypatch):
    thread_counts = []
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 6)
    monkeypatch.setattr(cv2, "setNumThreads", thread_counts.append)
    with pytest.raises(ZeroDivisionError):
        list(map_in_parallel(lambda number: 1 / number, [1, 0, 2]))
    assert thread_counts == [3, 6]


@pytest.mark.parametrize(("side", "is_exclusive"), [(5000, True), (4000, False)])
def test_only_large_images_exclude_each_other(side, is_exclusive):
    has_entered = threading.Event()

    def enter_context():
        with lock_if_large((side, side, 3)):
            has_entered.set()

    thread = threading.Thread(target=enter_context)
    with lock_if_large((side, side)):
        thread.start()
        assert has_entered.wait(timeout=0.2 if is_exclusive else 10) != is_exclusive
    assert has_entered.wait(timeout=10)
    thread.join()
