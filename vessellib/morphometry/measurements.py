"""The table of measurements of a mask, in pixels and in micrometres."""

import math

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.image.filters import distance_transform
from vessellib.image.validation import MAX_VESSEL_CLASSES, validate_map, validate_mask
from vessellib.morphometry.centre_lines import CentreLines
from vessellib.morphometry.descriptors import (
    compute_box_dimension,
    compute_main_calibre,
)
from vessellib.morphometry.graph import SkeletonGraph

type Measurements = dict[str, float]
type PixelSize = float | tuple[float, float]

# Smaller holes are noise, not loops. Set by hand; `_fill_pinholes` needs it below 8.
MAX_PINHOLE_AREA_PX = 4


def measure(
    mask: np.ndarray,
    pixel_size_um: PixelSize | None = None,
    fov: np.ndarray | None = None,
) -> Measurements:
    """Measure a whole vessel tree.

    Parameters
    ----------
    mask : (H, W) ndarray of bool
        Values of 0 and 255 are accepted too. Classes from 1 to 4, such as arteries and
        veins, are merged.
    pixel_size_um : float or (float, float), optional
        The pixel spacing in micrometres, or an (x, y) pair: the spacing between
        columns and between rows. It adds the measurements in micrometres.
    fov : (H, W) ndarray of bool, optional
        The field of view, as in a `Segmentation`. The default is the whole image.

    Returns
    -------
    dict of str to float
        The manual's page "Measurements" defines each key.
    """
    return measure_with_segments(mask, pixel_size_um, fov)[0]


def measure_with_segments(
    mask: np.ndarray,
    pixel_size_um: PixelSize | None = None,
    fov: np.ndarray | None = None,
) -> tuple[Measurements, list[Measurements]]:
    """Measure a vessel tree, and each segment between branch points or end points.

    Parameters
    ----------
    mask : (H, W) ndarray of bool
    pixel_size_um : float or (float, float), optional
    fov : (H, W) ndarray of bool, optional
        As for `measure`.

    Returns
    -------
    tree : dict of str to float
        The result of `measure`.
    segments : list of dict of str to float
        The end points, length, mean width and tortuosity of each segment.
    """
    spacing = None if pixel_size_um is None else validate_pixel_size(pixel_size_um)
    mask = _merge_classes(mask)
    fov_area = mask.size
    if fov is not None:
        fov = validate_mask(fov, "fov", mask.shape)
        if not fov.any():
            raise InputError("fov is empty: the field of view has no pixels")
        mask = mask & fov
        fov_area = int(np.count_nonzero(fov))
    vessel_area = int(np.count_nonzero(mask))

    padded_mask = _fill_pinholes(np.pad(mask, 1))
    graph = SkeletonGraph(padded_mask, distance_transform(~padded_mask))
    degrees = np.array([len(incident) for incident in graph.segments_at.values()])
    lines = CentreLines(graph, padded_mask) if degrees.any() else None
    geometry, segments = _measure_geometry(graph, lines, scale=np.ones(2))
    tree = {
        "area_px": vessel_area,
        "density": vessel_area / fov_area,
        "length_px": geometry["length_px"],
        "segments": len(segments),
        "branch_points": int((degrees > 2).sum()),
        "end_points": int((degrees == 1).sum()),
        "mean_width_px": geometry["mean_width_px"],
        "calibre_px": geometry["calibre_px"],
        "tortuosity": geometry["tortuosity"],
        "fractal_dimension": geometry["fractal_dimension"],
        "fov_area_px": fov_area,
    }
    if spacing is None:
        return tree, segments

    # Measure in units of a pixel's longer side, and then convert to micrometres.
    x_um, y_um = spacing
    unit_um = max(x_um, y_um)
    scaled_segments = segments
    if x_um != y_um:
        scale = np.array([y_um, x_um]) / unit_um
        geometry, scaled_segments = _measure_geometry(graph, lines, scale)
    tree |= {
        "tortuosity": geometry["tortuosity"],
        "fractal_dimension": geometry["fractal_dimension"],
        "area_um2": vessel_area * (x_um * y_um),
        "length_um": geometry["length_px"] * unit_um,
        "mean_width_um": geometry["mean_width_px"] * unit_um,
        "calibre_um": geometry["calibre_px"] * unit_um,
        "fov_area_um2": fov_area * (x_um * y_um),
    }
    for segment, scaled in zip(segments, scaled_segments, strict=True):
        segment["tortuosity"] = scaled["tortuosity"]
        segment["length_um"] = scaled["length_px"] * unit_um
        segment["mean_width_um"] = scaled["mean_width_px"] * unit_um
    return tree, segments


def _measure_geometry(
    graph: SkeletonGraph, lines: CentreLines | None, scale: np.ndarray
) -> tuple[Measurements, list[Measurements]]:
    """Measure the tree and its segments; `scale` is a pixel's (height, width)."""
    points = graph.points * scale
    segments: list[Measurements] = []
    calibre = np.nan
    if lines is not None:
        dimensions = lines.measure_segments(scale)
        calibre = compute_main_calibre(dimensions, points)
        chords = np.where(dimensions.chords > 0, dimensions.chords, np.nan)
        # Remove the padding, and reorder (row, column) to (x, y).
        end_points = (dimensions.end_points[..., ::-1] - 1).round(1).reshape(-1, 4)
        tortuosities = dimensions.lengths / chords
        table = np.column_stack(
            [end_points, dimensions.lengths, dimensions.mean_widths, tortuosities]
        )
        names = ("x1", "y1", "x2", "y2", "length_px", "mean_width_px", "tortuosity")
        segments = [dict(zip(names, row, strict=True)) for row in table.tolist()]
    geometry = {
        "length_px": float(sum(segment["length_px"] for segment in segments)),
        "mean_width_px": _average_by_length(segments, "mean_width_px"),
        "calibre_px": calibre,
        # The harmonic mean equals the total length over the total of the chords.
        "tortuosity": _average_by_length(segments, "tortuosity", power=-1),
        "fractal_dimension": compute_box_dimension(points),
    }
    return geometry, segments


def _average_by_length(segments: list[Measurements], key: str, power: int = 1) -> float:
    """Return the length-weighted power mean of `key`, ignoring NaN."""
    defined = [segment for segment in segments if not math.isnan(segment[key])]
    if not defined:
        return np.nan
    values = np.array([segment[key] for segment in defined])
    lengths = np.array([segment["length_px"] for segment in defined])
    return float(np.average(values**power, weights=lengths) ** power)


def _fill_pinholes(mask: np.ndarray) -> np.ndarray:
    """Fill background components of up to `MAX_PINHOLE_AREA_PX` pixels."""
    background = (~mask).view(np.uint8)
    _, labels = cv2.connectedComponents(background, connectivity=4)
    # Only pixels beside a vessel are counted. A component with any other pixel has
    # at least eight of those.
    interior = cv2.erode(background, np.ones((3, 3), np.uint8))
    pixels = np.flatnonzero(background > interior)
    pixel_labels = labels.take(pixels)
    is_pinhole = np.bincount(pixel_labels) <= MAX_PINHOLE_AREA_PX
    filled = mask.copy()
    filled.put(pixels[is_pinhole.take(pixel_labels)], True)
    return filled


def _merge_classes(mask: np.ndarray) -> np.ndarray:
    """Return a binary mask or the union of a label map's classes, as booleans."""
    mask = validate_map(mask, "mask")
    if mask.dtype != bool and np.isin(mask, range(MAX_VESSEL_CLASSES + 1)).all():
        return mask > 0
    return validate_mask(mask)


def validate_pixel_size(pixel_size_um: PixelSize) -> tuple[float, float]:
    """Return the (x, y) spacing, or raise InputError unless both are positive."""
    message = (
        f"pixel_size_um={pixel_size_um!r}: the pixel size must be a finite number "
        "above 0, or an (x, y) pair of such numbers"
    )
    try:
        x_um, y_um = np.broadcast_to(np.asarray(pixel_size_um, float), 2).tolist()
    except TypeError, ValueError:
        raise InputError(message) from None
    if not (0 < x_um < np.inf and 0 < y_um < np.inf):
        raise InputError(message)
    return x_um, y_um
