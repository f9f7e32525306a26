"""Fisher's linear discriminant (section 3.2) and feature selection (section 3.2.1)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from vessellib.hysteresis.maps import compute_vessel_maps
from vessellib.image.preprocessing import PreprocessedImage
from vessellib.metrics import roc_area
from vessellib.predictor import Weights

Subset = tuple[int, ...]  # indices of features, in increasing order

MAX_FPR = 0.3  # the paper's bound on the partial area under the ROC curve
# Set by hand, so that tanh does not saturate. Stored thresholds depend on it.
SCORE_SCALE = 4


@dataclass(eq=False)
class FisherClassifier:
    """A weighted sum of vessel maps, mapped monotonically to scores from 0 to 1.

    Attributes
    ----------
    architecture : dict
        "name" is "fisher", and "maps" lists the N selected `MAP_NAMES`.
    weights : dict of str to ndarray
        "direction" (N,) and "centre" (1,). The projection on the direction, minus the
        centre, is -1 at the background's mean and 1 at the vessels' mean.
    test_time_augmentation : bool
        Has no effect on this classifier.
    """

    architecture: dict[str, Any]
    weights: Weights
    test_time_augmentation: bool = False

    def __call__(
        self, preprocessed: PreprocessedImage, quick: bool = False
    ) -> np.ndarray:
        """Return the (H, W) score, which is not a calibrated probability."""
        features = compute_vessel_maps(preprocessed, self.architecture["maps"])
        projection = np.einsum("hwn,n->hw", features, self.weights["direction"])
        return 0.5 + 0.5 * np.tanh((projection - self.weights["centre"]) / SCORE_SCALE)


class ClassFeatures:
    """The feature vectors of both classes, and the statistics of Fisher's criterion.

    Parameters
    ----------
    vessel : (V, N) ndarray
    background : (B, N) ndarray
        One row of N features per labelled pixel.

    Attributes
    ----------
    mean_difference : (N,) ndarray
        The paper's m1 - m2.
    pooled_covariance : (N, N) ndarray
        The paper's (K1 + K2) / 2.
    """

    def __init__(self, vessel: np.ndarray, background: np.ndarray) -> None:
        self.vessel = vessel
        self.background = background
        self.feature_count = vessel.shape[1]
        vessel_mean = vessel.mean(axis=0, dtype=float)
        background_mean = background.mean(axis=0, dtype=float)
        self.mean_difference = vessel_mean - background_mean
        covariance_sum = np.cov(vessel.T) + np.cov(background.T)
        self.pooled_covariance = np.atleast_2d(covariance_sum) / 2

    def compute_direction(self, subset: Subset) -> np.ndarray:
        """Compute the weights w that maximise Fisher's criterion.

        Parameters
        ----------
        subset : tuple of int
            The features to use.

        Returns
        -------
        (N,) ndarray of float32
            ``inverse(pooled_covariance) @ mean_difference``, and 0 outside `subset`.
        """
        indices = list(subset)
        covariance = self.pooled_covariance[np.ix_(indices, indices)]
        # Least squares also solves a singular system, as of two identical features.
        solution, *_ = np.linalg.lstsq(covariance, self.mean_difference[indices])
        direction = np.zeros(self.feature_count, np.float32)
        direction[indices] = solution
        return direction

    def compute_partial_area(self, subset: Subset, max_fpr: float = MAX_FPR) -> float:
        """Compute the paper's pAROC for the discriminant of a subset of features.

        Parameters
        ----------
        subset : tuple of int
        max_fpr : float
            The false-positive rate up to which the ROC curve is integrated.

        Returns
        -------
        float
            The area divided by `max_fpr`, so that perfect separation gives 1.
        """
        direction = self.compute_direction(subset)
        return roc_area(self.vessel @ direction, self.background @ direction, max_fpr)


def search_all_subsets(
    classes: ClassFeatures, max_fpr: float = MAX_FPR
) -> dict[Subset, float]:
    """Score every non-empty subset of the features: the paper's full search.

    Parameters
    ----------
    classes : ClassFeatures
    max_fpr : float
        See `ClassFeatures.compute_partial_area`.

    Returns
    -------
    dict of tuple to float
        The partial area of each subset. Five features have 31.
    """
    areas = {}
    for size in range(1, classes.feature_count + 1):
        for subset in combinations(range(classes.feature_count), size):
            areas[subset] = classes.compute_partial_area(subset, max_fpr)
    return areas


def search_forward(
    classes: ClassFeatures, max_fpr: float = MAX_FPR
) -> dict[Subset, float]:
    """Add the best feature until none raises the area: the paper's sequential search.

    Parameters
    ----------
    classes : ClassFeatures
    max_fpr : float
        See `ClassFeatures.compute_partial_area`.

    Returns
    -------
    dict of tuple to float
        The partial area of the subset after each step. The last is the largest.
    """
    areas: dict[Subset, float] = {}
    selected: Subset = ()
    while len(selected) < classes.feature_count:
        candidates = []
        for feature in set(range(classes.feature_count)) - set(selected):
            subset = tuple(sorted([*selected, feature]))
            candidates.append((classes.compute_partial_area(subset, max_fpr), subset))
        best_area, best_subset = max(candidates)
        if selected and best_area <= areas[selected]:
            break
        selected = best_subset
        areas[selected] = best_area
    return areas
