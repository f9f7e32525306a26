"""The five vessel maps of Condurache and Aach (2006), section 2.

The paper describes each map in one sentence, so these are reconstructions. Every map
takes an image with dark vessels, and is high on the vessels.
"""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from vessellib.image.filters import gaussian_blur, make_disc, vesselness
from vessellib.image.preprocessing import PreprocessedImage

MAP_NAMES = ("tophat", "hessian", "homomorphic", "laplacian", "nonlinear")

# The paper gives no values, so all of these were set by hand. Lengths are in pixels
# at the working scale, and the offsets keep a black pixel finite.
DENOISING_SIGMA = 0.6
CLOSING_SIGMA = 1.0
CLOSING_RADIUS = 6
HESSIAN_SIGMAS = (1, 1.6, 2.6)
HOMOMORPHIC_SIGMA = 8
HOMOMORPHIC_OFFSET = 0.02
PYRAMID_LEVEL_COUNT = 3
LINE_RADIUS = 5
LINE_ANGLE_COUNT = 8
LOCAL_MEAN_SIGMA = 4
ILLUMINATION_SIGMA = 16
ILLUMINATION_OFFSET = 0.04
STATISTICS_STRIDE = 3  # the median and the spread come from every ninth pixel
MIN_SPREAD = 1e-3


def compute_tophat_map(image: np.ndarray) -> np.ndarray:
    """Enhance dark structures that are narrower than a disc: the black top-hat.

    Parameters
    ----------
    image : (H, W) ndarray of float32

    Returns
    -------
    (H, W) ndarray of float32
        The morphological closing minus the image.
    """
    smoothed = gaussian_blur(image, CLOSING_SIGMA)
    closed = cv2.morphologyEx(smoothed, cv2.MORPH_CLOSE, make_disc(CLOSING_RADIUS))
    return closed - gaussian_blur(image, DENOISING_SIGMA)


def compute_hessian_map(tophat: np.ndarray) -> np.ndarray:
    """Enhance the ridges of the top-hat by their curvature, at three scales.

    Parameters
    ----------
    tophat : (H, W) ndarray of float32
        The result of `compute_tophat_map`.

    Returns
    -------
    (H, W) ndarray of float32
        The maximum over sigma of sigma**1.5 times the Hessian's larger eigenvalue.
    """
    # `vesselness` responds to dark lines, and includes a factor of sigma**2.
    responses = (vesselness(-tophat, sigma) / sigma**0.5 for sigma in HESSIAN_SIGMAS)
    return reduce(np.maximum, responses)


def compute_homomorphic_map(image: np.ndarray) -> np.ndarray:
    """Remove multiplicative illumination by a high-pass filter of the logarithm.

    Parameters
    ----------
    image : (H, W) ndarray of float32
        Intensities from 0 to 1.

    Returns
    -------
    (H, W) ndarray of float32
    """
    log_image = np.log(image + HOMOMORPHIC_OFFSET)
    log_illumination = gaussian_blur(log_image, HOMOMORPHIC_SIGMA)
    return log_illumination - gaussian_blur(log_image, DENOISING_SIGMA)


def compute_laplacian_map(image: np.ndarray) -> np.ndarray:
    """Sum the three finest levels of the Laplacian pyramid, at full resolution.

    Parameters
    ----------
    image : (H, W) ndarray of float32

    Returns
    -------
    (H, W) ndarray of float32
        The pyramid's low-pass residual minus the image: the sum, negated.
    """
    pyramid = [image]
    for _ in range(PYRAMID_LEVEL_COUNT):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    low_pass = pyramid.pop()
    for level in reversed(pyramid):
        low_pass = cv2.pyrUp(low_pass, dstsize=level.shape[::-1])
    return low_pass - gaussian_blur(image, DENOISING_SIGMA)


def compute_nonlinear_map(tophat: np.ndarray) -> np.ndarray:
    """Enhance elongated structures of the top-hat by a nonlinear high-pass filter.

    Parameters
    ----------
    tophat : (H, W) ndarray of float32
        The result of `compute_tophat_map`.

    Returns
    -------
    (H, W) ndarray of float32
        The largest mean along a short line in eight directions, minus the local mean.
    """
    offsets = np.arange(-LINE_RADIUS, LINE_RADIUS + 1)
    rows, columns = np.meshgrid(offsets, offsets, indexing="ij")
    line_means = []
    for angle in np.arange(LINE_ANGLE_COUNT) * np.pi / LINE_ANGLE_COUNT:
        distance_to_line = np.abs(rows * np.cos(angle) - columns * np.sin(angle))
        kernel = (1 - distance_to_line).clip(0) * make_disc(LINE_RADIUS)
        line_means.append(cv2.filter2D(tophat, -1, kernel / kernel.sum()))
    return reduce(np.maximum, line_means) - gaussian_blur(tophat, LOCAL_MEAN_SIGMA)


def compute_vessel_maps(
    preprocessed: PreprocessedImage, names: Sequence[str] = MAP_NAMES
) -> np.ndarray:
    """Compute the feature vector of every pixel.

    Parameters
    ----------
    preprocessed : PreprocessedImage
    names : sequence of str
        N of the `MAP_NAMES`.

    Returns
    -------
    (H, W, N) ndarray of float32
        Inside the field of view, each map has a median of 0 and a mean absolute
        deviation of 1.
    """
    illumination = gaussian_blur(preprocessed.grey, ILLUMINATION_SIGMA)
    # The square root corrects only in part: a full division amplifies dark noise.
    corrected = preprocessed.grey / (illumination + ILLUMINATION_OFFSET) ** 0.5
    tophat = compute_tophat_map(corrected)
    map_functions = {
        "tophat": lambda: tophat,
        "hessian": lambda: compute_hessian_map(tophat),
        "homomorphic": lambda: compute_homomorphic_map(preprocessed.grey),
        "laplacian": lambda: compute_laplacian_map(corrected),
        "nonlinear": lambda: compute_nonlinear_map(tophat),
    }
    maps = [_standardise_map(map_functions[name](), preprocessed.fov) for name in names]
    return np.moveaxis(np.stack(maps), 0, -1)


def _standardise_map(vessel_map: np.ndarray, fov: np.ndarray) -> np.ndarray:
    """Subtract the median inside `fov`, and divide by the mean absolute deviation."""
    grid = np.s_[::STATISTICS_STRIDE, ::STATISTICS_STRIDE]
    values = vessel_map[grid][fov[grid]]
    median = np.median(values)
    spread = np.abs(values - median).mean()
    return (vessel_map - median) / max(spread, MIN_SPREAD)
