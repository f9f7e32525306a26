"""Simulated background strokes: random curves, and strokes along distractors."""

import cv2
import numpy as np

from vessellib.image.filters import distance_transform, gaussian_blur
from vessellib.image.skeletons import label_branches
from vessellib.labels import BACKGROUND

# Set by hand.
MIN_VESSEL_DISTANCE_PX = 4  # from a background stroke; more in a large image
LARGE_IMAGE_PX = 1024
MAX_DISTRACTOR_COST = 0.25
MAX_DISTRACTOR_COUNT = 20
MAX_ATTEMPTS = 400
STROKES_PER_SIDE = 5  # a random stroke is at most 1/5 of the image's side long
MIN_FULL_LENGTH_PX = 8
MAX_SHORTENING = 3  # a stroke under 1/3 of the full length is discarded


def draw_background_strokes(
    allowed: np.ndarray, length: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw random arcs, each of which ends where it would leave `allowed`.

    Parameters
    ----------
    allowed : (H, W) ndarray of bool
    length : int
        The largest total length in pixels.
    rng : numpy.random.Generator

    Returns
    -------
    (H, W) ndarray of bool
    """
    strokes = np.zeros(allowed.shape, np.uint8)
    starts = np.flatnonzero(allowed)
    if len(starts) == 0:
        return strokes > 0
    side = np.sqrt(allowed.size)
    full_length = max(MIN_FULL_LENGTH_PX, round(side / STROKES_PER_SIDE))
    min_length = full_length / MAX_SHORTENING
    padding = full_length + 1
    padded = np.pad(allowed, padding)

    for _ in range(MAX_ATTEMPTS):
        step_count = min(full_length, length - cv2.countNonZero(strokes))
        if step_count < min_length:
            break
        direction = rng.uniform(0, 2 * np.pi)
        curvature = rng.normal(0, 1 / full_length)
        angles = direction + curvature * np.arange(step_count)
        steps = np.column_stack([np.sin(angles), np.cos(angles)])
        start = np.unravel_index(rng.choice(starts), allowed.shape)
        curve = np.rint(start + steps.cumsum(axis=0)).astype(int)
        is_allowed = padded[*(curve + padding).T]
        curve = curve[np.logical_and.accumulate(is_allowed)]
        if len(curve) >= min_length:
            strokes[*curve.T] = 1
    return strokes > 0


def find_distractor_strokes(
    cost: np.ndarray, allowed: np.ndarray, length: int
) -> np.ndarray:
    """Trace the strongest ridges that are not vessels, such as catheters and ribs.

    Parameters
    ----------
    cost : (H, W) ndarray of float32
        The result of `compute_path_cost`.
    allowed : (H, W) ndarray of bool
        The pixels that are far enough from every vessel.
    length : int
        The largest total length in pixels.

    Returns
    -------
    (H, W) ndarray of bool
    """
    is_ridge = gaussian_blur(cost, 1) < MAX_DISTRACTOR_COST
    branches = label_branches(is_ridge & allowed)
    strengths = np.bincount(branches.ravel(), weights=(cost**-0.5).ravel())
    lengths = np.bincount(branches.ravel())
    strongest = 1 + np.argsort(-strengths[1:])  # label 0 is not a branch

    strokes = np.zeros(allowed.shape, bool)
    for branch in strongest[:MAX_DISTRACTOR_COUNT]:
        if lengths[branch] <= length:
            strokes |= branches == branch
            length -= lengths[branch]
    return strokes


def simulate_false_positive_strokes(
    predicted: np.ndarray, mask: np.ndarray, count: int = 12
) -> np.ndarray:
    """Draw a background stroke along each of the longest false positives.

    Parameters
    ----------
    predicted, mask : (H, W) ndarray of bool
        The prediction and the ground truth.
    count : int
        The largest number of strokes.

    Returns
    -------
    (H, W) ndarray of uint8
        A scribble without vessel labels.
    """
    scale = max(1, np.sqrt(mask.size) / LARGE_IMAGE_PX)
    allowed = distance_transform(mask) >= MIN_VESSEL_DISTANCE_PX * scale
    branches = label_branches(predicted & allowed)
    lengths = np.bincount(branches.ravel())
    longest = 1 + np.argsort(-lengths[1:])[:count]
    return np.isin(branches, longest) * np.uint8(BACKGROUND)
