"""The field of view: the part of an image that shows tissue.

An outline is a convex polygon, stored as an (N, 2) array of x and y from 0 to 1, so
that it can be drawn at any resolution.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.image.apertures import find_apertures
from vessellib.image.filters import resize_image, scale_shape
from vessellib.image.frames import MIN_SIDE_PX, Window, find_content_window
from vessellib.image.hulls import find_convex_hulls
from vessellib.image.lens_rim import exclude_lens_rim
from vessellib.image.validation import validate_image

FULL_FRAME_OUTLINE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])

# Set by hand.
THUMBNAIL_PX = 600  # apertures are detected with the longer side at most this long
MIN_UNCROPPED_AREA = 0.5  # of the image; a view with a smaller bounding box is cropped
MIN_PANEL_EXTENT = 0.97  # a hull that fills this much of its bounding box is a panel
PANEL_INSET_PX = 2


@dataclass(frozen=True)
class View:
    """One aperture of an image: an eye or a panel.

    Attributes
    ----------
    window : tuple of slice
        The rows and columns of the image that hold the aperture.
    outline : (N, 2) ndarray
        The aperture's outline, relative to `window`.
    """

    window: Window
    outline: np.ndarray


def field_of_view(image: np.ndarray) -> np.ndarray:
    """Find where an image shows tissue.

    Frames, padding, a dark or white surround and a lens's rim are excluded.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray

    Returns
    -------
    (H, W) ndarray of bool
        All true if the image has no surround.
    """
    image = validate_image(image)
    fov = np.zeros(image.shape[:2], bool)
    for view in find_views(image):
        fov[view.window] |= fill_outline(view.outline, fov[view.window].shape)
    return fov


def find_views(image: np.ndarray, fov: np.ndarray | None = None) -> list[View]:
    """Find one view for each eye or panel of an image.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    fov : (H, W) ndarray of bool, optional
        A known field of view, whose parts are used in place of detected apertures.

    Returns
    -------
    list of View
        At least one.
    """
    window = find_content_window(image)
    content = image[window] if fov is None else fov[window]
    thumbnail = _make_thumbnail(content)
    if min(thumbnail.shape[:2]) < MIN_SIDE_PX:
        return [View(window, FULL_FRAME_OUTLINE)]

    if fov is None:
        hulls = _find_nested_apertures(thumbnail)
    else:
        hulls = find_convex_hulls(thumbnail > 0.5)
    outlines = [hull / _get_last_pixel(thumbnail.shape) for hull in hulls]
    if not outlines:
        return [View(window, FULL_FRAME_OUTLINE)]
    if len(outlines) == 1 and np.ptp(outlines[0], axis=0).prod() > MIN_UNCROPPED_AREA:
        return [View(window, outlines[0])]
    return [_crop_view(View(window, outline)) for outline in outlines]


def find_first_outline(image: np.ndarray) -> np.ndarray:
    """Return the outline of an image's first view, relative to the whole image."""
    view = find_views(image)[0]
    origin, extent = _get_origin_and_extent(view.window)
    last_pixel = _get_last_pixel(image.shape)
    return origin / last_pixel + view.outline * (extent / last_pixel)


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the inside of `outline` as a boolean mask of `shape[:2]`."""
    vertices = np.rint(outline * _get_last_pixel(shape)).astype(np.int32)
    canvas = np.zeros(shape[:2], np.uint8)
    return cv2.fillConvexPoly(canvas, vertices, 1).view(bool)


def extract_outline(fov: np.ndarray) -> np.ndarray:
    """Return the outline of a boolean mask: the inverse of `fill_outline`."""
    return find_convex_hulls(fov)[0] / _get_last_pixel(fov.shape)


def measure_field_size(outline: np.ndarray, shape: tuple[int, ...]) -> float:
    """Return the longer side of `outline` in pixels: a fundus photograph's diameter."""
    height, width = shape[:2]
    return float((np.ptp(outline, axis=0) * [width, height]).max())


def _make_thumbnail(image: np.ndarray) -> np.ndarray:
    """Return a float32 copy that is at most `THUMBNAIL_PX` a side."""
    longer_side = max(image.shape)
    step = max(1, longer_side // THUMBNAIL_PX)
    shape = scale_shape(image.shape, min(1, THUMBNAIL_PX / longer_side))
    return resize_image(image[::step, ::step], shape)


def _find_nested_apertures(image: np.ndarray) -> list[np.ndarray]:
    """Return the innermost apertures' hulls: a panel on a page may hold its own."""
    hulls = []
    for hull in find_apertures(image):
        area = cv2.contourArea(hull)
        box = cv2.minAreaRect(hull)
        is_rectangle = area > MIN_PANEL_EXTENT * np.prod(box[1])
        is_whole_image = area > MIN_PANEL_EXTENT * _get_last_pixel(image.shape).prod()
        if is_rectangle and not is_whole_image:
            hulls += _find_panel_apertures(image, cv2.boxPoints(box)) or [hull]
        else:
            hulls.append(exclude_lens_rim(image, hull))
    return hulls


def _find_panel_apertures(image: np.ndarray, corners: np.ndarray) -> list[np.ndarray]:
    """Return the apertures' hulls inside a rectangle, which may be rotated."""
    sides = corners[[1, 3]] - corners[0]
    lengths = np.linalg.norm(sides, axis=1)
    width, height = np.rint(lengths).astype(int) + 1 - 2 * PANEL_INSET_PX
    if min(width, height) < MIN_SIDE_PX:
        return []
    axes = sides / lengths[:, None]
    origin = corners[0] + PANEL_INSET_PX * axes.sum(axis=0)
    panel_to_image = np.column_stack([*axes, origin])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    panel = cv2.warpAffine(image, panel_to_image, (width, height), flags=flags)
    last_pixel = _get_last_pixel(image.shape)
    hulls = _find_nested_apertures(panel)
    return [(origin + hull @ axes).clip(0, last_pixel) for hull in hulls]


def _crop_view(view: View) -> View:
    """Return the same aperture, with the window shrunk to its bounding box."""
    origin, extent = _get_origin_and_extent(view.window)
    vertices = np.rint(origin + view.outline * extent).astype(int)
    left, top = vertices.min(axis=0)
    right, bottom = vertices.max(axis=0)
    window = (slice(top, bottom + 1), slice(left, right + 1))
    return View(window, (vertices - [left, top]) / [right - left, bottom - top])


def _get_origin_and_extent(window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of a window's first pixel, and the offset to its last."""
    rows, columns = window
    origin = np.array([columns.start, rows.start])
    return origin, np.array([columns.stop, rows.stop]) - 1 - origin


def _get_last_pixel(shape: tuple[int, ...]) -> np.ndarray:
    """Return the x and y of the bottom right pixel of an image of `shape`."""
    return np.array([shape[1] - 1, shape[0] - 1])
