"""Detection of frames, bars and padding: uniform borders around an image."""

import cv2
import numpy as np

Window = tuple[slice, slice]  # rows, columns

MIN_SIDE_PX = 16  # of any image or view

# Set by hand.
SAMPLES_PER_LINE = 200
MAX_NESTED_FRAMES = 4
LEVEL_COUNT = 80  # colours match within 1 / LEVEL_COUNT of the value range
MIN_LINE_MATCH = 0.98  # fraction of a border line that has the border's colour
MAX_CONTENT_MATCH = 0.5  # fraction of the content that may have the border's colour
CORNER_TOLERANCE_FACTOR = 5  # a surround is noisier than a frame
MAX_SURROUND_WIDTH = 0.12  # of the content's longer side; a wider border is padding


def find_content_window(image: np.ndarray) -> Window:
    """Find the part of an image inside its frames, bars and padding.

    Borders are removed one colour at a time. The narrow dark surround of a fundus
    photograph is kept.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray

    Returns
    -------
    rows, columns : slice
    """
    image = np.atleast_3d(image)
    step = max(1, max(image.shape) // SAMPLES_PER_LINE)
    samples = image[::step, ::step].astype(np.float32)
    samples = cv2.medianBlur(samples, 3)  # keeps hot pixels out of the value range
    tolerance = float(np.ptp(samples)) / LEVEL_COUNT

    rows = slice(0, image.shape[0])
    columns = slice(0, image.shape[1])
    for _ in range(MAX_NESTED_FRAMES):
        widths = _measure_outer_frame(image[rows, columns], step, tolerance)
        if widths is None:
            break
        top, bottom, left, right = widths
        rows = slice(rows.start + top, rows.stop - bottom)
        columns = slice(columns.start + left, columns.stop - right)
    return rows, columns


def _measure_outer_frame(
    image: np.ndarray, step: int, tolerance: float
) -> list[int] | None:
    """Return the outermost frame's top, bottom, left and right width, or None."""
    height, width = image.shape[:2]
    rows = image[:, ::step]
    columns = image[::step].swapaxes(0, 1)
    sides = [rows, rows[::-1], columns, columns[::-1]]  # lines, from the outside in
    colours = dict.fromkeys(tuple(np.median(lines[0], axis=0)) for lines in sides)

    for colour in map(np.array, colours):
        widths = [_count_border_lines(lines, colour, tolerance) for lines in sides]
        top, bottom, left, right = widths
        content = image[top : height - bottom, left : width - right]
        if not any(widths) or min(content.shape[:2]) < MIN_SIDE_PX:
            continue
        if _is_narrow_surround(content, max(widths), colour, tolerance):
            continue
        matches = _match_colour(content[::step, ::step], colour, tolerance)
        if matches.mean() < MAX_CONTENT_MATCH:
            return widths
    return None


def _count_border_lines(lines: np.ndarray, colour: np.ndarray, tolerance: float) -> int:
    """Return how many leading `lines` have `colour`, or 0 if all of them do."""
    for index, line in enumerate(lines):
        if _match_colour(line, colour, tolerance).mean() < MIN_LINE_MATCH:
            return index
    return 0


def _is_narrow_surround(
    content: np.ndarray, border_width: int, colour: np.ndarray, tolerance: float
) -> bool:
    """Return whether a border is narrow and continues into the content's corners."""
    corners = content[[0, 0, -1, -1], [0, -1, 0, -1]]
    matches = _match_colour(corners, colour, CORNER_TOLERANCE_FACTOR * tolerance)
    is_narrow = border_width < MAX_SURROUND_WIDTH * max(content.shape[:2])
    return bool(matches.sum() > 1 and is_narrow)


def _match_colour(
    pixels: np.ndarray, colour: np.ndarray, tolerance: float
) -> np.ndarray:
    """Return which `pixels` are within `tolerance` of `colour` in every channel."""
    return (np.abs(pixels - colour) <= tolerance).all(axis=-1)
