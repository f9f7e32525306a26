"""A thread pool over images, so that decoding, inference and encoding overlap."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

import cv2
from tqdm import tqdm

# Set by hand: memory grows with the workers, and beyond 4 the GIL limits the speed.
MAX_WORKERS = 4
# Set by hand, so that workers stay busy behind a slow item, or while files are written.
QUEUED_ITEMS_PER_WORKER = 3
LARGE_IMAGE_PIXELS = 20_000_000  # set by hand; see `lock_if_large`

_large_image_lock = threading.Lock()


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result]:
    """Yield `function(item)` in order, computing only a few results ahead.

    One image per core has a higher throughput than all cores on one image.
    """
    core_count = os.process_cpu_count() or 1
    worker_count = max(1, min(MAX_WORKERS, core_count, len(items)))
    buffer_size = QUEUED_ITEMS_PER_WORKER * worker_count
    with _divide_threads(worker_count), ThreadPoolExecutor(worker_count) as executor:
        yield from executor.map(function, items, buffersize=buffer_size)


def map_with_progress[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Return the results of `map_in_parallel`, and show its progress over images."""
    with closing(map_in_parallel(function, items)) as results:
        return list(tqdm(results, total=len(items), unit="image", leave=False))


def lock_if_large(shape: tuple[int, ...]) -> AbstractContextManager:
    """Return a context that admits one large image at a time, to bound the memory."""
    is_large = shape[0] * shape[1] > LARGE_IMAGE_PIXELS
    return _large_image_lock if is_large else nullcontext()


@contextmanager
def _divide_threads(worker_count: int) -> Iterator[None]:
    """Divide the threads of OpenCV, and of torch if it is loaded, among the workers."""
    thread_counts = {cv2.setNumThreads: cv2.getNumThreads()}
    torch = sys.modules.get("torch")
    if torch:
        thread_counts[torch.set_num_threads] = torch.get_num_threads()
    for set_thread_count, thread_count in thread_counts.items():
        set_thread_count(max(1, thread_count // worker_count))
    try:
        yield
    finally:
        for set_thread_count, thread_count in thread_counts.items():
            set_thread_count(thread_count)
