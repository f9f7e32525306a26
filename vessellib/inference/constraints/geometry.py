"""Strokes, centre lines and discs. A point is a (row, column) pair."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vessellib.image.filters import find_pixels, make_disc
from vessellib.morphometry.graph import SkeletonGraph

# Set by hand.
MAX_DOT_PX = 3  # a connected component that fits in a square of this side is a dot,
MIN_DOT_FILL = 0.6  # as is one that fills this fraction of its enclosing square
DOT_RADIUS_PX = 4  # dots are joined into one stroke by a dilation with this radius


@dataclass(frozen=True, eq=False)
class Branch:
    """A centre line between bifurcations or end points.

    Attributes
    ----------
    points : (N, 2) ndarray of int
        In order along the line.
    radii : (N,) ndarray of float
        Half the width at each point.
    """

    points: np.ndarray
    radii: np.ndarray

    def smooth(self, sigma: float) -> np.ndarray:
        """Return the (N, 2) points after a Gaussian blur, which keeps the two ends."""
        margin = math.ceil(3 * sigma)
        padding = [(margin, margin), (0, 0)]
        padded = np.pad(self.points, padding, "reflect", reflect_type="odd")
        kernel_size = (1, 2 * margin + 1)
        smooth = cv2.GaussianBlur(padded.astype(float), kernel_size, sigma)
        return smooth[margin:-margin]


@dataclass(frozen=True, eq=False)
class Stroke:
    """One connected stroke of a scribble.

    Attributes
    ----------
    pixels : (N, 2) ndarray of int
        The pixels that were drawn.
    region : (M, 2) ndarray of int
        The same, with the gaps between dots filled.
    """

    pixels: np.ndarray
    region: np.ndarray

    @cached_property
    def branches(self) -> list[Branch]:
        """The centre lines."""
        return trace_branches(self.region)

    @cached_property
    def is_dot(self) -> bool:
        """Whether the stroke is a single dot, which has no direction."""
        return _is_round(self.pixels)

    @cached_property
    def extent(self) -> float:
        """The distance from end to end, as the diameter of the enclosing circle."""
        return 2 * cv2.minEnclosingCircle(self.pixels.astype(np.int32))[1] + 1

    @cached_property
    def brush_width(self) -> float:
        """The mean width, in pixels."""
        length = sum(len(branch.points) for branch in self.branches)
        return len(self.pixels) / max(length, self.extent)


def estimate_normals(line: np.ndarray) -> np.ndarray:
    """Return the unit normals of a smooth (N, 2) `line`, all to the same side."""
    angles = np.arctan2(*np.gradient(line, axis=0).T)
    return np.column_stack([np.cos(angles), -np.sin(angles)])


def split_strokes(drawn: np.ndarray) -> list[Stroke]:
    """Return the strokes of an (H, W) mask. A dotted line counts as one stroke."""
    regions = _split_components(drawn)
    dots = [region for region in regions if _is_round(region)]
    if dots:
        dilated = np.zeros(drawn.shape, np.uint8)
        dilated[*np.concatenate(dots).T] = 1
        dilated = cv2.dilate(dilated, make_disc(DOT_RADIUS_PX))
        regions = _split_components(drawn | dilated.view(bool))
    return [Stroke(region[drawn[*region.T]], region) for region in regions]


def trace_branches(pixels: np.ndarray) -> list[Branch]:
    """Return the centre lines of the region that consists of (N, 2) `pixels`."""
    if not len(pixels):
        return []
    origin = pixels.min(axis=0) - 1
    region = np.zeros(pixels.max(axis=0) - origin + 2, np.uint8)
    region[*(pixels - origin).T] = 1
    distance = cv2.distanceTransform(region, cv2.DIST_L2, cv2.DIST_MASK_5)
    graph = SkeletonGraph(region.view(bool), distance)
    paths = [segment.path for segment in graph.segments]
    return [Branch(graph.points[path] + origin, graph.radii[path]) for path in paths]


def paint_discs(
    canvas: np.ndarray, centres: np.ndarray, radii: np.ndarray, value: bool = True
) -> None:
    """Set `canvas` to `value` within `radii` of the (N, 2) `centres`."""
    rows = np.arange(canvas.shape[0])[:, None]
    columns = np.arange(canvas.shape[1])
    for (y, x), radius in zip(centres.tolist(), radii.tolist(), strict=True):
        down = slice(max(0, math.ceil(y - radius)), max(0, int(y + radius) + 1))
        across = slice(max(0, math.ceil(x - radius)), max(0, int(x + radius) + 1))
        squared_distances = (rows[down] - y) ** 2 + (columns[across] - x) ** 2
        canvas[down, across][squared_distances <= radius**2] = value


def _is_round(pixels: np.ndarray) -> bool:
    """Return whether (N, 2) `pixels` are what a click draws, and not a drag."""
    side = np.ptp(pixels, axis=0).max() + 1
    return bool(side <= MAX_DOT_PX or len(pixels) >= MIN_DOT_FILL * side**2)


def _split_components(mask: np.ndarray) -> list[np.ndarray]:
    """Return the (N, 2) pixels of each 8-connected component of `mask`."""
    pixels = find_pixels(mask)
    if not len(pixels):
        return []
    top, left = pixels.min(axis=0)
    bottom, right = pixels.max(axis=0)
    window = mask[top : bottom + 1, left : right + 1]
    labels = cv2.connectedComponents(window.view(np.uint8))[1][window]
    boundaries = np.bincount(labels).cumsum()[1:-1]
    return np.split(pixels[labels.argsort(kind="stable")], boundaries)
