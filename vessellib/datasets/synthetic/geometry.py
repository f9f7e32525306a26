"""Directions, paths and pixel coordinates in a square image."""

import numpy as np


def compute_direction(angle: float | np.ndarray) -> np.ndarray:
    """Return the (..., 2) unit vector of each `angle`, as (x, y)."""
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def trace_path(start: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Return the (N, 2) points of a walk from `start`, one pixel along each heading."""
    return start + np.cumsum(compute_direction(headings), axis=0)


def compute_offsets(size: int, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixels' x offsets (1, size) and y offsets (size, 1) from `point`."""
    coordinates = np.arange(size, dtype=np.float32)
    x, y = point.astype(np.float32)
    return coordinates[None, :] - x, coordinates[:, None] - y


def compute_distances(size: int, point: np.ndarray) -> np.ndarray:
    """Return each pixel's distance from `point`, as a (size, size) float32 array."""
    x, y = compute_offsets(size, point)
    # np.hypot rounds differently in float32, which would change the seeded images.
    return np.abs(x + 1j * y)
