"""Removal of hot pixels: sensor defects that are far brighter than their neighbours."""

import cv2
import numpy as np

from vessellib.image.filters import find_pixels

# Set by hand, so that speckle, shot noise and the glints of fundus photographs stay.
MIN_EXCESS_OF_RANGE = 0.35  # above the 3 x 3 median, as a fraction of the value range
MIN_EXCESS_OF_NOISE = 5  # the same, as a multiple of the noise level
NOISE_PERCENTILE = 90  # of the absolute difference from the 3 x 3 median
RANGE_PERCENTILES = (0.1, 99.9)  # of the 3 x 3 median
MAX_NEIGHBOUR_FRACTION = 0.4  # of the excess that an intact neighbour may have
MAX_CLUSTER_PIXELS = 8
STATISTICS_GRID_PX = 128  # the noise level and the range come from a grid this wide

# Set by hand. A larger defect is removed only if it lies far beyond the value range.
BULK_PERCENTILES = (1, 99)  # a value range that a defective column does not extend
MIN_DEFECT_EXCESS = 3  # above that range, as a multiple of its width
MAX_HALO_EXCESS = 0.5  # the same, for the pixels around a defect
MIN_DEFECT_FLATNESS = 0.5  # a blob's lowest value over its highest; a bead's is lower
MAX_DEFECT_PIXELS = 36  # unless the defect is part of one row or one column


def remove_hot_pixels(image: np.ndarray) -> np.ndarray:
    """Replace hot pixels by the median of their 3 x 3 neighbourhood.

    Optics blur every real structure, so it brightens the pixels around it. A hot
    pixel, or a small cluster of them, does not. Neither does a hot column or the
    track of a cosmic ray, which is replaced by the mean of the pixels around it.

    Parameters
    ----------
    image : (H, W) or (H, W, C) ndarray
        Each channel is treated on its own. The array is not modified.

    Returns
    -------
    ndarray
        Of the same shape, and equal to `image` at every other pixel. The type is
        float32 unless `image` is uint8 or uint16.
    """
    if image.ndim == 3:
        channels = np.moveaxis(image, 2, 0)
        return np.dstack([remove_hot_pixels(channel) for channel in channels])

    is_supported = image.dtype in (np.uint8, np.uint16)
    image = np.array(image, image.dtype if is_supported else np.float32, order="C")
    _fill_large_defects(image)
    median = cv2.medianBlur(image, 3)
    is_outlier = _find_outliers(image, median)
    if is_outlier.any():
        rows, columns = _select_isolated_pixels(image, median, is_outlier)
        image[rows, columns] = median[rows, columns]
    return image


def _fill_large_defects(image: np.ndarray) -> None:
    """Replace extreme blobs, rows and columns that have a sharp edge, in place."""
    step = max(1, min(image.shape) // STATISTICS_GRID_PX)
    low, high = np.percentile(image[::step, ::step], BULK_PERCENTILES).tolist()
    limit = high + MIN_DEFECT_EXCESS * (high - low)
    if high == low or image.max() <= limit:
        return
    is_extreme = (image > limit).view(np.uint8)
    _, cluster_map, boxes, _ = cv2.connectedComponentsWithStats(is_extreme)
    max_halo = high + MAX_HALO_EXCESS * (high - low)
    labels = np.flatnonzero(boxes[:, cv2.CC_STAT_AREA] > 1)
    for label in labels[labels > 0]:
        left, top, width, height, area = boxes[label]
        is_line = min(width, height) == 1
        if area > MAX_DEFECT_PIXELS and not is_line:
            continue
        rows = slice(max(0, top - 1), top + height + 1)
        columns = slice(max(0, left - 1), left + width + 1)
        window = image[rows, columns]
        is_cluster = cluster_map[rows, columns] == label
        values = window[is_cluster]
        halo = window[~is_cluster]
        is_flat = is_line or values.min() > MIN_DEFECT_FLATNESS * values.max()
        if is_flat and halo.max() <= max_halo:
            window[is_cluster] = halo.mean()


def _find_outliers(image: np.ndarray, median: np.ndarray) -> np.ndarray:
    """Return the pixels at the top of the value range that far exceed `median`."""
    step = max(1, min(image.shape) // STATISTICS_GRID_PX)
    values = image[::step, ::step].astype(np.float32)
    medians = median[::step, ::step].astype(np.float32)
    noise = float(np.percentile(np.abs(values - medians), NOISE_PERCENTILE))
    low, high = np.percentile(medians, RANGE_PERCENTILES).tolist()
    min_excess = max(MIN_EXCESS_OF_RANGE * (high - low), MIN_EXCESS_OF_NOISE * noise)
    is_outlier = cv2.subtract(image, median) > min_excess
    return is_outlier & (image >= high)


def _select_isolated_pixels(
    image: np.ndarray, median: np.ndarray, is_outlier: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of the small outlier clusters that have no halo."""
    rows, columns = find_pixels(is_outlier).T
    cluster_map = cv2.connectedComponents(is_outlier.view(np.uint8))[1]
    clusters = cluster_map[rows, columns]
    is_small = np.bincount(clusters)[clusters] <= MAX_CLUSTER_PIXELS

    baseline = median[rows, columns].astype(np.float32)
    excess = image[rows, columns] - baseline
    padded = np.pad(image, 1, mode="edge")
    padded_outliers = np.pad(is_outlier, 1, mode="edge")
    halo = np.zeros_like(excess)
    for row_offset, column_offset in np.ndindex(3, 3):
        neighbours = (rows + row_offset, columns + column_offset)
        neighbour_excess = padded[neighbours] - baseline
        neighbour_excess[padded_outliers[neighbours]] = 0
        halo = np.maximum(halo, neighbour_excess)

    is_hot = is_small & (halo < MAX_NEIGHBOUR_FRACTION * excess)
    return rows[is_hot], columns[is_hot]
