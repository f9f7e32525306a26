"""Conversion of a colour image to one channel."""

import numpy as np

from vessellib.image.hot_pixels import remove_hot_pixels

LUMINANCE_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601

# Set by hand. In the reddest photograph of ARIA that was tried, green has 0.12.
MIN_RELATIVE_SIGNAL = 0.045  # of the strongest channel; a weaker one is empty
MIN_SUBSTITUTE_SIGNAL = 0.25  # the same, for a channel that replaces an empty one
SUBSTITUTE_ORDER = (1, 0, 2)  # in fluorescence images, blue usually shows the nuclei
MIN_ANNOTATION_LEVEL = 0.25  # of the brightest value, in every channel at once
MAX_ANNOTATION_AREA = 0.05  # of the image, for a scale bar and text
SIGNAL_GRID_PX = 64

# Set by hand on ARIA, where green is clipped in up to 85% of a retina. In DRIVE and
# CHASE_DB1 that is at most 1%.
MIN_TISSUE_RED = 0.1  # of the largest red value
MAX_CLIPPED_GREEN = 0.03  # of a pixel's red value
MAX_CLIPPED_FRACTION = 0.02  # of the tissue
MAX_GREEN_EXCESS = 0.05  # the fraction of green that exceeds red; a stain has more
RED_WEIGHT = 0.2  # of the red that is added to a clipped green
RED = 0
GREEN = 1


def extract_channel(image: np.ndarray, channel: int) -> np.ndarray:
    """Return one channel of an image, without hot pixels.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    channel : int
        0 for red, 1 for green and 2 for blue. If that channel is empty, as in a
        fluorescence image saved in red, one that has a signal is used. Where the
        shadows of a photograph are 0 in green, red still shows the vessels, so a
        fraction of red is added to that photograph's green.

    Returns
    -------
    (H, W) ndarray
    """
    if image.ndim == 2:
        return remove_hot_pixels(image)
    signals = _measure_signals(image)
    if signals[channel] < MIN_RELATIVE_SIGNAL * signals.max():
        has_signal = signals >= MIN_SUBSTITUTE_SIGNAL * signals.max()
        channel = next(index for index in SUBSTITUTE_ORDER if has_signal[index])
    elif channel == GREEN and _is_green_clipped(image):
        photograph = remove_hot_pixels(image[..., [RED, GREEN]])
        return photograph @ np.array([RED_WEIGHT, 1], np.float32)
    return remove_hot_pixels(image[..., channel])


def compute_luminance(image: np.ndarray) -> np.ndarray:
    """Return the (H, W) luminance of a grey or RGB image, without hot pixels."""
    image = remove_hot_pixels(image)
    return image @ LUMINANCE_WEIGHTS if image.ndim == 3 else image


def _measure_signals(image: np.ndarray) -> np.ndarray:
    """Return each channel's standard deviation, without noise and white annotations.

    Noise is independent between adjacent pixels, so their covariance excludes it.
    """
    step = max(1, min(image.shape[:2]) // SIGNAL_GRID_PX)
    left = remove_hot_pixels(image[::step, :-1:step])
    right = remove_hot_pixels(image[::step, 1::step])
    pairs = np.stack([left, right], dtype=np.float64).reshape(2, -1, 3)
    pairs -= np.median(pairs[0], axis=0)
    is_white = (pairs > MIN_ANNOTATION_LEVEL * pairs.max()).all(axis=2).any(axis=0)
    if is_white.mean() < MAX_ANNOTATION_AREA:
        pairs = pairs[:, ~is_white]
    pairs -= pairs.mean(axis=1, keepdims=True)
    covariances = np.mean(pairs[0] * pairs[1], axis=0)
    return np.sqrt(covariances.clip(0))


def _is_green_clipped(image: np.ndarray) -> bool:
    """Return whether green is black in part of the tissue, and is no separate stain."""
    step = max(1, min(image.shape[:2]) // SIGNAL_GRID_PX)
    samples = remove_hot_pixels(image[::step, ::step, :2]).astype(np.float64)
    red, green = samples.reshape(-1, 2).T
    green_excess = (green - red).clip(0)
    if green_excess.sum() > MAX_GREEN_EXCESS * green.sum():
        return False
    is_tissue = red > MIN_TISSUE_RED * red.max()
    is_clipped = is_tissue & (green < MAX_CLIPPED_GREEN * red)
    return bool(is_clipped.sum() > MAX_CLIPPED_FRACTION * is_tissue.sum())
