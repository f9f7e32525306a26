"""Figures for the tube-fit method."""

import cv2
import numpy as np

from vesselbook.figures.rendering import draw_scribble
from vessellib.image.filters import dilate_mask, gaussian_blur
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.tube_fit.hard_negatives import (
    find_vessel_trees,
    mine_hard_negatives,
)
from vessellib.tube_fit.tubes import STROKE_TOLERANCE_PX, CentreLines, select_vessels


def render_hard_negative_example() -> dict[str, np.ndarray]:
    """Return panels of a crossed branch, a scribbled tree and a distractor."""
    branches = np.zeros((120, 120), np.uint8)
    cv2.line(branches, (5, 60), (115, 72), color=1, thickness=4)
    cv2.line(branches, (55, 65), (85, 8), color=1, thickness=4)
    cv2.line(branches, (15, 98), (105, 106), color=1, thickness=4)
    prediction = gaussian_blur(branches.astype(np.float32), 0.7)

    scribble = np.zeros_like(branches)
    cv2.line(scribble, (10, 61), (40, 64), VESSEL)
    cv2.line(scribble, (35, 15), (110, 50), BACKGROUND)

    mask = prediction > 0.5
    lines = CentreLines.from_vessels(mask)
    is_followed = dilate_mask(scribble == VESSEL, STROKE_TOLERANCE_PX)
    crossed_lines = mine_hard_negatives(
        mask, lines.mask, is_followed, scribble == BACKGROUND
    )
    is_crossed = select_vessels(mask, lines, crossed_lines)
    is_supported = find_vessel_trees(mask, scribble == VESSEL) & ~is_crossed
    dimmed = (128 * prediction).astype(np.uint8)
    return {
        "prediction, with strokes": draw_scribble(dimmed, scribble, thicken=False),
        "supported": is_supported,
        "hard negatives": mask & ~is_supported,
    }


def draw_hollow_vessels() -> tuple[np.ndarray, np.ndarray]:
    """Return `(image, scribble)`: vessels with dark walls and a faint lumen."""
    mask = np.zeros((120, 120), np.uint8)
    scribble = np.zeros_like(mask)
    for end in ((0, 75), (119, 100), (80, 0)):
        cv2.line(mask, (60, 62), end, color=1, thickness=12)
    cv2.line(scribble, (60, 62), (0, 75), VESSEL)
    cv2.line(scribble, (60, 62), (119, 100), VESSEL)
    cv2.line(scribble, (10, 15), (45, 35), BACKGROUND)

    lumen = cv2.erode(mask, np.ones((5, 5), np.uint8))
    brightness = gaussian_blur(np.float32(200 - 70.0 * mask + 55.0 * lumen), 0.7)
    noise = np.random.default_rng(0).normal(0, 4, mask.shape)
    return (brightness + noise).astype(np.uint8), scribble
