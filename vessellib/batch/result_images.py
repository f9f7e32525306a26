"""The images that `segment_files` writes for each input, and their file names."""

from pathlib import Path

import cv2
import numpy as np

from vessellib.batch.jobs import MASK_SUFFIX
from vessellib.io.overlays import render_overlay
from vessellib.model import Segmentation

IMAGE_KINDS = ("mask", "overlay", "probability", "fov")

# All set by hand.
MAX_OVERLAY_SIDE_PX = 1400  # an overlay is only for viewing
OUTLINE_RGB = (255, 255, 0)
OUTLINE_WIDTH_FRACTION = 0.003  # of the longer side, so that a thumbnail shows it


def get_image_paths(directory: Path, mask_name: str) -> dict[str, Path]:
    """Return the path of each of the `IMAGE_KINDS` that belongs to a mask."""
    stem = mask_name.removesuffix(MASK_SUFFIX)
    return {kind: directory / f"{stem}_{kind}.png" for kind in IMAGE_KINDS}


def render_result_images(
    image: np.ndarray, segmentation: Segmentation, probability: bool, save_fov: bool
) -> dict[str, np.ndarray]:
    """Return the mask, the overlay and the optional images, by their kind."""
    overlay = render_overlay(image, segmentation.mask, MAX_OVERLAY_SIDE_PX)
    _draw_outline(overlay, segmentation.fov)
    images = {"mask": segmentation.mask, "overlay": overlay}
    if probability:
        levels = segmentation.probability * np.iinfo(np.uint16).max
        images["probability"] = (levels + 0.5).astype(np.uint16)
    if save_fov:
        images["fov"] = segmentation.fov
    return images


def _draw_outline(overlay: np.ndarray, fov: np.ndarray) -> None:
    """Colour the outermost pixels of `fov` in `overlay`, which may be smaller."""
    height, width = overlay.shape[:2]
    region = cv2.resize(
        fov.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT
    )
    line_width = max(1, round(OUTLINE_WIDTH_FRACTION * max(height, width)))
    kernel = np.ones((2 * line_width + 1, 2 * line_width + 1), np.uint8)
    interior = cv2.erode(region, kernel, borderValue=(0,))
    overlay[region > interior] = OUTLINE_RGB
