"""A vessel stroke adds a vessel of the width that the image shows.

As in the edge refinement of Guo et al. (2024), the boundaries are the strongest
gradients along each normal. Here the two are chosen together and by their sign, since
a stroke may lie off centre, beside a stronger vessel, or in a dim lumen.
"""

import cv2
import numpy as np

from vessellib.image.channels import extract_channel
from vessellib.image.filters import gaussian_blur, sample_bilinear
from vessellib.image.preprocessing import Preprocessing
from vessellib.inference.constraints.geometry import (
    Branch,
    Stroke,
    estimate_normals,
    paint_discs,
)

# Lengths are in pixels of the model's working scale. All constants were tuned by hand
# on XCAD's validation split, DCA1's training split and the first 12 images of ARIA.
NORMAL_SPACING_PX = 2
OFFSET_STEP_PX = 0.5  # between the samples of one normal
MIN_WIDTH_PX = 2.5
MAX_WIDTH_PX = 40
DEFAULT_WIDTH_PX = 2.8  # where the image shows no pair of edges
MAX_MISS_PX = 1.5  # how far outside the vessel a stroke may run
OFF_CENTRE_PENALTY = 0.6  # the fraction of its score that such a stroke loses
MIN_SCORE_OF_NOISE = 2.2  # as a multiple of the median absolute gradient
MIN_GRADIENT = 1e-5  # above the rounding errors of a flat image
MAX_MARKED_FRACTION = 0.5  # of a cross-section; above it the mask keeps its own width

ANTI_ALIASING_SIGMA_PX = 0.3
LINE_SIGMA_PX = 2  # smooths the stroke
EDGE_SIGMA_PX = 0.75  # smooths the brightness across the stroke
PROFILE_SIGMA_PX = 3  # smooths the brightness along the stroke
SCORE_SIGMA_PX = 8  # smooths the scores along the stroke

OFFSETS = np.arange(-MAX_WIDTH_PX, MAX_WIDTH_PX + OFFSET_STEP_PX, OFFSET_STEP_PX)


class VesselPainter:
    """Finds the vessels under vessel strokes.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) ndarray
    mask, fov : (H, W) ndarray of bool
        The vessels that are marked already, and the field of view.
    preprocessing : Preprocessing
        The colour channel, the polarity and the working scale.
    """

    def __init__(
        self,
        image: np.ndarray,
        mask: np.ndarray,
        fov: np.ndarray,
        preprocessing: Preprocessing,
    ) -> None:
        self._mask = mask
        self._fov = fov
        field_px = max(cv2.boundingRect(fov.view(np.uint8))[2:])
        # Image pixels per working pixel. Enlarging an image would show no more detail.
        self._scale = max(1, field_px / (preprocessing.field or np.inf))
        grey = extract_channel(image, preprocessing.channel).astype(np.float32)
        grey -= grey.min()
        grey /= grey.max() or 1
        if not preprocessing.bright:
            grey = 1 - grey
        self._grey = gaussian_blur(grey, self._scale * ANTI_ALIASING_SIGMA_PX)

    def find_added_region(self, stroke: Stroke) -> np.ndarray:
        """Return the (H, W) mask of the vessel under `stroke`."""
        region = np.zeros_like(self._mask)
        if stroke.is_dot or not stroke.branches:
            return region
        discs = [self._fit_discs(branch) for branch in stroke.branches]
        centres, radii, is_marked = map(np.concatenate, zip(*discs, strict=True))
        paint_discs(region, centres[is_marked], radii[is_marked])
        region &= self._mask
        paint_discs(region, centres[~is_marked], radii[~is_marked])
        return region & self._fov

    def _fit_discs(self, branch: Branch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the vessel's `(centres, radii, is_marked)` along `branch`."""
        line = branch.smooth(self._scale * LINE_SIGMA_PX)
        normals = estimate_normals(line)
        indices = np.arange(len(line))
        sampled = indices[:: round(self._scale * NORMAL_SPACING_PX)]
        offsets = self._scale * OFFSETS[:, None]
        rays = line[sampled, None] + offsets * normals[sampled, None]
        profiles = sample_bilinear(self._grey, rays.astype(np.float32))

        shifts, widths = find_edge_pairs(profiles)
        shifts = self._scale * np.interp(indices, sampled, shifts)
        radii = self._scale * np.interp(indices, sampled, widths) / 2
        centres = line + shifts[:, None] * normals
        return centres, radii, self._check_marked(centres, radii[:, None] * normals)

    def _check_marked(self, centres: np.ndarray, arms: np.ndarray) -> np.ndarray:
        """Return whether the mask has the middle and most of each `centres ± arms`."""
        fractions = np.linspace(-1, 1, 11)
        sections = centres[:, None] + fractions[:, None] * arms[:, None]
        coverage = sample_bilinear(self._mask.view(np.int8), sections)
        has_middle = coverage[:, len(fractions) // 2] > 0.5
        return has_middle & (coverage.mean(axis=1) > MAX_MARKED_FRACTION)


def find_edge_pairs(profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the rising and the falling edge of a bright vessel on a stroke's normals.

    A pair's score is the harmonic mean of its two gradients, so one edge alone scores
    nothing. It is weighted to prefer a narrow vessel that is centred on the stroke.

    Parameters
    ----------
    profiles : (N, M) ndarray of float32
        The brightness, from 0 to 1, at the M `OFFSETS` along N consecutive normals.

    Returns
    -------
    shifts, widths : (N,) ndarray
        The offset of the vessel's centre from the stroke, and the vessel's width.
    """
    smooth_profiles = cv2.GaussianBlur(
        profiles,
        (0, 0),
        sigmaX=EDGE_SIGMA_PX / OFFSET_STEP_PX,
        sigmaY=PROFILE_SIGMA_PX / NORMAL_SPACING_PX,
    )
    gradients = np.gradient(smooth_profiles, axis=1)

    left, right = _list_candidate_pairs()
    shifts, widths, eccentricities = _describe_pairs(left, right)
    weights = (1 - OFF_CENTRE_PENALTY * eccentricities**2) / np.sqrt(widths / 2 + 1)
    rise = gradients.clip(MIN_GRADIENT).take(left, axis=1)
    fall = (-gradients).clip(MIN_GRADIENT).take(right, axis=1)
    scores = 2 * rise * fall / (rise + fall) * weights.astype(np.float32)
    scores = cv2.GaussianBlur(
        scores, (1, 0), 1, sigmaY=SCORE_SIGMA_PX / NORMAL_SPACING_PX
    )

    best = scores.argmax(axis=1)
    noise = np.median(np.abs(gradients)) + MIN_GRADIENT
    is_found = scores.max(axis=1) > MIN_SCORE_OF_NOISE * noise
    return (
        np.where(is_found, shifts[best], 0),
        np.where(is_found, widths[best], DEFAULT_WIDTH_PX),
    )


def _list_candidate_pairs() -> tuple[np.ndarray, np.ndarray]:
    """Return the indices in `OFFSETS` of the left and right edge of each candidate."""
    left, right = np.triu_indices(len(OFFSETS))
    _, widths, eccentricities = _describe_pairs(left, right)
    is_candidate = (widths >= MIN_WIDTH_PX) & (widths <= MAX_WIDTH_PX)
    is_candidate &= eccentricities <= 1
    return left[is_candidate], right[is_candidate]


def _describe_pairs(
    left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `(shifts, widths, eccentricities)`; the last is 1 at `MAX_MISS_PX`."""
    shifts = (OFFSETS[left] + OFFSETS[right]) / 2
    widths = OFFSETS[right] - OFFSETS[left]
    return shifts, widths, np.abs(shifts) / (widths / 2 + MAX_MISS_PX)
