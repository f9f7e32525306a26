"""A simulated user who corrects a mask by drawing on its largest errors."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from vessellib.image.filters import dilate_mask
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL
from vessellib.model import Segmentation
from vessellib.samples import Sample

MAX_STROKE_COUNT = 10
STROKE_CLEARANCE_PX = 2  # the user does not draw this close to an earlier stroke


@dataclass(frozen=True)
class Correction:
    """An image's scribble after some strokes, and the mask that it gives."""

    scribble: np.ndarray
    mask: np.ndarray


def draw_next_stroke(state: Correction, truth: np.ndarray) -> np.ndarray:
    """Return the scribble with a stroke on the largest connected error.

    The stroke is that error's skeleton. It is one pixel wide, and may have branches.
    """
    is_free = ~dilate_mask(state.scribble != UNLABELLED, STROKE_CLEARANCE_PX)
    errors = {
        VESSEL: find_largest_component(truth & ~state.mask & is_free),
        BACKGROUND: find_largest_component(state.mask & ~truth & is_free),
    }
    label = max(errors, key=lambda label: errors[label].sum())
    return np.where(skeletonize(errors[label]), np.uint8(label), state.scribble)


def find_largest_component(region: np.ndarray) -> np.ndarray:
    """Return the largest connected component of `region`, which may be empty."""
    _, labels = cv2.connectedComponents(region.view(np.uint8))
    return region & (labels == np.bincount(labels[region], minlength=1).argmax())


def remove_largest_errors(
    mask: np.ndarray, truth: np.ndarray, count: int
) -> np.ndarray:
    """Return `mask` with its `count` largest connected errors corrected exactly."""
    for _ in range(count):
        missed = find_largest_component(truth & ~mask)
        false = find_largest_component(mask & ~truth)
        mask = mask ^ max(missed, false, key=np.count_nonzero)
    return mask


def simulate_corrections(sample: Sample, prediction: Segmentation) -> list[Correction]:
    """Return the state of one image after 0 to `MAX_STROKE_COUNT` strokes."""
    corrector = ScribbleCorrector(
        sample.image, prediction.mask, prediction.fov, prediction.preprocessing
    )
    states = [Correction(np.zeros(sample.mask.shape, np.uint8), prediction.mask)]
    for _ in range(MAX_STROKE_COUNT):
        scribble = draw_next_stroke(states[-1], sample.mask)
        states.append(Correction(scribble, corrector.apply(scribble)))
    return states
