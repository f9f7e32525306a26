"""The per-image scores of a run, which results/README.md defines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vessellib.batch.agreement_table import COMPARED_MEASUREMENTS
from vessellib.edge_aware.refinement import find_reliable_regions
from vessellib.hysteresis.thresholds import find_threshold_at_fpr
from vessellib.io.tables import Row
from vessellib.labels import VESSEL
from vessellib.metrics import compute_pixel_scores, score, score_at_512
from vessellib.model import Model, Segmentation
from vessellib.morphometry import measure
from vessellib.samples import Sample

# A density needs a field of view, and the area carries the same comparison.
MEASUREMENT_NAMES = tuple(name for name in COMPARED_MEASUREMENTS if name != "density")
FOV_SCORES = ("accuracy", "auc", "tp", "fp", "fn", "tn")
PAPER_SCORES = ("dice", "accuracy", "auc")
# The scores that are repeated, with the prefix "tuned_", at the validation threshold.
TUNED_SCORES = (
    "dice",
    "sensitivity",
    "precision",
    "cl_dice",
    "boundary_f1",
    "area_ratio",
    "paper_dice",
    "paper_accuracy",
)
CURVE_THRESHOLDS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99, 0.998)


def score_samples(
    model: Any, samples: Sequence[Sample], measured: bool = False
) -> list[Row]:
    """Return each image's scores, natively and by the protocol of Guo et al.

    Parameters
    ----------
    model : Model, Baseline or None
        None scores the second observer.
    samples : sequence of Sample
    measured : bool
        Whether to add the measurements of the mask and of the ground truth.
    """
    rows = []
    for sample in samples:
        row: Row = {"picture": sample.name}
        if model is None:
            assert sample.second is not None
            mask = sample.second
            row |= score_mask(mask, None, sample)
        else:
            result = model.segment(sample.image)
            mask = result.mask
            row |= score_segmentation(model, result, sample)
        if measured:
            row |= _measure_mask(mask, "") | _measure_mask(sample.mask, "reference_")
        rows.append(row)
    return rows


def score_segmentation(model: Any, result: Segmentation, sample: Sample) -> Row:
    """Return the scores of the model's own mask, and of its other operating points."""
    row = score_mask(result.mask, result.probability, sample)
    if "partial_areas" in model.settings:  # a single threshold at the same error rate
        background = result.probability[sample.fov & ~sample.mask]
        threshold = find_threshold_at_fpr(background, row["fp_rate_fov"])
        is_detected = result.probability[sample.mask] >= threshold
        row["cc_one_threshold"] = float(is_detected.mean())
    if "validation_threshold" in model.settings:
        probability = result.probability * result.fov
        tuned_mask = probability >= model.settings["validation_threshold"]
        tuned_scores = score_mask(tuned_mask, None, sample)
        row |= {f"tuned_{name}": tuned_scores[name] for name in TUNED_SCORES}
        for threshold in CURVE_THRESHOLDS:
            scores = score_at_512(probability >= threshold, sample.mask, None)
            row[f"paper_dice_at_{threshold}"] = scores["dice"]
    return row


def score_mask(mask: np.ndarray, probability: np.ndarray | None, sample: Sample) -> Row:
    """Return the native scores of one mask, and those at 512 x 512 as "paper_*"."""
    row: Row = score(mask, sample.mask)
    fov_scores = compute_pixel_scores(mask, sample.mask, probability, sample.fov)
    row |= {name: fov_scores[name] for name in FOV_SCORES}
    row["fp_rate_fov"] = row["fp"] / (row["fp"] + row["tn"])
    row["fp_rate_whole"] = float(mask[~sample.mask].mean())
    paper_scores = score_at_512(mask, sample.mask, probability)
    return row | {f"paper_{name}": paper_scores[name] for name in PAPER_SCORES}


def measure_reliable_coverage(stage_one: Model, samples: Sequence[Sample]) -> float:
    """Return the mean fraction of the true vessel area that is reliable vessel."""
    fractions = []
    for sample in samples:
        probability = stage_one.segment(sample.image).probability.clip(0, 1)
        is_reliable = find_reliable_regions(probability) == VESSEL
        fractions.append(is_reliable[sample.mask].mean())
    return round(float(np.mean(fractions)), 4)


def _measure_mask(mask: np.ndarray, prefix: str) -> Row:
    measurements = measure(mask)
    return {prefix + name: measurements[name] for name in MEASUREMENT_NAMES}
