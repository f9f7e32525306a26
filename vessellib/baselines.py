"""Two baselines without a network: a random forest, and an untrained top-hat."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from skimage.feature import multiscale_basic_features

from vessellib.hysteresis.maps import compute_tophat_map
from vessellib.image.calibration import estimate_preprocessing
from vessellib.image.filters import resize_image
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.model import Segmentation
from vessellib.samples import TrainingSet

# All set by hand.
TOP_HAT_FRACTION = 0.09  # about the vessels' fraction of a fundus photograph
FOREST_FIELD_PX = 512  # working pixels across the field of view, at most
FOREST_SIGMA_RANGE_PX = (0.5, 8)  # five scales, each twice the last
FOREST_MIN_LEAF_SIZE = 5
FOREST_BOOTSTRAP_FRACTION = 0.3
MIN_LABELLED_FRACTION = 0.25  # of a resized pixel, for it to count as that class


@dataclass(frozen=True)
class Baseline:
    """A segmenter with the `segment` method of a `Model`. It cannot be saved.

    Attributes
    ----------
    preprocessing : Preprocessing
    compute_score : callable
        Returns the (H, W) vessel score of a `PreprocessedImage`.
    select_threshold : callable
        Returns the threshold for such a score.
    settings : dict
    """

    preprocessing: Preprocessing
    compute_score: Callable[[PreprocessedImage], np.ndarray]
    select_threshold: Callable[[np.ndarray], float]
    settings: dict[str, Any]

    def segment(self, image: np.ndarray) -> Segmentation:
        """Mark the pixels of an (H, W) or (H, W, 3) image that exceed the threshold."""
        score, fov = self.preprocessing.apply(self._compute_score_in_fov, image)
        return Segmentation(score > self.select_threshold(score), score, fov)

    def _compute_score_in_fov(self, preprocessed: PreprocessedImage) -> np.ndarray:
        return self.compute_score(preprocessed) * preprocessed.fov


def build_top_hat(fraction: float = TOP_HAT_FRACTION) -> Baseline:
    """Return a baseline that marks the `fraction` of pixels of largest top-hat."""
    return Baseline(
        Preprocessing(),
        compute_score=lambda preprocessed: compute_tophat_map(preprocessed.grey),
        select_threshold=lambda score: float(np.quantile(score, 1 - fraction)),
        settings={"share": fraction},  # the key in recorded runs
    )


def train_random_forest(data: TrainingSet, seed: int = 0) -> Baseline:
    """Train a pixel classifier like ilastik's: 100 trees on multiscale features.

    Parameters
    ----------
    data : TrainingSet
        Images with scribbles.
    seed : int

    Returns
    -------
    Baseline
    """
    from sklearn.ensemble import RandomForestClassifier  # slow to import

    start_time = time.perf_counter()
    preprocessing = estimate_preprocessing(
        data.images, data.labels, FOREST_FIELD_PX, scale=0
    )
    vectors = []
    targets = []
    for image, scribble in zip(data.images, data.labels, strict=True):
        features = _compute_features(preprocessing(image))
        vessel_fraction = resize_image(scribble == VESSEL, features.shape)
        background_fraction = resize_image(scribble == BACKGROUND, features.shape)
        is_vessel = vessel_fraction > MIN_LABELLED_FRACTION
        is_labelled = is_vessel | (background_fraction > MIN_LABELLED_FRACTION)
        vectors.append(features[is_labelled])
        targets.append(is_vessel[is_labelled])
    forest = RandomForestClassifier(
        min_samples_leaf=FOREST_MIN_LEAF_SIZE,
        max_samples=FOREST_BOOTSTRAP_FRACTION,
        n_jobs=-1,
        random_state=seed,
    )
    forest.fit(np.vstack(vectors), np.concatenate(targets))
    return Baseline(
        preprocessing,
        compute_score=partial(_predict_with_forest, forest),
        select_threshold=lambda score: 0.5,
        settings={"seconds": round(time.perf_counter() - start_time, 1)},
    )


def _compute_features(preprocessed: PreprocessedImage) -> np.ndarray:
    """Return the (H, W, N) intensity, edge and texture features."""
    sigma_min, sigma_max = FOREST_SIGMA_RANGE_PX
    return multiscale_basic_features(
        preprocessed.contrast, sigma_min=sigma_min, sigma_max=sigma_max
    )


def _predict_with_forest(forest: Any, preprocessed: PreprocessedImage) -> np.ndarray:
    """Return the (H, W) vessel probability, which is 0 outside the field of view."""
    vectors = _compute_features(preprocessed)[preprocessed.fov]
    probability = np.zeros_like(preprocessed.contrast)
    probability[preprocessed.fov] = forest.predict_proba(vectors)[:, 1]
    return probability
