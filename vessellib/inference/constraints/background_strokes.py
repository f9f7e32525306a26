"""A background stroke removes a vessel that it runs along, or that it cuts across."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from scipy.spatial import KDTree

from vessellib.image.filters import find_pixels
from vessellib.inference.constraints.geometry import (
    Branch,
    Stroke,
    estimate_normals,
    paint_discs,
    trace_branches,
)

# All constants were tuned by hand, on the same images as those of vessel_strokes.py.
MARGIN_PX = 2  # a stroke is near a vessel up to this far outside it
CORE_FRACTION = 0.6  # of a vessel's radius; the remainder is its rim
MIN_CORE_RADIUS_PX = 1
MIN_CORE_POINT_FRACTION = 0.4  # of the centre-line points that the stroke is near
MIN_RUN_IN_CROSSINGS = 3  # a straight stroke runs this far below an angle of 18°
MIN_RUN_FRACTION = 0.7  # of the stroke or of the branch, if either is shorter

# A cut is at most MAX_CUT_WIDTHS * vessel width + MAX_CUT_FRACTION * image side long.
MAX_CUT_WIDTHS = 4
MAX_CUT_FRACTION = 0.04
MIN_CUT_SLOPE = 0.6  # the tangent of its angle to the vessel
MIN_LINE_SIGMA_PX = 2  # smooths the centre line that gives that angle


class Edit(Enum):
    """What a background stroke does to a branch, besides clearing its own pixels."""

    NONE = auto()
    TRIM_RIM = auto()
    REMOVE_SECTION = auto()
    REMOVE_BRANCH = auto()


@dataclass(frozen=True, eq=False)
class Contact:
    """A stroke's position relative to each of the N points of a branch.

    Attributes
    ----------
    stroke : Stroke
    branch : Branch
    nearest_pixels : (N, 2) ndarray of int
        The stroke's pixel that is nearest to each point.
    distances : (N,) ndarray
        Its distance from that point.
    """

    stroke: Stroke
    branch: Branch
    nearest_pixels: np.ndarray
    distances: np.ndarray

    @property
    def is_near(self) -> np.ndarray:
        """Whether the stroke is near each point."""
        return self.distances <= self.branch.radii + MARGIN_PX

    def select_edit(self, can_cut: bool, image_side: int) -> Edit:
        """Return the edit of the branch. It is removed whole only if `can_cut`."""
        if self.stroke.is_dot:
            return Edit.NONE
        if can_cut and self.is_cut(image_side):
            return Edit.REMOVE_BRANCH
        core_radii = np.maximum(CORE_FRACTION * self.branch.radii, MIN_CORE_RADIUS_PX)
        core_count = np.count_nonzero(self.distances <= core_radii)
        if core_count >= MIN_CORE_POINT_FRACTION * self.is_near.sum():
            return Edit.REMOVE_SECTION if self.is_along(core_radii) else Edit.NONE
        return Edit.TRIM_RIM if self.is_along(self.branch.radii + 1) else Edit.NONE

    def is_cut(self, image_side: int) -> bool:
        """Return whether the stroke is short, and crosses the branch steeply."""
        index = self.distances.argmin()
        radius = self.branch.radii[index]
        max_extent = MAX_CUT_WIDTHS * 2 * radius + MAX_CUT_FRACTION * image_side
        if self.distances[index] > 1 or self.stroke.extent > max_extent:
            return False
        line = self.branch.smooth(max(radius, MIN_LINE_SIGMA_PX))
        normal = estimate_normals(line)[index]
        tangent = normal[::-1] * [1, -1]
        offsets = self.stroke.pixels - self.branch.points[index]
        across = offsets @ normal
        reaches_both_edges = min(across.max(), -across.min()) >= radius - 1
        length_across = np.ptp(across) + 1 - self.stroke.brush_width
        is_steep = length_across > MIN_CUT_SLOPE * np.ptp(offsets @ tangent)
        return bool(reaches_both_edges and is_steep)

    def is_along(self, band_radii: np.ndarray) -> bool:
        """Return whether the stroke runs far within `band_radii` of the centre line."""
        is_inside = self.distances <= band_radii
        if not is_inside.any():
            return False
        # The nearest pixel advances with the point only if the stroke is parallel.
        steps = np.linalg.norm(np.diff(self.nearest_pixels, axis=0), axis=1)
        run_length = steps[is_inside[:-1] & is_inside[1:]].sum() + 1
        crossing_length = 2 * np.median(band_radii[is_inside]) + self.stroke.brush_width
        min_run_length = min(
            MIN_RUN_IN_CROSSINGS * crossing_length,
            MIN_RUN_FRACTION * self.stroke.extent,
            MIN_RUN_FRACTION * len(self.branch.points),
        )
        return bool(run_length >= min_run_length)

    def fit_rim_discs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `(centres, radii)` of discs that reach from the edge to the stroke."""
        edge_distances = self.branch.radii + 1
        is_on_rim = self.distances < self.branch.radii
        is_on_rim &= self.distances > CORE_FRACTION * self.branch.radii
        offsets = self.nearest_pixels - self.branch.points
        directions = offsets / self.distances.clip(1)[:, None]
        centres = self.branch.points + edge_distances[:, None] * directions
        return centres[is_on_rim], (edge_distances - self.distances)[is_on_rim]


class VesselEraser:
    """Finds what background strokes remove from an (H, W) boolean `mask`."""

    def __init__(self, mask: np.ndarray) -> None:
        self._shape = mask.shape
        self._branches = trace_branches(find_pixels(mask))
        lengths = [len(branch.points) for branch in self._branches]
        self._branch_indices = np.repeat(np.arange(len(lengths)), lengths)
        branches = [Branch(np.empty((0, 2), int), np.empty(0)), *self._branches]
        self._points = np.concatenate([branch.points for branch in branches])
        self._radii = np.concatenate([branch.radii for branch in branches])

        # A round component has no centre line. It keeps its label, and others get 0.
        count, labels = cv2.connectedComponents(mask.view(np.uint8))
        blob_labels = np.arange(count, dtype=labels.dtype)
        blob_labels[labels[*self._points.T]] = 0
        self._blob_labels = blob_labels[labels]

    def find_removed_region(self, stroke: Stroke) -> np.ndarray:
        """Return the (H, W) mask of the region that `stroke` makes background."""
        tree = KDTree(stroke.pixels)
        is_near = self._select_points_near(tree, self._radii + MARGIN_PX)
        contacts = {}
        for index in np.unique(self._branch_indices[is_near]):
            branch = self._branches[index]
            distances, nearest = tree.query(branch.points)
            contacts[index] = Contact(stroke, branch, stroke.pixels[nearest], distances)
        crossed_count = sum(c.distances.min() <= 1 for c in contacts.values())

        region = np.zeros(self._shape, bool)
        is_removed = np.zeros_like(is_near)
        for index, contact in contacts.items():
            match contact.select_edit(crossed_count == 1, max(self._shape)):
                case Edit.REMOVE_BRANCH:
                    is_removed[self._branch_indices == index] = True
                case Edit.REMOVE_SECTION:
                    is_removed[self._branch_indices == index] = contact.is_near
                case Edit.TRIM_RIM:
                    paint_discs(region, *contact.fit_rim_discs())
        for label in np.setdiff1d(self._blob_labels[*stroke.pixels.T], 0):
            region |= self._blob_labels == label
        return region | self._paint_vessel(is_removed)

    def _paint_vessel(self, is_selected: np.ndarray) -> np.ndarray:
        """Return the surroundings of the selected points, without other vessels."""
        region = np.zeros(self._shape, bool)
        points = self._points[is_selected]
        reaches = 2 * self._radii[is_selected] + MARGIN_PX  # includes bumps and corners
        paint_discs(region, points, reaches)

        kept_radii = self._radii + 1
        limits = kept_radii + reaches.max(initial=0)
        is_kept = self._select_points_near(KDTree(points), limits) & ~is_selected
        paint_discs(region, self._points[is_kept], kept_radii[is_kept], value=False)
        return region

    def _select_points_near(self, tree: KDTree, limits: np.ndarray) -> np.ndarray:
        """Return whether each centre-line point is within its limit of `tree`."""
        bound = limits.max(initial=0) + 1
        distances, _ = tree.query(self._points, distance_upper_bound=bound)
        return distances <= limits
