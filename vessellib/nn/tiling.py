"""Prediction in overlapping tiles, so that memory does not grow with the image."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

Forward = Callable[[np.ndarray], np.ndarray]  # (C, H, W) image to (H, W) probability
Window = tuple[slice, slice]

# Set by hand. The overlap covers the receptive field of a U-Net with five levels.
TILE_PX = 1024
OVERLAP_PX = 128
PADDING_PX = 16
MIN_STRIDE = 16  # of the coarsest level; tiles start at its multiples
MIRROR_AXES = ((-2,), (-1,), (-2, -1))


def predict_in_tiles(
    forward: Forward, channels: np.ndarray, window: Window
) -> np.ndarray:
    """Apply `forward` to overlapping tiles of an image.

    Parameters
    ----------
    forward : callable
    channels : (C, H, W) ndarray
    window : (slice, slice)
        The rows and columns to predict.

    Returns
    -------
    (H, W) ndarray of float32
        0 outside the tiles.
    """
    probability = np.zeros(channels.shape[1:], np.float32)
    tiles = product(_split_axis(window[0]), _split_axis(window[1]))
    for (rows, input_rows), (columns, input_columns) in tiles:
        tile = forward(channels[:, input_rows, input_columns])
        top = rows.start - input_rows.start
        left = columns.start - input_columns.start
        height, width = probability[rows, columns].shape
        probability[rows, columns] = tile[top : top + height, left : left + width]
    return probability


def predict_padded(
    forward: Forward, channels: np.ndarray, level_count: int, mirrored: bool
) -> np.ndarray:
    """Apply `forward` to a (C, H, W) image, padded to fit a U-Net's `level_count`.

    With `mirrored`, the result is the mean over the image and its three mirror images.
    """
    stride = max(MIN_STRIDE, 2 ** (level_count - 1))
    padding = [(0, 0)]
    for size in channels.shape[1:]:
        shortfall = -(size + 2 * PADDING_PX) % stride
        padding.append((PADDING_PX, PADDING_PX + shortfall))
    padded = np.pad(channels, padding)
    predictions = [forward(padded)]
    if mirrored:
        for axes in MIRROR_AXES:
            predictions.append(np.flip(forward(np.flip(padded, axes).copy()), axes))
    return np.mean(predictions, axis=0)[PADDING_PX:, PADDING_PX:]


def _split_axis(span: slice) -> Iterator[tuple[slice, slice]]:
    """Yield each tile's output range and input range along one axis."""
    first = span.start - span.start % MIN_STRIDE  # pooling then groups the same pixels
    max_input_size = TILE_PX + 2 * OVERLAP_PX
    step = TILE_PX if span.stop - first > max_input_size else max_input_size
    for start in range(first, span.stop, step):
        stop = min(span.stop, start + step)
        input_start = max(first, start - OVERLAP_PX)
        input_stop = min(span.stop, stop + OVERLAP_PX)
        yield slice(start, stop), slice(input_start, input_stop)
