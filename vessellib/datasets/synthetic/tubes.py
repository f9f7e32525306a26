"""Rendering of tubes: their absorption, and their coverage of each pixel."""

from typing import NamedTuple

import numpy as np

FAR_DISTANCE = 99  # of a pixel that is near no tube
DEPTH_STEPS_PER_PIXEL = 64  # the resolution at which overlapping discs are compared
SEGMENT_HALF_LENGTH = 0.6  # over half a step, so that a curved axis has no gaps
REFERENCE_RADIUS = 3  # a tube of this radius has an absorption of 1 on its axis


class Tube(NamedTuple):
    """A chain of N discs, one pixel apart: (N, 2) `centres` and (N,) `radii`."""

    centres: np.ndarray
    radii: np.ndarray


def render_tubes(
    tubes: list[Tube],
    size: int,
    radius_exponent: float = 1,
    profile_exponent: float = 0.5,
    reflex_strength: np.ndarray | float = 0,
    reflex_width: float = 0.3,
) -> tuple[np.ndarray, np.ndarray]:
    """Render tubes with antialiased edges.

    Parameters
    ----------
    tubes : list of Tube
    size : int
        Side of the image, in pixels.
    radius_exponent : float
        Absorption grows with the radius to this power.
    profile_exponent : float
        0.5 gives the path length through a cylinder, and 0 a flat profile.
    reflex_strength : float, or (size, size) ndarray
        The fraction of absorption that the central light reflex of a wide tube removes.
    reflex_width : float
        The width of that reflex, relative to the tube's.

    Returns
    -------
    absorption : (size, size) ndarray of float32
    coverage : (size, size) ndarray of float32
        The fraction of each pixel that lies inside a tube.
    """
    distance, radius = measure_nearest_tube(tubes, size)
    coverage = (0.5 + radius - distance).clip(0, 1) * np.minimum(1, 2 * radius)
    relative_distance = np.minimum(distance / (radius + 0.25), 0.95)
    peak = (radius / REFERENCE_RADIUS) ** radius_exponent
    profile = (1 - relative_distance**2) ** profile_exponent
    reflex_onset = (radius / 1.2 - 1.3).clip(0, 1)  # from a radius of 1.6 to 2.8
    reflex_profile = np.exp(-((relative_distance / reflex_width) ** 2))
    reflex = reflex_strength * reflex_onset * reflex_profile
    return coverage * peak * profile * (1 - reflex), coverage


def measure_nearest_tube(tubes: list[Tube], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's distance from the nearest tube's axis, and its radius."""
    centres = np.concatenate([tube.centres for tube in tubes])
    radii = np.concatenate([tube.radii for tube in tubes])
    tangents = np.concatenate([np.gradient(tube.centres, axis=0) for tube in tubes])
    pixels, discs = _find_deepest_discs(centres, radii, size)

    # Each pixel's offset from its disc's centre, along the axis and across it.
    rows, columns = np.divmod(pixels, size)
    x = columns - centres[discs, 0]
    y = rows - centres[discs, 1]
    tangents /= (tangents**2).sum(axis=1, keepdims=True)
    tangent_x = tangents[discs, 0]
    tangent_y = tangents[discs, 1]
    along = x * tangent_x + y * tangent_y
    across = y * tangent_x - x * tangent_y

    distance = np.full(size * size, FAR_DISTANCE, np.float32)
    distance[pixels] = np.hypot(across, (np.abs(along) - SEGMENT_HALF_LENGTH).clip(0))
    radius = np.ones(size * size, np.float32)
    radius[pixels] = radii[discs]
    return distance.reshape(size, size), radius.reshape(size, size)


def _find_deepest_discs(
    centres: np.ndarray, radii: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return flat indices of the pixels near a disc, and each one's deepest disc."""
    best_keys = np.full(size * size, -1)
    half_windows = np.ceil(radii).astype(int) + 1
    is_visible = np.abs(centres - size / 2).max(axis=1) < size / 2 + radii
    for half_window in np.unique(half_windows[is_visible]):
        discs = np.flatnonzero(is_visible & (half_windows == half_window))
        discs = discs[:, None, None]
        x = centres[discs, 0]
        y = centres[discs, 1]
        offsets = np.arange(-half_window, half_window + 1)
        rows = (np.rint(y) + offsets[:, None]).clip(0, size - 1)
        columns = (np.rint(x) + offsets).clip(0, size - 1)
        depth = radii[discs] - np.sqrt((rows - y) ** 2 + (columns - x) ** 2)
        # A key sorts by depth, and its remainder is the index of the disc.
        depth_rank = (DEPTH_STEPS_PER_PIXEL * (depth + FAR_DISTANCE)).astype(int)
        keys = depth_rank * len(radii) + discs
        pixels = (rows * size + columns).astype(int)
        np.maximum.at(best_keys, pixels.ravel(), keys.ravel())
    pixels = np.flatnonzero(best_keys >= 0)
    return pixels, best_keys[pixels] % len(radii)
