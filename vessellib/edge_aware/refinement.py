"""Edge refinement (ER) of Guo et al. (2024), section 2.1."""

from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.image.filters import sample_bilinear
from vessellib.image.skeletons import (
    estimate_normals,
    find_neighbour_pairs,
    label_branches,
)
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL

SOBEL_0 = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.float32)
SOBEL_45 = np.array([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]], np.float32)
SOBEL_KERNELS = (SOBEL_0, SOBEL_45, SOBEL_0.T, SOBEL_45[::-1])

RAY_STEP_PX = 0.5
MIN_CURVE_POINTS = 4  # one more than a parabola has coefficients
# Offsets along the vessel of parallel rays, tuned by hand on training images.
PARALLEL_RAY_OFFSETS_PX = (-3, 0, 3)


@dataclass(frozen=True)
class Edges:
    """The two boundaries of a vessel, found from each of N skeleton points.

    Attributes
    ----------
    points : (N, 2) ndarray
        Row and column of each skeleton point.
    directions : (N, 2, 2) ndarray
        Its unit normal, and the opposite one.
    distances : (N, 2) ndarray
        Distance to the strongest gradient along each direction, in pixels.
    """

    points: np.ndarray
    directions: np.ndarray
    distances: np.ndarray


def find_reliable_regions(
    probability: np.ndarray, alpha1: float = 0.995, alpha2: float = 0.05
) -> np.ndarray:
    """Label the pixels of which stage I is confident.

    Parameters
    ----------
    probability : (H, W) ndarray
        Stage I's vessel probability.
    alpha1, alpha2 : float
        A pixel is vessel above `alpha1`, and background below `alpha2`.

    Returns
    -------
    (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.
    """
    if not 0 < alpha2 < alpha1 < 1:
        raise InputError(
            f"alpha1={alpha1} and alpha2={alpha2} must satisfy 0 < alpha2 < alpha1 < 1"
        )
    probability = np.asarray(probability)
    if not 0 <= probability.min() <= probability.max() <= 1:
        raise InputError(
            "probability must lie between 0 and 1, but ranges from "
            f"{probability.min():g} to {probability.max():g}"
        )
    labels = np.full(probability.shape, UNLABELLED, np.uint8)
    labels[probability > alpha1] = VESSEL
    labels[probability < alpha2] = BACKGROUND
    return labels


def sobel_map(image: np.ndarray) -> np.ndarray:
    """Sum the absolute Sobel responses at 0, 45, 90 and 135 degrees.

    Parameters
    ----------
    image : (H, W) ndarray of float32

    Returns
    -------
    (H, W) ndarray of float32
    """
    gradient = np.zeros(image.shape, np.float32)
    for kernel in SOBEL_KERNELS:
        gradient += np.abs(cv2.filter2D(image, cv2.CV_32F, kernel))
    return gradient


def find_edges(image: np.ndarray, vessel: np.ndarray, patch: int = 15) -> Edges:
    """Find the strongest gradient on either side of each skeleton point.

    A boundary runs along the vessel and noise does not, so the gradients of three
    parallel rays are added.

    Parameters
    ----------
    image : (H, W) ndarray of float32
    vessel : (H, W) ndarray of bool
        The reliable vessel region.
    patch : int
        Side of the search window, in pixels.

    Returns
    -------
    Edges
    """
    radius = patch // 2
    points, owners, neighbours = find_neighbour_pairs(label_branches(vessel), radius)
    normals = estimate_normals(points, owners, neighbours)
    has_curve = np.bincount(owners, minlength=len(points)) >= MIN_CURVE_POINTS
    points = points[has_curve]
    normals = normals[has_curve]
    tangents = normals[:, ::-1] * [1, -1]
    directions = np.stack([normals, -normals], axis=1)

    gradient = sobel_map(image)
    distances = np.arange(RAY_STEP_PX, radius + RAY_STEP_PX / 2, RAY_STEP_PX)
    profiles = np.zeros((len(points), 2, len(distances)), np.float32)
    for offset in PARALLEL_RAY_OFFSETS_PX:
        rays = cast_rays(points + offset * tangents, directions, distances)
        profiles += sample_bilinear(gradient, rays)
    return Edges(points, directions, distances[profiles.argmax(axis=2)])


def label_along_normals(
    edges: Edges, shape: tuple[int, ...], patch: int = 15
) -> np.ndarray:
    """Label each normal as vessel up to its edge, and as background beyond it.

    Parameters
    ----------
    edges : Edges
    shape : (int, int)
        Height and width of the image.
    patch : int
        Side of the search window, at whose border a normal ends.

    Returns
    -------
    (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.
    """
    distances = np.arange(0, patch // 2 + RAY_STEP_PX / 2, RAY_STEP_PX)
    rays = cast_rays(edges.points, edges.directions, distances)
    rows, columns = np.moveaxis(np.rint(rays).astype(np.int32), -1, 0)
    is_inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])

    # The distance of each pixel's centre from its skeleton point, along the normal.
    down = rows - edges.points[:, 0, None, None]
    across = columns - edges.points[:, 1, None, None]
    projection = down * edges.directions[..., :1] + across * edges.directions[..., 1:]
    # A pixel that lies on the edge, to within half a step, is background.
    is_beyond = projection + RAY_STEP_PX / 2 >= edges.distances[..., None]

    labels = np.zeros(shape, np.uint8)
    flat_indices = rows * shape[1] + columns
    labels.ravel()[flat_indices[is_inside & is_beyond]] = BACKGROUND
    labels.ravel()[flat_indices[is_inside & ~is_beyond]] = VESSEL
    return labels


def refine_edges(
    image: np.ndarray, reliable: np.ndarray, patch: int = 15
) -> np.ndarray:
    """Extend reliable regions to the vessels' boundaries: edge refinement.

    Where a label along a normal contradicts a reliable region, the former wins.

    Parameters
    ----------
    image : (H, W) ndarray
        One channel, with vessels of either polarity.
    reliable : (H, W) ndarray
        The result of `find_reliable_regions`: 0 unlabelled, 128 background and 255
        vessel.
    patch : int
        Side of the search window, in pixels. It must be odd, and at least 5.

    Returns
    -------
    (H, W) ndarray of uint8
        Pseudo-labels, in the coding of `reliable`.

    References
    ----------
    Guo, Feng and Zhou (2024), "Edge-aware vessel segmentation using scribble
    supervision", ISBI, section 2.1.
    """
    image = np.asarray(image, np.float32)
    reliable = np.asarray(reliable)
    _check_refinement_arguments(image, reliable, patch)
    edges = find_edges(image, reliable == VESSEL, patch)
    edge_labels = label_along_normals(edges, image.shape, patch)
    return np.where(edge_labels == UNLABELLED, reliable.astype(np.uint8), edge_labels)


def cast_rays(
    points: np.ndarray, directions: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    """Return the (N, 2, D, 2) positions at D `distances` along both `directions`."""
    # Rows and columns are computed as separate planes, which is faster.
    origins = points.T.astype(np.float32)[..., None, None]
    steps = np.moveaxis(directions, -1, 0).astype(np.float32, order="C")[..., None]
    planes = origins + steps * distances.astype(np.float32)
    return np.moveaxis(planes, 0, -1)


def _check_refinement_arguments(
    image: np.ndarray, reliable: np.ndarray, patch: int
) -> None:
    if image.ndim != 2 or reliable.shape != image.shape:
        raise InputError(
            "image and reliable must have one shape (H, W), not "
            f"{image.shape} and {reliable.shape}"
        )
    is_coded = (
        (reliable == UNLABELLED) | (reliable == BACKGROUND) | (reliable == VESSEL)
    )
    if not is_coded.all():
        raise InputError(
            "reliable must hold only 0, 128 and 255, as find_reliable_regions returns, "
            f"but holds {reliable[~is_coded][0]} ({reliable.dtype})"
        )
    if patch < 5 or patch % 2 == 0:
        raise InputError(f"patch={patch} must be odd, and at least 5")
