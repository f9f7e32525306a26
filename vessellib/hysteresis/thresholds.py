"""The thresholds of the pessimist and the optimist (sections 3.1 and 3.2).

A classifier marks a pixel as vessel where ``score >= threshold``. The paper's cc is
the sensitivity, and its fp the false-positive rate (FPR).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from vessellib.labels import BACKGROUND, VESSEL
from vessellib.metrics import roc_curve
from vessellib.sequences import Arrays


def find_threshold_at_fpr(background: np.ndarray, fpr: float) -> float:
    """Find the lowest threshold within a false-positive rate: equation 1.

    With the paper's alpha_M in place of alpha_p, this is also its bounded optimist.

    Parameters
    ----------
    background : (B,) ndarray of float
        Scores of the background pixels.
    fpr : float
        The largest acceptable false-positive rate, from 0 to 1.

    Returns
    -------
    float
    """
    highest_rejected = np.quantile(background, 1 - fpr, method="inverted_cdf")
    # The next float above it, so that pixels with that score are rejected too.
    return float(np.nextafter(highest_rejected, highest_rejected + 1))  # eq. (1)


def find_threshold_at_sensitivity(vessel: np.ndarray, sensitivity: float) -> float:
    """Find the highest threshold that reaches a sensitivity: equation 2.

    Parameters
    ----------
    vessel : (V,) ndarray of float
        Scores of the vessel pixels.
    sensitivity : float
        The smallest acceptable fraction of them to mark, from 0 to 1.

    Returns
    -------
    float
    """
    # Negated, the scores are counted from the highest downwards.
    return float(-np.quantile(-vessel, sensitivity, method="inverted_cdf"))  # eq. (2)


def find_fisher_threshold(vessel: np.ndarray, background: np.ndarray) -> float:
    """Find the threshold of the paper's standard Fisher classifier.

    Parameters
    ----------
    vessel : (V,) ndarray of float
    background : (B,) ndarray of float
        Scores of each class.

    Returns
    -------
    float
        The threshold at the point of the ROC curve that is farthest from the diagonal.
    """
    fpr, sensitivity, thresholds = roc_curve(vessel, background)
    return float(thresholds[np.argmax(sensitivity - fpr)])


@dataclass(frozen=True)
class HysteresisROC:
    """The result of every pair of thresholds: the paper's hysteresis-ROC.

    Attributes
    ----------
    levels : (L,) ndarray
        The candidate thresholds, in increasing order.
    sensitivity, fpr, dice : (L, L) ndarray
        Indexed by [pessimist, optimist], and pooled over all labelled pixels. A
        pessimist below its optimist has the result of the optimist alone.
    """

    levels: np.ndarray
    sensitivity: np.ndarray
    fpr: np.ndarray
    dice: np.ndarray

    @property
    def distance(self) -> np.ndarray:
        """The paper's criterion: the vertical distance from the ROC's diagonal."""
        return self.sensitivity - self.fpr


def compute_hysteresis_roc(
    scores: Arrays, labels: Arrays, levels: np.ndarray
) -> HysteresisROC:
    """Evaluate hysteresis thresholding with every pair of `levels`.

    Parameters
    ----------
    scores : sequence of (H, W) ndarray of float
    labels : sequence of (H, W) ndarray of uint8
        0 unlabelled, 128 background, 255 vessel.
    levels : (L,) ndarray
        The candidate thresholds, in increasing order.

    Returns
    -------
    HysteresisROC
    """
    counts = np.zeros((2, len(levels), len(levels)))
    vessel_count = 0
    background_count = 0
    for score, label in zip(scores, labels, strict=True):
        counts += _count_positives(score, label, levels)
        vessel_count += int((label == VESSEL).sum())
        background_count += int((label == BACKGROUND).sum())
    true_positives, false_positives = counts
    return HysteresisROC(
        levels,
        sensitivity=true_positives / vessel_count,
        fpr=false_positives / background_count,
        dice=2 * true_positives / (true_positives + false_positives + vessel_count),
    )


def optimise_thresholds(criterion: np.ndarray) -> list[tuple[int, int]]:
    """Optimise the two thresholds alternately, until neither changes (section 3.2).

    This is coordinate ascent, so it may end at a local maximum.

    Parameters
    ----------
    criterion : (L, L) ndarray
        The value to maximise, indexed by [pessimist, optimist], such as
        `HysteresisROC.distance`.

    Returns
    -------
    list of (int, int)
        The (pessimist, optimist) indices after each step. The first is the best single
        threshold, and the last is the result.
    """
    optimist = int(criterion.diagonal().argmax())
    path = [(optimist, optimist)]
    while True:
        # The pessimist is never below the optimist.
        pessimist = optimist + int(criterion[optimist:, optimist].argmax())
        next_optimist = int(criterion[pessimist, : pessimist + 1].argmax())
        if criterion[pessimist, next_optimist] <= criterion[path[-1]]:
            return path
        path.append((pessimist, optimist))
        path.append((pessimist, next_optimist))
        optimist = next_optimist


def _count_positives(
    score: np.ndarray, label: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Return one image's (2, L, L) true and false positives by [pessimist, optimist].

    A connected component of the optimist is kept by every pessimist up to the
    component's peak, so one labelling per optimist serves all pessimists.
    """
    level_count = len(levels)
    counts = np.zeros((2, level_count, level_count))
    ranks = np.searchsorted(levels, score, side="right") - 1  # the last level reached
    pixels = np.flatnonzero(ranks >= 0)
    for optimist in range(level_count):
        pixels = pixels[ranks.flat[pixels] >= optimist]
        candidates = (ranks >= optimist).view(np.uint8)
        component_count, components = cv2.connectedComponents(candidates)
        pixel_components = components.flat[pixels]
        peaks = np.zeros(component_count, int)
        np.maximum.at(peaks, pixel_components, ranks.flat[pixels])
        for class_counts, value in zip(counts, (VESSEL, BACKGROUND), strict=True):
            pixel_peaks = peaks[pixel_components[label.flat[pixels] == value]]
            histogram = np.bincount(pixel_peaks, minlength=level_count)
            class_counts[:, optimist] = histogram[::-1].cumsum()[::-1]
    return counts
