"""Masks, labels, scribbles and paths as 8-bit RGB images, in the book's palette."""

from collections.abc import Sequence

import cv2
import numpy as np

from vesselbook import palette
from vesselbook.palette import Colour
from vessellib.image.filters import dilate_mask
from vessellib.io.overlays import convert_to_rgb8, render_overlay
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.samples import Sample
from vessellib.sequences import Arrays

# Set by hand. Lines grow with the image, so that they stay visible in a small panel.
IMAGE_PX_PER_STROKE_RADIUS = 450
IMAGE_PX_PER_PATH_WIDTH = 300
STRETCH_PERCENTILES = (0.5, 99.5)
# The grey level of a locally normalised image: its value at 0, and its slope.
NORMALISED_GREY_OFFSET = 150
NORMALISED_GREY_GAIN = 35


def render_image(image: np.ndarray) -> np.ndarray:
    """Return any image, mask, scribble or map as (H, W, 3) uint8.

    A 2-D array with values from 0 to 1 keeps that scale. Any other is stretched
    between `STRETCH_PERCENTILES`, or over its full range if it holds labels.
    """
    if image.ndim == 3:
        return convert_to_rgb8(image)
    values = image.astype(float)
    if values.min() >= 0 and values.max() <= 1:
        low = 0.0
        high = 1.0
    elif image.dtype == np.uint8 and len(np.unique(image)) <= 3:
        low = 0.0
        high = values.max()
    else:
        low, high = np.percentile(values, STRETCH_PERCENTILES)
    scaled = (values - low) / (high - low or 1)
    return convert_to_rgb8((255 * scaled.clip(0, 1)).astype(np.uint8))


def render_normalised_image(image: np.ndarray) -> np.ndarray:
    """Return a locally normalised (H, W) image as RGB, on a fixed grey scale."""
    grey = NORMALISED_GREY_OFFSET + NORMALISED_GREY_GAIN * image
    return convert_to_rgb8(grey.clip(0, 255).astype(np.uint8))


def render_errors(mask: np.ndarray, ground_truth: np.ndarray) -> np.ndarray:
    """Colour two (H, W) boolean masks' agreement as in `ERROR_LEGEND`."""
    rgb = np.full((*mask.shape, 3), palette.TRUE_NEGATIVE, np.uint8)
    rgb[mask & ground_truth] = palette.TRUE_POSITIVE
    rgb[mask & ~ground_truth] = palette.FALSE_POSITIVE
    rgb[~mask & ground_truth] = palette.FALSE_NEGATIVE
    return rgb


def render_error_map(mask: np.ndarray, sample: Sample) -> np.ndarray:
    """Return the errors of `mask`, or an overlay if `sample` has no ground truth."""
    if sample.has_mask:
        return render_errors(mask, sample.mask)
    return render_overlay(sample.image, mask)


def get_error_legend(sample: Sample) -> dict[str, Colour]:
    """Return the legend of ``render_error_map(mask, sample)``."""
    return palette.ERROR_LEGEND if sample.has_mask else palette.OVERLAY_LEGEND


def render_labels(labels: np.ndarray) -> np.ndarray:
    """Colour (H, W) labels as in `LABEL_LEGEND`."""
    return render_soft_labels(labels == VESSEL, labels == BACKGROUND)


def render_soft_labels(vessel: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Blend the colours of `LABEL_LEGEND` by two (H, W) weights from 0 to 1."""
    weights = np.dstack([vessel, background]).astype(float)
    colours = np.array([palette.VESSEL, palette.BACKGROUND_REGION])
    rgb = palette.UNLABELLED + weights @ (colours - palette.UNLABELLED)
    return rgb.clip(0, 255).round().astype(np.uint8)


def draw_scribble(
    image: np.ndarray, scribble: np.ndarray, thicken: bool = True
) -> np.ndarray:
    """Return a copy of `image` with strokes coloured as in `SCRIBBLE_LEGEND`.

    With `thicken`, the strokes are dilated to stay visible in a reduced image.
    """
    rgb = convert_to_rgb8(image)
    radius = max(1, max(scribble.shape) // IMAGE_PX_PER_STROKE_RADIUS) if thicken else 0
    rgb[dilate_mask(scribble == BACKGROUND, radius)] = palette.BACKGROUND
    rgb[dilate_mask(scribble == VESSEL, radius)] = palette.VESSEL
    return rgb


def draw_paths(
    image: np.ndarray,
    paths: Arrays,
    accepted: Sequence[bool] | None = None,
    endpoints_only: bool = False,
) -> np.ndarray:
    """Return a copy of `image` with paths and their endpoints.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    paths : sequence of (N, 2) ndarray
        The row and column of each point.
    accepted : sequence of bool, optional
        A path is `palette.VESSEL` if it is accepted, and else `palette.HIGHLIGHT`.
    endpoints_only : bool
        Whether to draw only the two clicks of each path.

    Returns
    -------
    (H, W, 3) ndarray of uint8
    """
    rgb = convert_to_rgb8(image)
    width = 1 + max(rgb.shape) // IMAGE_PX_PER_PATH_WIDTH
    for index, path in enumerate(paths):
        is_accepted = accepted is None or accepted[index]
        colour = palette.VESSEL if is_accepted else palette.HIGHLIGHT
        xy = path[:, ::-1].astype(np.int32)
        for endpoint in xy[[0, -1]].tolist():
            cv2.circle(rgb, endpoint, 2 * width, colour, cv2.FILLED)
        if not endpoints_only:
            cv2.polylines(rgb, [xy], isClosed=False, color=colour, thickness=width)
    return rgb


def draw_outline(
    image: np.ndarray, region: np.ndarray, colour: Colour = palette.HIGHLIGHT
) -> np.ndarray:
    """Return a copy of `image` with the border pixels of an (H, W) boolean `region`."""
    rgb = convert_to_rgb8(image)
    contours, _ = cv2.findContours(
        region.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    return cv2.drawContours(rgb, contours, -1, colour)
