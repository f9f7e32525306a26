"""Record Dice against the strokes of a simulated user who corrects the largest errors.

Usage: python -m scripts.simulate_corrections
"""

from collections.abc import Iterator, Sequence

import numpy as np

import vessellib as vl
from vesselbook import RESULTS_DIRECTORY
from vesselbook.experiments.corrections import (
    remove_largest_errors,
    simulate_corrections,
)
from vesselbook.experiments.provenance import get_provenance
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.io.tables import Row, encode_csv
from vessellib.labels import UNLABELLED, VESSEL
from vessellib.metrics import dice
from vessellib.model import Model
from vessellib.samples import Sample

# The test split of each dataset is scored. That of ARIA is all its images, of which
# the first 12 were used to tune the constants of vessellib.inference.constraints.
MODEL_NAMES = {"xcad": "angiogram", "dca1": "angiogram", "aria": "fundus"}
RETRAINING_STROKE_COUNTS = (3, 10)


def score_dataset(samples: Sequence[Sample], model: Model) -> Iterator[Row]:
    """Yield one row of scores for each number of strokes per image."""
    predictions = [model.segment(sample.image) for sample in samples]
    initial_masks = [prediction.mask for prediction in predictions]
    initial_scores = score_masks(initial_masks, samples)
    histories = map(simulate_corrections, samples, predictions, strict=True)
    for stroke_count, states in enumerate(zip(*histories, strict=True)):
        scribbles = [state.scribble for state in states]
        scores = score_masks([state.mask for state in states], samples)
        painted_masks = [
            np.where(scribble == UNLABELLED, mask, scribble == VESSEL)
            for scribble, mask in zip(scribbles, initial_masks, strict=True)
        ]
        exact_masks = [
            remove_largest_errors(mask, sample.mask, stroke_count)
            for mask, sample in zip(initial_masks, samples, strict=True)
        ]
        row = {
            "strokes": stroke_count,
            "images": len(samples),
            "stroke_px": np.mean([np.count_nonzero(x) for x in scribbles]),
            "dice": scores.mean(),
            "median_gain": np.median(scores - initial_scores),
            "stroke_pixels_only_dice": score_masks(painted_masks, samples).mean(),
            "exact_dice": score_masks(exact_masks, samples).mean(),
            "retrained_dice": "",
            "retrained_alone_dice": "",
        }
        if stroke_count in RETRAINING_STROKE_COUNTS:
            row |= score_retraining(samples, scribbles, model)
        yield row


def score_retraining(
    samples: Sequence[Sample], scribbles: Sequence[np.ndarray], model: Model
) -> Row:
    """Fine-tune `model` on all `scribbles`, and score it with and without them."""
    images = [sample.image for sample in samples]
    retrained = vl.train(images, scribbles, start=model, profile="quick")
    masks = []
    corrected_masks = []
    for image, scribble in zip(images, scribbles, strict=True):
        result = retrained.segment(image)
        corrector = ScribbleCorrector(
            image, result.mask, result.fov, result.preprocessing
        )
        masks.append(result.mask)
        corrected_masks.append(corrector.apply(scribble))
    return {
        "retrained_dice": score_masks(corrected_masks, samples).mean(),
        "retrained_alone_dice": score_masks(masks, samples).mean(),
    }


def score_masks(masks: Sequence[np.ndarray], samples: Sequence[Sample]) -> np.ndarray:
    """Return the Dice of each mask against its sample's ground truth."""
    pairs = zip(masks, samples, strict=True)
    return np.array([dice(mask, sample.mask) for mask, sample in pairs])


def record_corrections() -> None:
    """Write results/corrector.csv."""
    provenance = get_provenance()
    rows = []
    for dataset, model_name in MODEL_NAMES.items():
        samples = vl.load_dataset(dataset, "test")
        for row in score_dataset(samples, vl.load_model(model_name)):
            rows.append({"dataset": dataset, "model": model_name} | row | provenance)
    (RESULTS_DIRECTORY / "corrector.csv").write_bytes(encode_csv(rows))


if __name__ == "__main__":
    record_corrections()
