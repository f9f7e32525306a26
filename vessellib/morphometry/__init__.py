"""Area, length, branching, width and shape of a vessel tree."""

from vessellib.morphometry.measurements import (
    Measurements,
    PixelSize,
    measure,
    measure_with_segments,
    validate_pixel_size,
)

__all__ = [
    "Measurements",
    "PixelSize",
    "measure",
    "measure_with_segments",
    "validate_pixel_size",
]
