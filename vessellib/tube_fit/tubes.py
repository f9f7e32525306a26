"""Tubes: the vessels that strokes follow, at their full width."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from vessellib.image.filters import (
    dilate_mask,
    distance_transform,
    gaussian_blur,
    make_disc,
)
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.labels import VESSEL

# Set by hand. Lengths are in working pixels.
PROFILE_SIGMA_PX = 1
PEAK_RADIUS_PX = 3
MIN_PEAK_PROBABILITY = 0.05
STROKE_TOLERANCE_PX = 2  # between a stroke and the centre line that it selects
FLANK_WIDTH_PX = 3


@dataclass(frozen=True)
class CentreLines:
    """The centre lines of predicted vessels. Each pixel belongs to the nearest.

    Attributes
    ----------
    mask : (H, W) ndarray of bool
    nearest : (2, H, W) ndarray of int
        The row and the column of each pixel's nearest point in `mask`.
    """

    mask: np.ndarray
    nearest: np.ndarray

    @classmethod
    def from_vessels(cls, is_vessel: np.ndarray) -> Self:
        """Return the centre lines of an (H, W) mask."""
        mask = skeletonize(is_vessel)
        nearest = distance_transform_edt(
            ~mask, return_distances=False, return_indices=True
        )
        return cls(mask, nearest)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Give each pixel the value of its nearest point, from (H, W) `values`."""
        return values[*self.nearest]


def normalise_by_peak(probability: np.ndarray) -> np.ndarray:
    """Estimate the fraction of each pixel that is vessel, given that there is one.

    A prediction is a vessel's profile times the probability that it is a vessel.
    Dividing by the local peak leaves the profile.

    Parameters
    ----------
    probability : (H, W) ndarray of float32

    Returns
    -------
    (H, W) ndarray of float32
        From 0 to 1, and 0.5 on the boundary.
    """
    peak = cv2.dilate(probability, make_disc(PEAK_RADIUS_PX))
    return probability / peak.clip(1e-3) * (peak > MIN_PEAK_PROBABILITY)


def compute_smooth_profile(probability: np.ndarray) -> np.ndarray:
    """Blur `probability` and normalise it by its peak, so that edges are smooth."""
    return normalise_by_peak(gaussian_blur(probability, PROFILE_SIGMA_PX))


def select_vessels(
    is_vessel: np.ndarray, lines: CentreLines, selected: np.ndarray
) -> np.ndarray:
    """Widen selected centre lines to their vessels, and a flank on either side.

    Parameters
    ----------
    is_vessel : (H, W) ndarray of bool
        The predicted vessels.
    lines : CentreLines
        Their centre lines.
    selected : (H, W) ndarray of bool
        Only its pixels on `lines` matter.

    Returns
    -------
    (H, W) ndarray of bool
    """
    return lines.spread(selected) & dilate_mask(is_vessel, FLANK_WIDTH_PX)


def find_missed_lines(
    is_vessel: np.ndarray, strokes: np.ndarray, stroke_lines: np.ndarray
) -> np.ndarray:
    """Return the parts of `stroke_lines` where the brush touches no predicted vessel.

    All three are (H, W) masks, and `stroke_lines` are the centre lines of `strokes`.
    """
    brush_radius = distance_transform(~strokes)
    return stroke_lines & (distance_transform(is_vessel) > brush_radius)


def fit_image_tubes(image: PreprocessedImage, stroke_lines: np.ndarray) -> np.ndarray:
    """Return the (H, W) mask of the vessels that `image` shows along `stroke_lines`."""
    empty_mask = np.zeros_like(stroke_lines)
    unscaled = Preprocessing(field=0)
    corrector = ScribbleCorrector(image.contrast, empty_mask, image.fov, unscaled)
    return corrector.apply(stroke_lines * np.uint8(VESSEL))
