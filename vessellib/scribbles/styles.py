"""Simulated imperfections of hand-drawn scribbles, for testing a method's robustness.

Each style takes an (H, W) scribble, its image and a random generator, and returns a
new scribble.
"""

import cv2
import numpy as np

from vessellib.image.filters import dilate_mask
from vessellib.image.fov import field_of_view
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.scribbles.background import draw_background_strokes

# Set by hand.
MAX_BRUSH_RADIUS_PX = 4
KEPT_PIXEL_FRACTION = 1 / 3
TRUE_PIXELS_PER_FALSE_PIXEL = 10


def widen_strokes(
    scribble: np.ndarray, image: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Redraw each stroke 3 to 9 pixels wide, shifted by up to one pixel."""
    widened = np.zeros_like(scribble)
    for value in (BACKGROUND, VESSEL):
        label_count, labels = cv2.connectedComponents(
            (scribble == value).view(np.uint8)
        )
        for label in range(1, label_count):
            radius = int(rng.integers(1, MAX_BRUSH_RADIUS_PX + 1))
            shift = rng.integers(-1, 2, 2).tolist()
            stroke = dilate_mask(labels == label, radius)
            widened[np.roll(stroke, shift, axis=(0, 1))] = value
    return widened


def drop_stroke_pixels(
    scribble: np.ndarray, image: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Drop two thirds of the pixels, as when a fast pointer is sampled too rarely."""
    return scribble * (rng.random(scribble.shape) < KEPT_PIXEL_FRACTION)


def add_false_strokes(
    scribble: np.ndarray, image: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Add a tenth more vessel labels, along random curves in the field of view."""
    length = int((scribble == VESSEL).sum()) // TRUE_PIXELS_PER_FALSE_PIXEL
    strokes = draw_background_strokes(field_of_view(image), length, rng)
    return np.where(strokes, VESSEL, scribble)


STYLES = {
    "brushed": widen_strokes,
    "dotted": drop_stroke_pixels,
    "mistaken": add_false_strokes,
}
