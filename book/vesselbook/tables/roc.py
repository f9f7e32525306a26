"""ROC curves and operating points of the hysteresis classifier: its paper's figure 1.

`python -m scripts.record_roc` records those of DRIVE.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.data import load_samples
from vesselbook.experiments.run import Run
from vessellib.metrics import roc_curve
from vessellib.model import Model
from vessellib.samples import Sample

RECORDED_ROC_PATH = RESULTS_DIRECTORY / "roc.json"
MAX_FPR_PERCENT = 30  # the part of the ROC that the paper uses
CURVE_POINT_COUNT = 120


class PooledROC:
    """The ROC of a model's score, over all pixels in the samples' fields of view.

    Attributes
    ----------
    thresholds, fpr, sensitivity : (N,) ndarray
        The rates in % of each single threshold, from the highest threshold down.
    hysteresis_point : (float, float)
        The false-positive rate and the sensitivity of the model's own masks, in %.
    """

    def __init__(self, model: Model, samples: Sequence[Sample]) -> None:
        pixels = []
        for sample in samples:
            result = model.segment(sample.image)
            channels = np.stack([result.probability, result.mask, sample.mask])
            pixels.append(channels[:, sample.fov])
        score, prediction, ground_truth = np.hstack(pixels)
        is_vessel = ground_truth > 0
        fpr, sensitivity, thresholds = roc_curve(score[is_vessel], score[~is_vessel])
        self.thresholds = thresholds
        self.fpr = 100 * fpr
        self.sensitivity = 100 * sensitivity
        self.hysteresis_point = (
            100 * float(prediction[~is_vessel].mean(dtype=float)),
            100 * float(prediction[is_vessel].mean(dtype=float)),
        )

    def sample_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (FPR, sensitivity) up to `MAX_FPR_PERCENT`, most densely near 0."""
        fpr = np.linspace(0, np.sqrt(MAX_FPR_PERCENT), CURVE_POINT_COUNT) ** 2
        return fpr, np.interp(fpr, self.fpr, self.sensitivity)

    def get_operating_point(self, threshold: float) -> tuple[float, float]:
        """Return the false-positive rate and the sensitivity of one `threshold`."""
        index = np.count_nonzero(self.thresholds >= threshold) - 1
        return self.fpr[index], self.sensitivity[index]

    def compute_hysteresis_gain(self) -> float:
        """Return the sensitivity that two thresholds gain over one at the same FPR."""
        fpr, sensitivity = self.hysteresis_point
        return sensitivity - float(np.interp(fpr, self.fpr, self.sensitivity))


def compute_roc_data(model: Model, run: Run) -> dict[str, Any]:
    """Return the "curves", "points" and "gain" of a model; nothing without masks."""
    training_samples = load_samples(run, "training") + load_samples(run, "validation")
    training_samples = [sample for sample in training_samples if sample.has_mask]
    test_samples = [sample for sample in load_samples(run, "test") if sample.has_mask]
    if not (training_samples and test_samples):
        return {}
    training_roc = PooledROC(model, training_samples)
    test_roc = PooledROC(model, test_samples)
    pessimist, optimist = model.thresholds
    return {
        "curves": {
            "training ROC": training_roc.sample_curve(),
            "test ROC": test_roc.sample_curve(),
        },
        "points": {
            "pessimist": training_roc.get_operating_point(pessimist),
            "optimist": training_roc.get_operating_point(optimist),
            "hysteresis, training": training_roc.hysteresis_point,
            "hysteresis, test": test_roc.hysteresis_point,
        },
        "gain": test_roc.compute_hysteresis_gain(),
    }


def read_recorded_roc_data() -> dict[str, Any]:
    """Return the recorded `compute_roc_data` of DRIVE, with the paper's settings."""
    return json.loads(RECORDED_ROC_PATH.read_bytes())
