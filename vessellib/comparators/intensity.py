"""Intensities from 0 to 1, which the comparators' published constants assume."""

from torch import Tensor

INTENSITY_RANGE_SPREADS = 8  # set by hand: four spreads either side of the local mean


def scale_intensity(normalised: Tensor) -> Tensor:
    """Map a locally normalised image from [-4, 4] to [0, 1], and clip it there."""
    return (0.5 + normalised / INTENSITY_RANGE_SPREADS).clamp(0, 1)
