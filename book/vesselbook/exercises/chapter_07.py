"""The checks of chapter 7's exercises."""

import numpy as np

from vesselbook.exercises.exercise import (
    Exercise,
    expect_close,
    expect_result,
    expect_word,
)

# Dice is highest at 0.6, accuracy at 0.8 and sensitivity at 0.2. With > in place of
# >=, the best Dice moves to 0.4.
PROBABILITY = np.repeat([0.8, 0.6, 0.6, 0.4, 0.2, 0.2], [2, 4, 5, 6, 1, 30])
TRUTH = np.repeat([True, True, False, False, True, False], [2, 4, 5, 6, 1, 30])
THRESHOLDS = [0.2, 0.4, 0.6, 0.8]


def _maximise_accuracy(
    probability: np.ndarray, truth: np.ndarray, thresholds: list[float]
) -> float:
    return max(thresholds, key=lambda x: np.mean((probability >= x) == truth))


def _maximise_overlap(
    probability: np.ndarray, truth: np.ndarray, thresholds: list[float]
) -> float:
    return max(thresholds, key=lambda x: np.sum((probability >= x) & truth))


EXERCISES = {
    "7.1": Exercise(
        test=expect_close(0.31, tolerance=0.15),
        hint="Variances add, and either method may lead.",
        mistakes={"only one method may lead": 0.156, "deviations added": 0.475},
    ),
    "7.2": Exercise(
        test=expect_word("precision"),
        hint="Does refinement make vessels wider or thinner?",
        mistakes={"more vessels found": "sensitivity", "a better ranking": "auc"},
    ),
    "7.3": Exercise(
        test=expect_result(0.6, PROBABILITY, TRUTH, THRESHOLDS),
        hint="Return the threshold, not its Dice, and mark pixels that equal it.",
        mistakes={"accuracy": _maximise_accuracy, "overlap alone": _maximise_overlap},
    ),
}
