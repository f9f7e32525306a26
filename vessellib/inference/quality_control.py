"""A result's confidence and status: whether to inspect its mask before using it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from vessellib.image.filters import dilate_mask, hysteresis_threshold

# Fitted by scripts/calibrate_confidence.py: for `fundus`, and for any other model.
MIN_FUNDUS_CONFIDENCE = 0.67
MIN_CONFIDENCE = 0.56
# Chosen by hand among about thirty statistics, on that script's datasets.
MIN_CANDIDATE_PROBABILITY = 0.1
EDGE_WIDTH_PX = 2  # nearer to the mask, such a probability is a vessel's own edge
CANDIDATE_WEIGHT = 2
# Set by hand.
MIN_VESSEL_FRACTION = 0.002
MIN_CONNECTED_FRACTION = 0.6
MIN_TREE_SPAN = 0.25  # of the image's diagonal

OK_STATUS = "ok"
NO_VESSEL_STATUS = "check: hardly any vessel was found"
FRAGMENTED_STATUS = "check: what was found is in fragments, unlike a vessel tree"
LOW_CONFIDENCE_STATUS = "check: the model is unsure of much of this image"


@dataclass(frozen=True, eq=False)
class ThresholdedPrediction:
    """One view's prediction, with statistics that are computed at most once.

    Attributes
    ----------
    probability : (H, W) ndarray
        At the working scale.
    thresholds : (float, float)
        The pessimist's and the optimist's threshold.
    """

    probability: np.ndarray
    thresholds: tuple[float, float] = (0.5, 0.5)

    def with_thresholds(self, thresholds: tuple[float, float]) -> Self:
        """Return the prediction at `thresholds`: this one, if they are its own."""
        if thresholds == self.thresholds:
            return self
        return replace(self, thresholds=thresholds)

    @cached_property
    def mask(self) -> np.ndarray:
        """The (H, W) boolean vessel mask."""
        return hysteresis_threshold(self.probability, *self.thresholds)

    @cached_property
    def vessel_fraction(self) -> float:
        """The fraction of the pixels that are in the mask."""
        return float(self.mask.mean())

    @cached_property
    def connected_fraction(self) -> float:
        """The fraction of the mask that lies in long connected components."""
        return measure_connected_fraction(self.mask)

    @cached_property
    def confidence(self) -> float:
        """The result of `compute_confidence`."""
        return compute_confidence(self.probability, self.mask)


def get_min_confidence(method: str) -> float:
    """Return the confidence under which a mask of this `Model.method` is flagged."""
    return MIN_FUNDUS_CONFIDENCE if method == "fundus" else MIN_CONFIDENCE


def compute_confidence(probability: np.ndarray, mask: np.ndarray) -> float:
    """Score how clearly a prediction separates vessels from background.

    This is the Dice that `mask` would have if the probabilities were correct, with a
    penalty for candidates: structures away from the mask that the network nearly
    marked. Where it marks choroid, lesions or ribs, it also leaves many candidates.
    The score ranks masks, but is no estimate of the true Dice, which depends as much
    on how wide an observer draws.

    Parameters
    ----------
    probability : (H, W) ndarray
        At the working scale.
    mask : (H, W) ndarray of bool

    Returns
    -------
    float
        From 0 to 1.
    """
    is_near_mask = dilate_mask(mask, EDGE_WIDTH_PX)
    is_candidate = (probability > MIN_CANDIDATE_PROBABILITY) & ~is_near_mask
    penalty = CANDIDATE_WEIGHT * np.count_nonzero(is_candidate)
    total = probability.sum() + np.count_nonzero(mask) + penalty
    return float(2 * probability[mask].sum() / (total + 1e-6))


def measure_connected_fraction(mask: np.ndarray) -> float:
    """Return the fraction of `mask` in components that span over `MIN_TREE_SPAN`."""
    statistics = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2]
    components = statistics[1:]  # row 0 is the background
    spans = np.hypot(
        components[:, cv2.CC_STAT_WIDTH], components[:, cv2.CC_STAT_HEIGHT]
    )
    areas = components[:, cv2.CC_STAT_AREA]
    is_long = spans > MIN_TREE_SPAN * np.hypot(*mask.shape)
    return float(areas[is_long].sum() / max(1, areas.sum()))


def assess_quality(
    views: Sequence[ThresholdedPrediction],
    is_calibrated: bool,
    min_confidence: float = MIN_CONFIDENCE,
) -> tuple[float, str]:
    """Return the `(confidence, status)` of an image, which are its worst view's.

    Without calibrated probabilities, the confidence is NaN and only the vessel
    fraction is checked.
    """
    confidence = min(view.confidence for view in views) if is_calibrated else np.nan
    if any(view.vessel_fraction < MIN_VESSEL_FRACTION for view in views):
        return confidence, NO_VESSEL_STATUS
    if not is_calibrated:
        return confidence, OK_STATUS
    if any(view.connected_fraction < MIN_CONNECTED_FRACTION for view in views):
        return confidence, FRAGMENTED_STATUS
    if confidence < min_confidence:
        return confidence, LOW_CONFIDENCE_STATUS
    return confidence, OK_STATUS
