"""Detection of apertures: convex regions of tissue in a uniform surround.

Every intensity is measured from the surround's level, in units of the tissue's
level. The result therefore does not depend on an image's gain, nor on its offset
unless the surround is uneven.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.image.hulls import find_contours, find_convex_hulls, sum_hull_areas

# All constants were set by hand. Those for dim tissue were tuned on ARIA, FIVES and
# VEVIO, with changes of gain, gamma, offset, rotation and JPEG compression.

# The surround.
CORNERS_PER_SIDE = 25  # a corner sample is 1 / 25 of the shorter side wide
RANGE_PERCENTILES = (2, 98)  # the ends of the value range
NOISE_PERCENTILE = 90  # of a surround's distance from its level
MAX_SURROUND_POSITION = 0.12  # from either end of the value range, as a fraction
MAX_SURROUND_NOISE = 0.15  # of the tissue level
MAX_GREY_SURROUND_NOISE = 0.09  # the same, if it is not dark; tuned on CHASE_DB1
MAX_PARTIAL_SURROUND_NOISE = 0.025  # the same, if it fills only some corners
MAX_DARK_LEVEL = 0.4  # of the tissue's brightness, for one corner or an inner surround
MAX_CORNER_DIFFERENCE = 0.03  # among corners of one surround, of the value range

# The tissue level: a percentile of the distance from the surround's level.
TISSUE_PERCENTILE = 80
PEAK_PERCENTILE = 99
MIN_TISSUE_OF_PEAK = 0.1  # below this, the surround covers most of the image
SMALL_TISSUE_OF_PEAK = 0.8  # the tissue level in that case

# The threshold between surround and tissue.
TISSUE_THRESHOLD = 0.11  # of the tissue level
DIM_TISSUE_THRESHOLD = 0.015  # the same, where all nearby tissue is dim
NOISE_FACTOR = 1.5  # multiple of the surround's noise that is added to both
GLOW_RADIUS_PX = 15  # how far bright tissue scatters light into the surround

# The shape of an aperture.
MIN_COMPONENT_AREA = 0.3  # of the largest component; smaller ones are text or glare
MIN_SOLIDITY = 0.85  # area over the area of the convex hull
MIN_AREA = 0.02  # of the image
LARGE_AREA = 0.2  # of the image
MIN_AREA_OF_FOREGROUND = 0.7  # required of an aperture that is not large
MAX_ASPECT_RATIO = 4
MIN_RIM_STEP = 0.08  # of the tissue level, across 5 pixels
MIN_RIM_SHARPNESS = 0.25  # fraction of the rim that has such a step
COMPLETE_RIM_SHARPNESS = 0.9  # from this fraction on, no dim tissue lies beyond

# A second surround inside an outline: a scan that was rotated onto a canvas.
OUTERMOST_PERCENTILE = 97  # of the distance from the centre; pixels beyond are sampled
MAX_OUTERMOST_RADIUS = 0.97  # of the largest; above it, the outline has no corners
MIN_INNER_AREA = 0.55  # of the outline's area
MAX_INNER_AREA = 0.92

SQUARE = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Surround:
    """An image's distance from its surround's level, with two reference values."""

    distance: np.ndarray  # (H, W); positive in tissue, whether darker or brighter
    tissue_level: float  # the typical distance of tissue
    noise: float  # the distance that the surround itself reaches


def find_apertures(image: np.ndarray) -> list[np.ndarray]:
    """Find the convex hulls of the tissue, if the image has a surround.

    A surround is uniform, is dark or white, fills at least two corners (or one, if
    its rim is sharp), and ends at a convex rim. Shading and bright vessels on a black
    background do not qualify.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray of float32
        At most about 600 pixels a side.

    Returns
    -------
    list of (N, 2) ndarray
        The x and y of each hull's vertices. Empty if there is no surround.
    """
    grey = cv2.transform(image, np.ones((1, 3))) if image.ndim == 3 else image
    grey = cv2.medianBlur(grey, 3)
    # A scan may have an uneven frame around its surround, so look inside that first.
    margin = min(grey.shape) // CORNERS_PER_SIDE
    height, width = grey.shape
    interior = grey[margin : height - margin, margin : width - margin]

    candidates = [
        (interior, _sample_corners(interior), MAX_SURROUND_NOISE),
        (grey, _sample_corners(grey), MAX_SURROUND_NOISE),
        (grey, _select_darkest_corners(grey), MAX_PARTIAL_SURROUND_NOISE),
    ]
    for region, corners, max_noise in candidates:
        if len(corners) < 2:
            continue
        surround = _estimate_surround(grey, region, corners)
        if surround is None or surround.noise >= max_noise * surround.tissue_level:
            continue
        hulls = _find_tissue_hulls(surround)
        if len(hulls) == 1:
            return _find_inner_apertures(grey, hulls[0]) or hulls
        if hulls:
            return hulls
    # In a grey image, a dark corner that is not flat may be anatomy, as a diaphragm is.
    has_colour = image.ndim == 3 and (image[..., 0] != image[..., 1]).any()
    max_noise = MAX_SURROUND_NOISE if has_colour else MAX_PARTIAL_SURROUND_NOISE
    return _find_apertures_from_one_corner(grey, max_noise)


def _sample_corners(grey: np.ndarray) -> np.ndarray:
    """Return the four corners of `grey` as a (4, size, size) array."""
    size = max(2, min(grey.shape) // CORNERS_PER_SIDE)
    ends = (slice(None, size), slice(-size, None))
    return np.stack([grey[rows, columns] for rows in ends for columns in ends])


def _select_darkest_corners(grey: np.ndarray) -> np.ndarray:
    """Return the corners that match the darkest: the others hold tissue or text."""
    corners = _sample_corners(grey)
    low, high = np.percentile(grey[::4, ::4], RANGE_PERCENTILES)
    levels = np.percentile(corners, NOISE_PERCENTILE, axis=(1, 2))
    return corners[levels <= low + MAX_CORNER_DIFFERENCE * (high - low)]


def _estimate_surround(
    grey: np.ndarray, region: np.ndarray, corners: np.ndarray
) -> Surround | None:
    """Return the surround in the `corners` of `region`, or None if they show none."""
    level = np.median(corners)
    low, high = np.percentile(region[::4, ::4], RANGE_PERCENTILES)
    if min(level - low, high - level) >= MAX_SURROUND_POSITION * (high - low):
        return None

    sign = 1 if level - low < high - level else -1
    distance = sign * (grey - level)
    percentiles = [TISSUE_PERCENTILE, PEAK_PERCENTILE]
    tissue_level, peak = np.percentile(distance[::4, ::4], percentiles)
    if tissue_level < MIN_TISSUE_OF_PEAK * peak:
        tissue_level = SMALL_TISSUE_OF_PEAK * peak
    noise = np.percentile(sign * (corners - level), NOISE_PERCENTILE)
    is_dark = level < MAX_DARK_LEVEL * tissue_level
    if not is_dark and noise > MAX_GREY_SURROUND_NOISE * tissue_level:
        return None  # these are the vignetted corners of a crop
    return Surround(distance, tissue_level, noise)


def _find_tissue_hulls(surround: Surround) -> list[np.ndarray]:
    """Return the hulls of the tissue, or an empty list if it is not an aperture."""
    threshold = TISSUE_THRESHOLD * surround.tissue_level
    hulls, sharpness = _threshold_tissue(surround, threshold)
    if sharpness >= COMPLETE_RIM_SHARPNESS:
        return hulls

    # Uneven light can leave one side of a retina nearly black. There, the threshold
    # follows the brightest tissue nearby, down to a floor.
    glow_kernel = np.ones((2 * GLOW_RADIUS_PX + 1,) * 2, np.uint8)
    local_peak = cv2.dilate(surround.distance, glow_kernel)
    floor = DIM_TISSUE_THRESHOLD * surround.tissue_level
    local_threshold = np.clip(TISSUE_THRESHOLD * local_peak, floor, threshold)
    dim_hulls, dim_sharpness = _threshold_tissue(surround, local_threshold)
    # Shading never levels off, so a flat surround needs no sharp rim.
    is_flat = surround.noise < floor
    if dim_hulls and (is_flat or dim_sharpness >= MIN_RIM_SHARPNESS):
        return dim_hulls
    return hulls if sharpness >= MIN_RIM_SHARPNESS else []


def _find_inner_apertures(grey: np.ndarray, hull: np.ndarray) -> list[np.ndarray]:
    """Return the hulls of the tissue, if `hull` encloses a dark surround of its own."""
    canvas = cv2.fillConvexPoly(np.zeros(grey.shape, np.uint8), hull, 1)
    is_inside = cv2.erode(canvas, SQUARE, iterations=2) > 0
    rows, columns = np.nonzero(is_inside[::4, ::4])
    if len(rows) == 0:
        return []
    values = grey[::4, ::4][rows, columns]
    radii = np.hypot(rows - rows.mean(), columns - columns.mean())
    outermost_radius = np.percentile(radii, OUTERMOST_PERCENTILE)
    if outermost_radius > MAX_OUTERMOST_RADIUS * radii.max():
        return []
    outermost = values[radii >= outermost_radius]
    level = np.median(outermost)
    brightness = np.percentile(values, TISSUE_PERCENTILE)
    if level >= MAX_DARK_LEVEL * brightness:
        return []

    distance = np.where(is_inside, grey - level, 0)
    noise = np.percentile(outermost - level, NOISE_PERCENTILE)
    hulls = _find_sharp_hulls(Surround(distance, brightness - level, noise))
    area = sum_hull_areas(hulls) / np.count_nonzero(is_inside)
    return hulls if MIN_INNER_AREA < area < MAX_INNER_AREA else []


def _find_apertures_from_one_corner(
    grey: np.ndarray, max_noise: float
) -> list[np.ndarray]:
    """Return the hulls of the tissue, if the darkest corner shows a surround."""
    corners = _sample_corners(grey)
    darkest = corners[corners.mean(axis=(1, 2)).argmin()]
    brightness = np.percentile(grey[::4, ::4], TISSUE_PERCENTILE)
    if np.median(darkest) >= MAX_DARK_LEVEL * brightness:
        return []
    surround = _estimate_surround(grey, grey, darkest)
    if surround is None or surround.noise >= max_noise * surround.tissue_level:
        return []
    return _find_sharp_hulls(surround)


def _find_sharp_hulls(surround: Surround) -> list[np.ndarray]:
    """Return the hulls of the tissue, if its whole rim is an intensity step."""
    threshold = TISSUE_THRESHOLD * surround.tissue_level
    hulls, sharpness = _threshold_tissue(surround, threshold)
    return hulls if sharpness >= COMPLETE_RIM_SHARPNESS else []


def _threshold_tissue(
    surround: Surround, threshold: float | np.ndarray
) -> tuple[list[np.ndarray], float]:
    """Return the hulls above `threshold` and the noise, and their rim's sharpness."""
    noise_margin = NOISE_FACTOR * surround.noise
    hulls, contours = _fit_hulls(surround.distance > threshold + noise_margin)
    return hulls, _measure_rim_sharpness(contours, surround)


def _fit_hulls(foreground: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the hulls and contours of the aperture-shaped parts of `foreground`."""
    foreground = cv2.morphologyEx(foreground.view(np.uint8), cv2.MORPH_OPEN, SQUARE) > 0
    contours = find_contours(foreground)
    largest_area = max(map(cv2.contourArea, contours), default=0)
    contours = [
        contour
        for contour in contours
        if cv2.contourArea(contour) > MIN_COMPONENT_AREA * largest_area
    ]
    canvas = np.zeros(foreground.shape, np.uint8)
    filled = cv2.drawContours(canvas, contours, -1, 1, cv2.FILLED) > 0
    hulls = find_convex_hulls(filled)
    if not _has_aperture_shape(filled, foreground, hulls):
        return [], []
    return hulls, contours


def _has_aperture_shape(
    filled: np.ndarray, foreground: np.ndarray, hulls: list[np.ndarray]
) -> bool:
    """Return whether `filled` is convex, large and compact, unlike vessels."""
    area = np.count_nonzero(filled)
    if area < MIN_SOLIDITY * sum_hull_areas(hulls) or area <= MIN_AREA * filled.size:
        return False
    is_large = area >= LARGE_AREA * filled.size
    if not is_large and area < MIN_AREA_OF_FOREGROUND * np.count_nonzero(foreground):
        return False
    box_sizes = [cv2.minAreaRect(hull)[1] for hull in hulls]
    return all(max(size) <= MAX_ASPECT_RATIO * min(size) for size in box_sizes)


def _measure_rim_sharpness(contours: list[np.ndarray], surround: Surround) -> float:
    """Return the fraction of `contours`, off the image's border, that is a step."""
    if not contours:
        return 0.0
    rim = np.vstack(contours)
    height, width = surround.distance.shape
    is_interior = ((rim > 0) & (rim < [width - 1, height - 1])).all(axis=1)
    if not is_interior.any():
        return 0.0
    columns, rows = rim[is_interior].T
    steps = cv2.morphologyEx(surround.distance, cv2.MORPH_GRADIENT, SQUARE)
    return float(np.mean(steps[rows, columns] > MIN_RIM_STEP * surround.tissue_level))
