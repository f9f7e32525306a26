"""Lazy sequences, for sets of images that do not fit in memory."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Arrays = Sequence[np.ndarray]  # one array per image

# A memory limit: in a larger set, each image is read and preprocessed on demand.
MAX_CACHED_IMAGES = 96


class LazySequence[Item](Sequence[Item]):
    """Like `map`, with a length and an index. Each access computes the item again."""

    def __init__(self, function: Callable[..., Item], *sources: Sequence[Any]) -> None:
        self.function = function
        self.sources = sources

    def __len__(self) -> int:
        return len(self.sources[0])

    def __getitem__(self, index: Any) -> Any:
        arguments = [source[index] for source in self.sources]
        if isinstance(index, slice):
            return LazySequence(self.function, *arguments)
        return self.function(*arguments)


def map_lazily[Item](
    function: Callable[..., Item], *sources: Sequence[Any]
) -> Sequence[Item]:
    """Map `function` over `sources`: eagerly up to `MAX_CACHED_IMAGES`, else lazily."""
    if len(sources[0]) > MAX_CACHED_IMAGES:
        return LazySequence(function, *sources)
    return [function(*arguments) for arguments in zip(*sources, strict=True)]


def select_items[Item](items: Sequence[Item], indices: Sequence[int]) -> Sequence[Item]:
    """Return a lazy view of the `items` at `indices`."""
    return LazySequence(items.__getitem__, indices)


def sample_evenly[Item](items: Sequence[Item], count: int = 5) -> Sequence[Item]:
    """Return `count` evenly spaced `items`, or all of them if there are fewer."""
    if len(items) <= count:
        return items
    indices = [position * len(items) // count for position in range(count)]
    return select_items(items, indices)
