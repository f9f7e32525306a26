"""Descriptors of a whole tree that do not depend on the image resolution."""

import cv2
import numpy as np

from vessellib.morphometry.centre_lines import SegmentDimensions

# All constants in this module were set by hand.
CALIBRE_LENGTH_IN_SPANS = 2  # the total length of vessel that the calibre averages
SECTIONS_PER_SPAN = 20
BOXES_PER_EXTENT = (4, 8, 16, 32, 64)
MIN_BOX_SIZE_PX = 3
GRID_COUNT = 6
GRID_SHIFT = (0.382, 0.236)  # between successive grids, in boxes
BOX_KEY_STRIDE = 2**15  # exceeds the number of box columns, so that keys are unique


def compute_main_calibre(dimensions: SegmentDimensions, points: np.ndarray) -> float:
    """Return the mean width of the widest sections of vessel.

    CRAE and CRVE use the six widest vessels (Knudtson et al. 2003), so that the
    number of detected thin vessels does not matter. This uses a fixed total length,
    twice the span of the skeleton `points`, and therefore needs no optic disc. The
    span is the diameter of their enclosing circle, which no rotation changes.
    """
    _, radius = cv2.minEnclosingCircle(cv2.convexHull(np.float32(points)))
    span = 2 * radius + 1
    widths, lengths = _split_into_sections(dimensions, span)
    widest_first = np.argsort(-widths)
    cumulative_lengths = lengths[widest_first].cumsum()
    cumulative_lengths = np.minimum(cumulative_lengths, CALIBRE_LENGTH_IN_SPANS * span)
    weights = np.diff(cumulative_lengths, prepend=0)
    if not weights.any():
        return np.nan
    return float(np.average(widths[widest_first], weights=weights))


def _split_into_sections(
    dimensions: SegmentDimensions, span: float
) -> tuple[np.ndarray, np.ndarray]:
    """Split every segment evenly, and return each section's mean width and length."""
    segment_indices = dimensions.sample_segment_indices
    sample_counts = np.bincount(segment_indices)
    section_counts = 1 + (SECTIONS_PER_SPAN * dimensions.lengths / span).astype(int)
    section_counts = np.minimum(sample_counts, section_counts)
    first_samples = sample_counts.cumsum() - sample_counts
    first_sections = section_counts.cumsum() - section_counts

    # As in `np.array_split`, the first `remainder` sections have one more sample.
    position = np.arange(len(segment_indices)) - first_samples[segment_indices]
    size, remainder = np.divmod(
        sample_counts[segment_indices], section_counts[segment_indices]
    )
    sections = np.maximum(position // (size + 1), (position - remainder) // size)
    sections += first_sections[segment_indices]

    widths = np.bincount(sections, dimensions.sample_widths) / np.bincount(sections)
    lengths = np.repeat(dimensions.lengths / section_counts, section_counts)
    return widths, lengths


def compute_box_dimension(points: np.ndarray) -> float:
    """Return the box-counting dimension of (N, 2) `points`, or NaN if too compact.

    Box sizes are fractions of the tree's extent. Each count is the mean over rotated
    and shifted grids, minus the one box that even a single point occupies.
    """
    if len(points) == 0:
        return np.nan
    rows, columns = points.T
    extent = np.sqrt(12 * (rows.var() + columns.var()))  # of a line, its length
    resolutions = [n for n in BOXES_PER_EXTENT if MIN_BOX_SIZE_PX * n <= extent]
    if len(resolutions) < 2:
        return np.nan

    rows = (rows - rows.mean()) / extent
    columns = (columns - columns.mean()) / extent
    grid_indices = np.arange(GRID_COUNT)[:, None]
    angles = np.pi / 2 * grid_indices / GRID_COUNT
    # A matrix product would start BLAS threads, which slow down torch.
    rotated_rows = rows * np.cos(angles) - columns * np.sin(angles)
    rotated_columns = rows * np.sin(angles) + columns * np.cos(angles)

    box_counts = []
    for resolution in resolutions:
        box_rows = resolution * rotated_rows + grid_indices * GRID_SHIFT[0]
        box_columns = resolution * rotated_columns + grid_indices * GRID_SHIFT[1]
        box_keys = np.floor(box_rows) * BOX_KEY_STRIDE + np.floor(box_columns)
        box_keys = np.sort(box_keys.astype(np.int32))
        is_new_box = box_keys[:, 1:] != box_keys[:, :-1]
        box_counts.append(max(1, np.count_nonzero(is_new_box) / GRID_COUNT))
    slope, _ = np.polyfit(np.log(resolutions), np.log(box_counts), 1)
    return float(slope)
