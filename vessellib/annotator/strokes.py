"""Strokes as lists of pixels, and their conversion to and from a scribble."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.image.filters import dilate_mask, find_pixels
from vessellib.labels import BACKGROUND, VESSEL

# Labelled pixels up to twice this far apart are imported as one stroke. Set by hand.
GAP_RADIUS_PX = 2


@dataclass(frozen=True, eq=False)
class Stroke:
    """Pixels that were given one label in one gesture.

    Attributes
    ----------
    label : {VESSEL, BACKGROUND}
    pixels : (N, 2) ndarray of int
        Rows and columns.
    """

    label: int
    pixels: np.ndarray

    def select_values(self, array: np.ndarray) -> np.ndarray:
        """Return the (N,) values of an (H, W) array at the stroke's pixels."""
        return array[*self.pixels.T]


def rasterise_polyline(
    points: Sequence[Sequence[int]], width: int, shape: tuple[int, ...]
) -> np.ndarray:
    """Return the (H, W) mask of a round brush of odd `width` along (x, y) `points`."""
    vertices = np.array([*points, points[-1]], np.int32)  # one point gives a dot
    canvas = np.zeros(shape[:2], np.uint8)
    # OpenCV draws a thickness of 2r over 2r + 1 pixels.
    thickness = max(1, width // 2 * 2)
    cv2.polylines(canvas, [vertices], isClosed=False, color=1, thickness=thickness)
    return canvas.view(bool)


def render_strokes(strokes: Iterable[Stroke], shape: tuple[int, ...]) -> np.ndarray:
    """Return the (H, W) scribble of `strokes`. A later one covers an earlier one."""
    scribble = np.zeros(shape[:2], np.uint8)
    for stroke in strokes:
        scribble[*stroke.pixels.T] = stroke.label
    return scribble


def split_scribble(scribble: np.ndarray) -> list[Stroke]:
    """Return one stroke for each connected component of each label."""
    strokes = []
    for label in (BACKGROUND, VESSEL):
        is_labelled = scribble == label
        if not is_labelled.any():
            continue
        bridged = dilate_mask(is_labelled, GAP_RADIUS_PX)
        components = cv2.connectedComponents(bridged.view(np.uint8))[1][is_labelled]
        pixels = find_pixels(is_labelled)[np.argsort(components, kind="stable")]
        boundaries = np.cumsum(np.bincount(components)[1:-1])
        strokes += [Stroke(label, part) for part in np.split(pixels, boundaries)]
    return strokes


def encode_runs(pixels: np.ndarray) -> np.ndarray:
    """Return (N, 2) pixels as (M, 3) horizontal runs: row, first column, length."""
    continues_run = (np.diff(pixels, axis=0) == (0, 1)).all(axis=1)
    starts = np.flatnonzero(np.concatenate([[True], ~continues_run]))
    lengths = np.diff(starts, append=len(pixels))
    return np.column_stack([pixels[starts], lengths])


def decode_runs(runs: np.ndarray) -> np.ndarray:
    """Return the (N, 2) pixels of (M, 3) runs from `encode_runs`."""
    lengths = runs[:, 2]
    starts = np.cumsum(lengths) - lengths
    pixels = np.repeat(runs[:, :2], lengths, axis=0)
    pixels[:, 1] += np.arange(len(pixels)) - np.repeat(starts, lengths)
    return pixels
