"""Hard negatives: predicted vessels that background strokes erase, or cross."""

import cv2
import numpy as np

from vessellib.image.filters import dilate_mask
from vessellib.image.skeletons import label_branches
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.labels import BACKGROUND
from vessellib.tube_fit.tubes import STROKE_TOLERANCE_PX


def select_components(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Return the connected components of ``mask | seeds`` that contain a seed."""
    _, components = cv2.connectedComponents((mask | seeds).view(np.uint8))
    return np.isin(components, components[seeds])


def find_vessel_trees(mask: np.ndarray, tubes: np.ndarray) -> np.ndarray:
    """Select the predicted vessels that are connected to a tube, or to the main tree.

    Vessels form trees, and most distractors lie apart from them. The largest component
    needs no stroke, since someone who only corrects errors draws none on it.

    Parameters
    ----------
    mask, tubes : (H, W) ndarray of bool
        The predicted vessels, and those that strokes follow.

    Returns
    -------
    (H, W) ndarray of bool
    """
    _, components = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(components[mask], minlength=1)
    main_tree = mask & (components == areas.argmax())
    return select_components(mask, tubes | main_tree)


def find_erased_vessels(
    image: np.ndarray, mask: np.ndarray, background_lines: np.ndarray
) -> np.ndarray:
    """Return what `background_lines` remove from `mask` when they correct it."""
    corrector = ScribbleCorrector(image, mask)
    return mask & ~corrector.apply(background_lines * np.uint8(BACKGROUND))


def mine_hard_negatives(
    mask: np.ndarray,
    centre_lines: np.ndarray,
    tubes: np.ndarray,
    background_lines: np.ndarray,
) -> np.ndarray:
    """Find the predicted branches that a background stroke crosses.

    A stroke across a catheter labels only a few pixels of it. This selects the whole
    branch, from one bifurcation to the next, unless a tube touches it. A stroke that
    never leaves the predicted vessels crosses none: it may only trim a rim.

    Parameters
    ----------
    mask, centre_lines : (H, W) ndarray of bool
        The predicted vessels, and their centre lines.
    tubes : (H, W) ndarray of bool
        The vessels that strokes follow.
    background_lines : (H, W) ndarray of bool
        The centre lines of the background strokes.

    Returns
    -------
    (H, W) ndarray of bool
        A subset of `centre_lines`.
    """
    is_outside = ~dilate_mask(mask, STROKE_TOLERANCE_PX)
    crossing_lines = select_components(background_lines, background_lines & is_outside)
    branches = label_branches(centre_lines)  # 0 elsewhere
    is_negative = np.zeros(branches.max() + 1, bool)
    is_negative[branches[dilate_mask(crossing_lines, STROKE_TOLERANCE_PX)]] = True
    is_negative[branches[tubes]] = False
    is_negative[0] = False
    return is_negative[branches]
