"""Vessel widths from the image, which limit those that a pretrained network draws."""

import cv2
import numpy as np

from vessellib.edge_aware.refinement import (
    PARALLEL_RAY_OFFSETS_PX,
    RAY_STEP_PX,
    cast_rays,
)
from vessellib.image.filters import gaussian_blur, sample_bilinear
from vessellib.image.skeletons import (
    estimate_normals,
    find_neighbour_pairs,
    label_branches,
)
from vessellib.tube_fit.tubes import PROFILE_SIGMA_PX, CentreLines

NARROWING = 0.35  # fitted to HRF and FIVES by scripts/fit_tube_narrowing.py
# Chosen by hand, from 1, 1.15 and 1.3, on the development images of four datasets.
WIDTH_FACTOR = 1.15
# Set by hand. Lengths are in working pixels.
EDGE_SLOPE = 3  # of the vessel fraction against the normalised profile
MIN_COLOURED_FRACTION = 0.3  # of pixels whose red and green differ, in a photograph
MIN_WIDTH_FRACTION = 0.7  # of the distance between the edges, however faint a vessel is
MAX_RADIUS_PX = 10
TANGENT_RADIUS_PX = 5
MAX_WIDTH_RATIO = 2  # one measurement that differs by more is an outlier
SMOOTHING_SIGMA_PX = 3


def compute_boundary_level(
    image: np.ndarray, shape: tuple[int, ...], rate: float = NARROWING
) -> float:
    """Return the fraction of a vessel's peak probability at which its boundary lies.

    That is one half, except in a colour photograph that is shrunk for the network.
    There a vessel has a soft rim, and observers draw inside it.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
        At its native resolution.
    shape : tuple of int
        Its shape at the working scale.
    rate : float
        The increase of the level as the working scale goes to 0.

    Returns
    -------
    float
    """
    if not _is_colour_photograph(image):
        return 0.5
    zoom = shape[0] / image.shape[0]
    return 0.5 + rate * max(0, 1 - zoom)


def cut_at_level(profile: np.ndarray, level: float) -> np.ndarray:
    """Return each pixel's vessel fraction, with boundaries at `level` of `profile`."""
    return (0.5 + EDGE_SLOPE * (profile - level)).clip(0, 1)


def measure_cross_sections(
    image: np.ndarray, centre_lines: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Measure dark vessels along the normals of their centre lines.

    An edge is the steepest rise in brightness, going outwards. Unlike the gradient's
    magnitude in `find_edges`, that ignores a bright streak inside the vessel.

    Parameters
    ----------
    image : (H, W) ndarray of float32
        With a local mean of 0.
    centre_lines : (H, W) ndarray of bool

    Returns
    -------
    points : (N, 2) ndarray of int
        The centre lines without their bifurcations.
    widths : (N,) ndarray
        The distance between the two edges, in pixels.
    depths : (N,) ndarray
        How far the darkest value between them lies below 0.
    """
    branches = label_branches(centre_lines)
    points, owners, neighbours = find_neighbour_pairs(branches, TANGENT_RADIUS_PX)
    normals = estimate_normals(points, owners, neighbours)
    tangents = normals[:, ::-1] * [1, -1]
    directions = np.stack([normals, -normals], axis=1)
    distances = np.arange(0, MAX_RADIUS_PX + RAY_STEP_PX, RAY_STEP_PX)

    profiles = np.zeros((len(points), 2, len(distances)), np.float32)
    for offset in PARALLEL_RAY_OFFSETS_PX:
        rays = cast_rays(points + offset * tangents, directions, distances)
        profiles += sample_bilinear(image, rays) / len(PARALLEL_RAY_OFFSETS_PX)
    radii = RAY_STEP_PX * (np.diff(profiles).argmax(axis=2) + 0.5)
    is_inside = distances < radii[..., None]
    depths = -profiles.min(axis=(1, 2), where=is_inside, initial=0)
    return points, radii.sum(axis=1), depths


def estimate_widths(
    edge_distances: np.ndarray, depths: np.ndarray, zoom: float
) -> np.ndarray:
    """Estimate the widths of vessels from the areas under their profiles.

    Blur moves a vessel's edges apart and makes it fainter, but keeps the product of
    the two. That is proportional to the area of the vessel's cross-section, so its
    square root is proportional to the diameter.

    Parameters
    ----------
    edge_distances, depths : (N,) ndarray
        From `measure_cross_sections`, on the locally normalised image.
    zoom : float
        The size of one native pixel in working pixels. It is added, since an observer
        also marks the pixels that a vessel covers only in part.

    Returns
    -------
    (N,) ndarray
        In working pixels.
    """
    diameters = WIDTH_FACTOR * np.sqrt(edge_distances * depths)
    return np.maximum(diameters, MIN_WIDTH_FRACTION * edge_distances) + zoom


def compute_width_ratios(
    contrast: np.ndarray, probability: np.ndarray, lines: CentreLines, zoom: float
) -> np.ndarray:
    """Return the image's width over the predicted one, of each pixel's nearest vessel.

    Parameters
    ----------
    contrast, probability : (H, W) ndarray of float32
        The locally normalised image, and its prediction.
    lines : CentreLines
        Of the predicted vessels.
    zoom : float
        The size of one native pixel in working pixels.

    Returns
    -------
    (H, W) ndarray of float32
        Averaged along the vessel, and at most 1.
    """
    points, edge_distances, depths = measure_cross_sections(contrast, lines.mask)
    image_widths = estimate_widths(edge_distances, depths, zoom)
    smoothed = gaussian_blur(probability, PROFILE_SIGMA_PX)
    _, predicted_widths, _ = measure_cross_sections(-smoothed, lines.mask)
    ratios = (image_widths / predicted_widths).clip(
        1 / MAX_WIDTH_RATIO, MAX_WIDTH_RATIO
    )

    log_ratios = np.zeros_like(probability)
    log_ratios[*points.T] = np.log(ratios)
    is_measured = np.zeros_like(probability)
    is_measured[*points.T] = 1
    total = gaussian_blur(log_ratios, SMOOTHING_SIGMA_PX)
    count = gaussian_blur(is_measured, SMOOTHING_SIGMA_PX).clip(1e-6)
    return lines.spread(np.exp(total / count)).clip(max=1)


def narrow_vessels(
    vessel_fraction: np.ndarray, lines: CentreLines, ratios: np.ndarray
) -> np.ndarray:
    """Shrink each vessel towards its centre line.

    Parameters
    ----------
    vessel_fraction : (H, W) ndarray of float32
    lines : CentreLines
    ratios : (H, W) ndarray of float32
        The new width over the old one.

    Returns
    -------
    (H, W) ndarray of float32
    """
    offsets = np.indices(ratios.shape) - lines.nearest
    rows, columns = (lines.nearest + offsets / ratios).astype(np.float32)
    shrunk = cv2.remap(vessel_fraction, columns, rows, cv2.INTER_LINEAR)
    return np.minimum(vessel_fraction, shrunk)  # a far sample may hit another vessel


def _is_colour_photograph(image: np.ndarray) -> bool:
    """Return whether `image` is in colour, and not a grey image stored as RGB."""
    if image.ndim != 3:
        return False
    return bool((image[..., 0] != image[..., 1]).mean() > MIN_COLOURED_FRACTION)
