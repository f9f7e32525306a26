"""Image filters that several methods share. Images are float32, with dark vessels."""

import cv2
import numpy as np

MAX_DIRECT_SIGMA_PX = 8  # set by hand; from here on, a blur runs on a smaller copy
REDUCED_SIGMA_PX = 4  # the blur's sigma in that copy
MAX_REMAP_SIDE = 2**15 - 2  # OpenCV's limit on both the source and the result


def resize_image(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize to `shape[:2]` as float32: by area if smaller, and else bilinearly."""
    height, width = shape[:2]
    method = cv2.INTER_AREA if height < array.shape[0] else cv2.INTER_LINEAR
    array = array.astype(np.float32, copy=False)
    return cv2.resize(array, (width, height), interpolation=method)


def scale_shape(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    """Return the height and width of `shape` times `factor`, each at least 1."""
    return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))


def gaussian_blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Blur with a Gaussian of `sigma` pixels, in a time that `sigma` does not raise."""
    if sigma < MAX_DIRECT_SIGMA_PX:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    reduced = resize_image(image, scale_shape(image.shape, REDUCED_SIGMA_PX / sigma))
    blurred = cv2.GaussianBlur(reduced, (0, 0), REDUCED_SIGMA_PX)
    return resize_image(blurred, image.shape)


def masked_gaussian_blur(
    image: np.ndarray, region: np.ndarray, sigma: float
) -> np.ndarray:
    """Compute the local mean of the pixels in `region`, by normalised convolution.

    The result extends several `sigma` beyond `region`, and is 0 farther out.
    """
    weight = region.astype(np.float32)
    return gaussian_blur(image * weight, sigma) / (gaussian_blur(weight, sigma) + 1e-6)


def vesselness(image: np.ndarray, sigma: float) -> np.ndarray:
    """Compute the Hessian's larger eigenvalue, which is high along a dark line.

    Parameters
    ----------
    image : (H, W) ndarray of float32
    sigma : float
        The scale in pixels. The result is multiplied by its square, so that scales
        can be compared.

    Returns
    -------
    (H, W) ndarray of float32
    """
    smooth = gaussian_blur(image, sigma)
    # Each of these Sobel kernels has a gain of 4.
    half_xx = cv2.Sobel(smooth, cv2.CV_32F, 2, 0, scale=sigma**2 / 8)
    half_yy = cv2.Sobel(smooth, cv2.CV_32F, 0, 2, scale=sigma**2 / 8)
    xy = cv2.Sobel(smooth, cv2.CV_32F, 1, 1, scale=sigma**2 / 4)
    return half_xx + half_yy + cv2.magnitude(half_xx - half_yy, xy)


def make_disc(radius: int) -> np.ndarray:
    """Return a disc as a uint8 structuring element of side `2 * radius + 1`."""
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (rows**2 + columns**2 <= radius**2 + radius / 2).astype(np.uint8)


def dilate_mask(mask: np.ndarray, radius: int) -> np.ndarray:
    """Dilate a binary mask with a disc.

    Parameters
    ----------
    mask : (H, W) ndarray of bool
    radius : int
        Radius of the structuring element, in pixels.

    Returns
    -------
    (H, W) ndarray of bool
    """
    return cv2.dilate(mask.astype(np.uint8), make_disc(radius)) > 0


def find_pixels(mask: np.ndarray) -> np.ndarray:
    """Return the same (N, 2) rows and columns as `np.argwhere`, but faster."""
    return np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1]))


def distance_transform(mask: np.ndarray) -> np.ndarray:
    """Compute each pixel's Euclidean distance from the nearest pixel of a mask.

    Parameters
    ----------
    mask : (H, W) ndarray of bool

    Returns
    -------
    (H, W) ndarray of float32
    """
    outside = (~mask).astype(np.uint8)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last bit depends on the array's address, which would keep a seeded
    # training from repeating. A squared distance is an integer, so round that.
    np.square(distance, out=distance)
    np.rint(distance, out=distance)
    return np.sqrt(distance, out=distance)


def sample_bilinear(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Interpolate an image bilinearly.

    Parameters
    ----------
    image : (H, W) ndarray
        Floating-point or signed, and at least 2 pixels a side. Its border values
        continue outside it.
    points : (..., 2) ndarray of float
        Rows and columns. Sampling is fastest if they and `image` are float32.

    Returns
    -------
    (...) ndarray of float
    """
    rows = points[..., 0]
    columns = points[..., 1]
    # With any other type, OpenCV rounds the coordinates or the result.
    if image.dtype == points.dtype == np.float32 and max(image.shape) <= MAX_REMAP_SIDE:
        return _remap(image, rows.ravel(), columns.ravel()).reshape(rows.shape)

    height, width = image.shape
    rows = rows.clip(0, height - 1)
    columns = columns.clip(0, width - 1)
    top = np.minimum(np.floor(rows), height - 2)
    left = np.minimum(np.floor(columns), width - 2)
    column_weight = columns - left
    pixels = image.ravel()

    def interpolate_row(left_index: np.ndarray) -> np.ndarray:
        left_value = pixels[left_index]
        return left_value + column_weight * (pixels[left_index + 1] - left_value)

    top_left_index = top.astype(int) * width + left.astype(int)
    upper = interpolate_row(top_left_index)
    lower = interpolate_row(top_left_index + width)
    return upper + (rows - top) * (lower - upper)


def _remap(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return OpenCV's bilinear values at 1-D arrays of float32 coordinates."""
    values = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), MAX_REMAP_SIDE):
        chunk = slice(start, start + MAX_REMAP_SIDE)
        values[chunk] = cv2.remap(
            image,
            columns[None, chunk],
            rows[None, chunk],
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
    return values


def hysteresis_threshold(
    score: np.ndarray, pessimist: float, optimist: float
) -> np.ndarray:
    """Keep the optimist's pixels that are connected to one of the pessimist's.

    Parameters
    ----------
    score : (H, W) ndarray
    pessimist, optimist : float
        The high and the low threshold.

    Returns
    -------
    (H, W) ndarray of bool
    """
    candidates = score >= optimist
    if pessimist <= optimist:
        return candidates
    label_count, labels = cv2.connectedComponents(
        candidates.view(np.uint8), connectivity=8
    )
    is_confirmed = np.zeros(label_count, bool)
    is_confirmed[labels[score >= pessimist]] = True
    return is_confirmed[labels]
