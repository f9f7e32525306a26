"""Decoding the pixels of a mask file, in any coding, into a boolean array.

The thresholds were set by hand.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.image.validation import MAX_VESSEL_CLASSES
from vessellib.labels import BACKGROUND, VESSEL

MAX_WHITE_VESSEL_FRACTION = 0.75  # above it, white is the background
MAX_LABEL_LEVELS = 8  # a file with more values has soft edges, or is a photograph
MIN_CLASS_FRACTION = 0.01  # of the foreground; a rarer value is stray pixels
MIN_SPECKLE_TRANSITIONS = 0.7  # of the number that independent pixels would have
SUBSAMPLED_ROWS = 500

# Distances from the background, as fractions of the vessels' distance.
NOISE_LEVEL = 0.03
SOFT_EDGE_LEVELS = (0.15, 0.75)

MAX_SOFT_EDGE_FRACTION = 0.2  # of the image, and of the vessels if away from them
MIN_FLAT_FRACTION = 0.4  # of the image: pure background or pure vessel
SOFT_EDGE_WINDOW_PX = 9

# A solid region fills most of its convex hull, and is not elongated like a vessel.
MIN_SOLIDITY = 0.7
MAX_SOLID_ASPECT_RATIO = 2.5
MIN_FOV_WIDTH_FRACTION = 0.25
MAX_FOV_EDGES_PER_ROW = 6  # two eyes have 4, and a dense mesh of vessels has many more
MIN_DISC_WIDTH_FRACTION = 0.05


def decode_mask(pixels: np.ndarray, name: str) -> np.ndarray:
    """Return the vessels of an array, as `read_mask` does for a file.

    Parameters
    ----------
    pixels : (H, W) or (H, W, 3) ndarray
    name : str
        The name of the array in error messages.

    Returns
    -------
    (H, W) ndarray of bool
    """
    mask = find_foreground(np.asarray(pixels), name)
    if _is_field_of_view(mask) or _is_field_of_view(~mask):
        raise InputError(
            f"{name}: looks like a field of view or a photograph, not a vessel mask"
        )
    if not mask.any() and np.all(pixels):
        raise InputError(f"{name}: has one non-zero value; an empty mask would be 0")
    return mask


def find_foreground(pixels: np.ndarray, name: str) -> np.ndarray:
    """Return where `pixels` differ from their background, and reject a photograph."""
    pixels = np.atleast_3d(pixels.view(np.uint8) if pixels.dtype == bool else pixels)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{name}: has NaN or infinite values; set them to 0")
    background = _estimate_background(pixels)
    difference = np.maximum(pixels, background) - np.minimum(pixels, background)
    distance = np.maximum.reduce(list(np.moveaxis(difference, 2, 0)))
    foreground_distances = distance[distance > 0]
    if (foreground_distances == distance.max()).all():
        return distance > 0
    levels, counts = np.unique(foreground_distances, return_counts=True)
    if len(levels) >= MAX_LABEL_LEVELS:
        return _threshold_soft_mask(distance, name)

    class_levels = _find_class_levels(distance, levels, counts / counts.sum())
    if pixels.shape[2] == 1 or (pixels == pixels[..., :1]).all():
        _reject_scribble(class_levels, name)
    _check_vessel_classes(distance, class_levels, name)
    return distance >= min(class_levels) / 2


def format_values(values: np.ndarray | Sequence[object]) -> str:
    """Return a comma-separated list of the first values, and the count of the rest."""
    text = ", ".join(str(value) for value in values[:MAX_LABEL_LEVELS])
    remaining_count = len(values) - MAX_LABEL_LEVELS
    return f"{text} and {remaining_count} more" if remaining_count > 0 else text


def _estimate_background(pixels: np.ndarray) -> np.ndarray:
    """Return the background's colour: the darker one, unless it is rare or coloured."""
    colours = pixels[:: 1 + len(pixels) // SUBSAMPLED_ROWS].reshape(-1, pixels.shape[2])
    brightness = colours @ np.ones(pixels.shape[2], np.float32)
    level = np.quantile(brightness, 1 - MAX_WHITE_VESSEL_FRACTION, method="lower")
    # The median of similar values is robust to a JPEG's ringing.
    is_similar = np.abs(brightness - level) <= SOFT_EDGE_LEVELS[0] * np.ptp(brightness)
    level = np.quantile(brightness[is_similar], 0.5, method="lower")
    base_colour = colours[np.argmax(brightness == level)]
    bright_colour = colours[np.argmax(brightness)]
    is_colour_on_white = (
        np.ptp(base_colour) > SOFT_EDGE_LEVELS[0] * bright_colour.max()
        and np.ptp(bright_colour) == 0
        and np.mean(brightness == brightness.max()) > 1 - MAX_WHITE_VESSEL_FRACTION
    )
    return bright_colour if is_colour_on_white else base_colour


def _find_class_levels(
    distance: np.ndarray, levels: np.ndarray, fractions: np.ndarray
) -> list[float]:
    """Return the `levels` that are classes, and not stray pixels or soft edges."""
    is_common = fractions >= MIN_CLASS_FRACTION
    contrast = levels[is_common].max()
    class_levels = []
    for level in levels[is_common]:
        region = distance == level
        is_faint = level < NOISE_LEVEL * contrast
        is_noise = is_faint and _is_speckled(region)
        is_beside_stronger = _dilate(distance > level, 3)
        is_soft_edge = is_beside_stronger[region].mean() > 0.5
        if level == contrast or not (is_noise or is_soft_edge):
            class_levels.append(level.item())
    return class_levels


def _is_speckled(region: np.ndarray) -> bool:
    """Return whether adjacent pixels of `region` are independent, as in noise."""
    independent_fraction = 2 * region.mean() * (1 - region.mean())
    transition_fraction = np.mean(region[:, 1:] != region[:, :-1])
    return bool(transition_fraction > MIN_SPECKLE_TRANSITIONS * independent_fraction)


def _reject_scribble(class_levels: list[float], name: str) -> None:
    if class_levels == [BACKGROUND, VESSEL]:
        raise InputError(
            f"{name}: has the values 0, 128 and 255 of a scribble, not of a mask; if "
            "128 and 255 are both vessel, save them as one value"
        )


def _check_vessel_classes(
    distance: np.ndarray, class_levels: list[float], name: str
) -> None:
    """Reject several classes that cannot all be vessels, such as an optic disc."""
    if len(class_levels) == 1:
        return
    has_solid_class = any(
        _is_solid(_subsample(distance) == level, MIN_DISC_WIDTH_FRACTION)
        for level in class_levels
    )
    if has_solid_class or len(class_levels) > MAX_VESSEL_CLASSES:
        raise InputError(
            f"{name}: has {len(class_levels)} classes ({format_values(class_levels)}), "
            f"but a mask has at most {MAX_VESSEL_CLASSES}, none of them a solid region "
            "such as the optic disc; save the vessels alone, as one value"
        )


def _threshold_soft_mask(distance: np.ndarray, name: str) -> np.ndarray:
    """Threshold an antialiased or JPEG-compressed mask at half of its contrast."""
    contrast = float(np.quantile(distance[distance > 0], 1 - MIN_CLASS_FRACTION))
    low, high = np.multiply(SOFT_EDGE_LEVELS, contrast).tolist()
    is_intermediate = (distance > low) & (distance < high)
    is_flat = (distance < NOISE_LEVEL * contrast) | (distance >= high)
    if (
        is_intermediate.mean() > MAX_SOFT_EDGE_FRACTION
        or is_flat.mean() < MIN_FLAT_FRACTION
    ):
        raise InputError(f"{name}: looks like a photograph, not a mask")
    mask = distance > contrast / 2
    is_detached = is_intermediate & ~_dilate(distance >= high, SOFT_EDGE_WINDOW_PX)
    if is_detached.sum() > MAX_SOFT_EDGE_FRACTION * mask.sum():
        raise InputError(
            f"{name}: has {len(np.unique(distance))} levels, also away from the "
            "vessels' edges; threshold it, and save it as a PNG with two values"
        )
    return mask


def _is_field_of_view(region: np.ndarray) -> bool:
    """Return whether `region` is one large solid shape that avoids the corners."""
    region = _subsample(region)
    corner_count = region[[0, 0, -1, -1], [0, -1, 0, -1]].sum()
    edge_counts = np.count_nonzero(np.diff(region, axis=1), axis=1)
    return bool(
        corner_count <= 1
        and np.median(edge_counts) <= MAX_FOV_EDGES_PER_ROW
        and _is_solid(region, MIN_FOV_WIDTH_FRACTION)
    )


def _is_solid(region: np.ndarray, min_width_fraction: float) -> bool:
    """Return whether `region` is compact, and wider than a fraction of the image."""
    if not region.any():
        return False
    hull = cv2.convexHull(cv2.findNonZero(region.astype(np.uint8)))
    width, length = sorted(cv2.minAreaRect(hull)[1])
    return bool(
        width > min_width_fraction * min(region.shape)
        and width > length / MAX_SOLID_ASPECT_RATIO
        and region.sum() > MIN_SOLIDITY * cv2.contourArea(hull)
    )


def _subsample(array: np.ndarray) -> np.ndarray:
    stride = 1 + len(array) // SUBSAMPLED_ROWS
    return array[::stride, ::stride]


def _dilate(region: np.ndarray, window_size: int) -> np.ndarray:
    window = np.ones((window_size, window_size), np.uint8)
    return cv2.dilate(region.astype(np.uint8), window) > 0
