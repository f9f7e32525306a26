"""The checks of chapter 10's exercises."""

import numpy as np

from vesselbook.exercises.exercise import (
    Exercise,
    expect_close,
    expect_result,
    expect_word,
)
from vesselbook.experiments.records import get_mean_score
from vesselbook.experiments.run import Run

# True positives, false positives and false negatives of two images.
COUNTS = (np.array([1, 8]), np.array([2, 1]), np.array([3, 2]))


def _compute_lead(score: str) -> float:
    """Return tube-fit's recorded `score` on DRIVE minus the second observer's."""
    tube_fit_score = get_mean_score(Run("drive", "tube-fit"), score)
    return tube_fit_score - get_mean_score(Run("drive", "observer"), score)


SMALLEST_LEAD, MIDDLE_LEAD, LARGEST_LEAD = sorted(
    ["sensitivity", "precision", "cl_dice"], key=_compute_lead
)

EXERCISES = {
    "10.1": Exercise(
        test=expect_close([0, 0.875], tolerance=0.04),
        hint="Accuracy counts the true negatives too, and Dice does not.",
        mistakes={
            "accuracy is zero too": [0, 0],
            "accuracy is that of a coin": [0, 0.5],
            "Dice counts the background": [0.875, 0.875],
        },
    ),
    "10.2": Exercise(
        test=expect_word(SMALLEST_LEAD),
        hint="Subtract the observer's score from tube-fit's, and keep the sign.",
        mistakes={"reversed subtraction": LARGEST_LEAD, "middle score": MIDDLE_LEAD},
    ),
    "10.3": Exercise(
        test=expect_result(18 / 26, *COUNTS),
        hint="Sum each count over the images first, then apply the formula once.",
        mistakes={
            "mean over images": lambda tp, fp, fn: np.mean(2 * tp / (2 * tp + fp + fn)),
            "Jaccard index": lambda tp, fp, fn: tp.sum() / (tp + fp + fn).sum(),
            "precision": lambda tp, fp, fn: tp.sum() / (tp + fp).sum(),
        },
    ),
}
