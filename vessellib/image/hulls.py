"""Contours and convex hulls of binary masks, as (N, 2) arrays of x and y in pixels."""

import cv2
import numpy as np

# Set by hand. A neck thinner than this fraction of the thickest part splits a mask.
MAX_NECK_THICKNESS = 0.55


def find_contours(mask: np.ndarray) -> list[np.ndarray]:
    """Return the outer contour of each connected component of a boolean mask."""
    contours, _ = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    return [contour[:, 0] for contour in contours]


def find_convex_hulls(mask: np.ndarray) -> list[np.ndarray]:
    """Return the convex hull of each thick part: two discs that touch are two parts."""
    if not mask.any():
        return []
    padded = np.pad(mask, 1).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1]
    is_shallow = (depth <= MAX_NECK_THICKNESS * depth.max()).view(np.uint8)
    part_count = cv2.connectedComponents(1 - is_shallow)[0] - 1
    parts = [mask]
    if part_count > 1:
        nearest = cv2.distanceTransformWithLabels(is_shallow, cv2.DIST_L2, 5)[1]
        parts = [mask & (nearest == label) for label in range(1, nearest.max() + 1)]
    return [cv2.convexHull(np.vstack(find_contours(part)))[:, 0] for part in parts]


def sum_hull_areas(hulls: list[np.ndarray]) -> float:
    """Return the total area of `hulls` in pixels."""
    return sum(cv2.contourArea(hull) for hull in hulls)
