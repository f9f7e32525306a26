"""The background thread, so that drawing never waits for training."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress

Task = Callable[[], None]


class Worker:
    """Runs one training or task at a time.

    A new training supersedes any earlier one. Tasks run in order, once no training is
    pending, and are never dropped. An exception in either is passed to `report_error`.
    """

    def __init__(self, report_error: Callable[[Exception], None]) -> None:
        self._report_error = report_error
        self._condition = threading.Condition()
        self._pending_training: Task | None = None
        self._tasks: deque[Task] = deque()
        self._is_running = False

    def submit_training(self, training: Task) -> None:
        """Run `training` next. It should end early once `is_superseded` is true."""
        with self._condition:
            self._pending_training = training
            self._start_thread()

    def submit_task(self, task: Task) -> None:
        """Run `task` after the training, and after all earlier tasks."""
        with self._condition:
            self._tasks.append(task)
            self._start_thread()

    def is_superseded(self) -> bool:
        """Return whether a newer training is pending."""
        return self._pending_training is not None

    def wait_until_idle(self) -> None:
        """Block until the training and all tasks have finished."""
        with self._condition:
            self._condition.wait_for(lambda: not self._is_running)

    def shut_down(self) -> None:
        """Finish all tasks. A training that no task waits for is cancelled."""
        with self._condition:
            if self._is_running and not self._tasks:
                self._pending_training = lambda: None
        self.wait_until_idle()

    def _start_thread(self) -> None:
        if not self._is_running:
            self._is_running = True
            threading.Thread(target=self._run_until_idle, daemon=True).start()

    def _run_until_idle(self) -> None:
        for task in iter(self._pop_next_task, None):
            try:
                with suppress(CancelledError):
                    task()
            except Exception as error:  # the thread has no caller to raise it to
                self._report_error(error)

    def _pop_next_task(self) -> Task | None:
        """Return what to run next. With nothing left, mark the worker as idle."""
        with self._condition:
            task = self._pending_training
            self._pending_training = None
            if task is None and self._tasks:
                task = self._tasks.popleft()
            self._is_running = task is not None
            self._condition.notify_all()
            return task
