"""8-bit renderings of images and masks, for display."""

import cv2
import numpy as np

# A vessel pixel is displayed as TINT_IMAGE_WEIGHT * pixel + TINT_RGB. Set by hand.
TINT_IMAGE_WEIGHT = 0.4
TINT_RGB = (0, 140, 153)


def convert_to_rgb8(image: np.ndarray) -> np.ndarray:
    """Convert an image to 8-bit RGB.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
        Any type other than uint8 is stretched from its minimum to its maximum.

    Returns
    -------
    (H, W, 3) ndarray of uint8
        A new array.
    """
    if image.dtype != np.uint8:
        image = image.astype(np.float32)
        image = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    return image.copy()


def render_overlay(
    image: np.ndarray, mask: np.ndarray, max_side: int | None = None
) -> np.ndarray:
    """Tint the vessels of an image cyan.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    mask : (H, W) ndarray of bool
    max_side : int, optional
        The overlay is downscaled so that no side is longer, in pixels.

    Returns
    -------
    (H, W, 3) ndarray of uint8
    """
    rgb = convert_to_rgb8(image)
    tint_matrix = np.column_stack([TINT_IMAGE_WEIGHT * np.eye(3), TINT_RGB])
    overlay = cv2.copyTo(cv2.transform(rgb, tint_matrix), mask.view(np.uint8), rgb)
    if max_side is None or max(mask.shape) <= max_side:
        return overlay
    scale = max_side / max(mask.shape)
    size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
    return cv2.resize(overlay, size, interpolation=cv2.INTER_AREA)
