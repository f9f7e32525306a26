"""Skeletons: their branches, and the tangent and the normal at each point."""

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from vessellib.image.filters import find_pixels

# A pixel's eight neighbours, clockwise, as offsets from the top left one.
RING_ROWS = np.array([0, 0, 0, 1, 2, 2, 2, 1])
RING_COLUMNS = np.array([0, 1, 2, 2, 2, 1, 0, 0])

# Set by hand. Ridge penalties on a, b and c keep the fit of a short branch stable.
PARABOLA_PENALTIES = (0, 1, 100)


def label_branches(mask: np.ndarray) -> np.ndarray:
    """Skeletonise a mask, remove the bifurcations, and number the branches.

    Parameters
    ----------
    mask : (H, W) ndarray of bool

    Returns
    -------
    (H, W) ndarray of int32
        0 off the skeleton, and from 1 on the branches.
    """
    skeleton = skeletonize(mask).astype(np.uint8)
    rows, columns = find_pixels(skeleton > 0).T
    padded = np.pad(skeleton, 1)
    rings = padded[rows[:, None] + RING_ROWS, columns[:, None] + RING_COLUMNS]
    # The crossing number is 1 at an end, 2 on a line and more at a bifurcation.
    crossing_numbers = (rings > np.roll(rings, 1, axis=1)).sum(axis=1)
    bifurcations = np.zeros_like(skeleton)
    bifurcations[rows, columns] = crossing_numbers > 2
    skeleton[cv2.dilate(bifurcations, np.ones((3, 3), np.uint8)) > 0] = 0
    return cv2.connectedComponents(skeleton, connectivity=8)[1]


def find_neighbour_pairs(
    branches: np.ndarray, radius: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair each skeleton point with the points of its branch in a square window.

    Parameters
    ----------
    branches : (H, W) ndarray of int
        The result of `label_branches`.
    radius : int
        The window's side is `2 * radius + 1`.

    Returns
    -------
    points : (N, 2) ndarray of int
        Rows and columns.
    owners, neighbours : (P,) ndarray of int
        Indices of `points`: `neighbours[k]` lies in the window of `owners[k]`. Each
        point is also its own neighbour.
    """
    points = find_pixels(branches > 0)
    # A third coordinate puts different branches more than `radius` apart.
    separation = (radius + 1) * branches[*points.T]
    tree = KDTree(np.column_stack([points, separation]))
    first, second = tree.query_pairs(radius, np.inf, output_type="ndarray").T
    indices = np.arange(len(points))
    owners = np.concatenate([indices, first, second])
    neighbours = np.concatenate([indices, second, first])
    return points, owners, neighbours


def estimate_tangents(
    points: np.ndarray, owners: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """Fit a parabola through each point's neighbours, and return its direction.

    Parameters
    ----------
    points : (N, 2) ndarray of int
    owners, neighbours : (P,) ndarray of int
        The result of `find_neighbour_pairs`.

    Returns
    -------
    (N, 2) ndarray
        Unit vectors, as row and column components.
    """

    def sum_by_point(values: np.ndarray) -> np.ndarray:
        return np.bincount(owners, values, minlength=len(points))

    rows, columns = points.T.astype(float)
    dy = rows[neighbours] - rows[owners]
    dx = columns[neighbours] - columns[owners]

    # The principal axis of the neighbours, from their second moments.
    axis_angle = np.arctan2(sum_by_point(2 * dy * dx), sum_by_point(dy**2 - dx**2)) / 2
    cosine = np.cos(axis_angle)[owners]
    sine = np.sin(axis_angle)[owners]
    u = dy * cosine + dx * sine  # along the axis
    v = dx * cosine - dy * sine  # across it

    # Least squares for v = a + b u + c u². The slope at the point itself is b.
    powers = [np.ones_like(u)]
    for _ in range(4):
        powers.append(powers[-1] * u)
    moments = np.column_stack([sum_by_point(power) for power in powers])
    gram = moments[:, [[0, 1, 2], [1, 2, 3], [2, 3, 4]]] + np.diag(PARABOLA_PENALTIES)
    targets = np.column_stack([sum_by_point(v * power) for power in powers[:3]])
    coefficients = np.linalg.solve(gram, targets[..., None])
    slope = coefficients[:, 1, 0]

    angle = axis_angle + np.arctan(slope)
    return np.column_stack([np.cos(angle), np.sin(angle)])


def estimate_normals(
    points: np.ndarray, owners: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """Return the (N, 2) results of `estimate_tangents`, rotated by 90 degrees."""
    return estimate_tangents(points, owners, neighbours)[:, ::-1] * [1, -1]
