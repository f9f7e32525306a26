"""Scores of a mask against the ground truth. An undefined score is NaN."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from vessellib.errors import InputError
from vessellib.image.filters import distance_transform, resize_image
from vessellib.image.validation import validate_map, validate_mask

SCORE_NAMES = (
    "dice",
    "accuracy",
    "auc",
    "sensitivity",
    "precision",
    "cl_dice",
    "boundary_f1",
    "area_ratio",
)
COUNT_NAMES = ("tp", "fp", "fn", "tn")
PAPER_SHAPE = (512, 512)  # at which Guo et al. score


def dice(mask: np.ndarray, truth: np.ndarray) -> float:
    """Compute the Dice coefficient: twice the overlap over the sum of the areas.

    Parameters
    ----------
    mask, truth : (H, W) ndarray of bool

    Returns
    -------
    float
        1 if both are empty, so that validation can rank any two predictions.
        `score` reports NaN in that case.
    """
    mask, truth = _validate_masks(mask, truth)
    area_sum = np.count_nonzero(mask) + np.count_nonzero(truth)
    if area_sum == 0:
        return 1.0
    return float(2 * np.count_nonzero(mask & truth) / area_sum)


def cl_dice(mask: np.ndarray, truth: np.ndarray) -> float:
    """Compute clDice (Shit et al. 2021): how much of each skeleton the other covers.

    Parameters
    ----------
    mask, truth : (H, W) ndarray of bool

    Returns
    -------
    float
        0 if one mask is empty, and NaN if both are.
    """
    from skimage.morphology import skeletonize  # slow to import

    mask, truth = _validate_masks(mask, truth)
    return _compute_f_score(truth[skeletonize(mask)], mask[skeletonize(truth)])


def boundary_f1(mask: np.ndarray, truth: np.ndarray, tolerance: float = 1.0) -> float:
    """Compute the F-score of the boundary pixels that lie near the other boundary.

    Parameters
    ----------
    mask, truth : (H, W) ndarray of bool
    tolerance : float
        The largest distance that counts as a match, in pixels.

    Returns
    -------
    float
        0 if one mask has no boundary, and NaN if neither has.
    """
    mask, truth = _validate_masks(mask, truth)
    predicted_boundary = _find_boundary(mask)
    true_boundary = _find_boundary(truth)
    return _compute_f_score(
        distance_transform(true_boundary)[predicted_boundary] <= tolerance,
        distance_transform(predicted_boundary)[true_boundary] <= tolerance,
    )


def roc_curve(
    vessel: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the ROC curve of the rule `score >= threshold`.

    Parameters
    ----------
    vessel, background : 1-D ndarray
        The scores of each class's pixels.

    Returns
    -------
    fpr, sensitivity, thresholds : (T,) ndarray
        One point for infinity and each distinct score, by decreasing threshold.
    """
    _check_class_scores(vessel, background)
    vessel = np.sort(vessel)
    background = np.sort(background)
    thresholds = np.unique(np.concatenate([vessel, background, [np.inf]]))
    fpr = 1 - np.searchsorted(background, thresholds) / len(background)
    sensitivity = 1 - np.searchsorted(vessel, thresholds) / len(vessel)
    return fpr[::-1], sensitivity[::-1], thresholds[::-1]


def roc_area(vessel: np.ndarray, background: np.ndarray, max_fpr: float = 1.0) -> float:
    """Compute the area under the ROC curve up to `max_fpr`, divided by `max_fpr`.

    Each vessel pixel adds the part of [0, max_fpr] in which it is detected, so the
    curve itself is never built.

    Parameters
    ----------
    vessel, background : 1-D ndarray
        The scores of each class's pixels.
    max_fpr : float
        The largest false-positive rate, above 0 and at most 1.

    Returns
    -------
    float
        NaN if a class has no pixels.
    """
    _check_class_scores(vessel, background)
    if not 0 < max_fpr <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr}")
    if len(vessel) == 0 or len(background) == 0:
        return np.nan
    background_count = len(background)
    ignored_count = int(background_count * (1 - max_fpr))
    if ignored_count:  # only the highest background scores need to be sorted
        cutoff = np.partition(background, ignored_count - 1)[ignored_count - 1]
        background = background[background >= cutoff]
    background = np.sort(background)
    vessel = np.sort(vessel)

    # A vessel pixel's detection rises linearly across the background that it ties.
    higher_counts = len(background) - np.searchsorted(background, vessel, "right")
    not_lower_counts = len(background) - np.searchsorted(background, vessel, "left")
    ramp_start = higher_counts / background_count
    ramp_width = not_lower_counts / background_count - ramp_start
    detected_width = (max_fpr - ramp_start).clip(0)
    used_ramp = np.minimum(detected_width, ramp_width)
    ramp_area = used_ramp**2 / (2 * np.maximum(ramp_width, np.finfo(float).tiny))
    return float(np.mean(detected_width - used_ramp + ramp_area) / max_fpr)


def score(
    mask: np.ndarray,
    truth: np.ndarray,
    probability: np.ndarray | None = None,
    fov: np.ndarray | None = None,
) -> dict[str, float]:
    """Compute all scores of one image.

    Parameters
    ----------
    mask, truth : (H, W) ndarray of bool
        The prediction and the ground truth. Values of 0 and 1, or of 0 and 255, are
        accepted too.
    probability : (H, W) ndarray, optional
        For the AUC.
    fov : (H, W) ndarray of bool, optional
        Every score and count is taken inside it. By default it is the whole image.

    Returns
    -------
    dict of str to float
        `dice`, `accuracy`, `auc`, `sensitivity`, `precision`, `cl_dice`,
        `boundary_f1` and `area_ratio`, as fractions, and the pixel counts `tp`, `fp`,
        `fn` and `tn`. An undefined score is NaN: for example, the precision of an
        empty prediction, or the Dice of two empty masks.

    Raises
    ------
    InputError
        If the shapes differ, or a mask is not binary.
    """
    mask, truth = _validate_masks(mask, truth)
    if fov is not None:
        fov = validate_mask(fov, "fov", mask.shape)
        mask = mask & fov
        truth = truth & fov
    scores = compute_pixel_scores(mask, truth, probability, fov)
    scores["cl_dice"] = cl_dice(mask, truth)
    scores["boundary_f1"] = boundary_f1(mask, truth)
    return {name: scores[name] for name in (*SCORE_NAMES, *COUNT_NAMES)}


def compute_pixel_scores(
    mask: np.ndarray,
    truth: np.ndarray,
    probability: np.ndarray | None = None,
    fov: np.ndarray | None = None,
) -> dict[str, float]:
    """Return the result of `score` without the slower `cl_dice` and `boundary_f1`."""
    mask, truth = _validate_masks(mask, truth)
    fov = np.ones_like(mask) if fov is None else validate_mask(fov, "fov", mask.shape)
    auc = np.nan
    if probability is not None:
        probability = validate_map(probability, "probability", mask.shape)
        auc = roc_area(probability[truth & fov], probability[~truth & fov])
    tn, fp, fn, tp = np.bincount(2 * truth[fov] + mask[fov], minlength=4).tolist()
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "dice": _divide(2 * tp, 2 * tp + fp + fn),
        "accuracy": _divide(tp + tn, tp + fp + fn + tn),
        "auc": auc,
        "sensitivity": _divide(tp, tp + fn),
        "precision": _divide(tp, tp + fp),
        "area_ratio": _divide(tp + fp, tp + fn),
    }


def score_at_512(
    mask: np.ndarray, truth: np.ndarray, probability: np.ndarray | None
) -> dict[str, float]:
    """Compute the pixel scores as Guo et al. do: on the whole image, at 512 x 512."""
    mask, truth = _validate_masks(mask, truth)
    if probability is not None:
        probability = validate_map(probability, "probability", mask.shape)
        probability = resize_image(probability, PAPER_SHAPE)
    return compute_pixel_scores(_resize_mask(mask), _resize_mask(truth), probability)


def average_scores(rows: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Return each score's mean over the `rows` that define it, if any row does."""
    means = {}
    for name in SCORE_NAMES:
        values = [row[name] for row in rows if not np.isnan(row[name])]
        if values:
            means[name] = float(np.mean(values))
    return means


def _validate_masks(
    mask: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return both masks as boolean arrays of one shape, or raise `InputError`."""
    truth = validate_mask(truth, "truth")
    return validate_mask(mask, "mask", truth.shape), truth


def _check_class_scores(vessel: np.ndarray, background: np.ndarray) -> None:
    """Raise `InputError` unless both arrays are one-dimensional."""
    if np.ndim(vessel) != 1 or np.ndim(background) != 1:
        raise InputError(
            "vessel and background must be 1-D arrays of scores, not of shapes "
            f"{np.shape(vessel)} and {np.shape(background)}"
        )


def _resize_mask(mask: np.ndarray) -> np.ndarray:
    """Return `mask` at `PAPER_SHAPE`, by nearest-neighbour interpolation."""
    method = cv2.INTER_NEAREST_EXACT
    return cv2.resize(mask.astype(np.uint8), PAPER_SHAPE, interpolation=method) > 0


def _find_boundary(mask: np.ndarray) -> np.ndarray:
    """Return the pixels of `mask` that have a 4-neighbour outside it."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return mask & (cv2.erode(mask.astype(np.uint8), cross) == 0)


def _divide(numerator: float, denominator: float) -> float:
    """Return the quotient, or NaN if `denominator` is 0."""
    return float(numerator / denominator) if denominator else np.nan


def _compute_f_score(is_correct: np.ndarray, is_detected: np.ndarray) -> float:
    """Return the F-score, given the matches of the predicted and the true points."""
    if is_correct.size == 0 and is_detected.size == 0:
        return np.nan
    if not is_correct.any() or not is_detected.any():
        return 0.0
    precision = is_correct.mean()
    recall = is_detected.mean()
    return float(2 * precision * recall / (precision + recall))
