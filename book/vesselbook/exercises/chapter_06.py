"""The checks of chapter 6's exercises."""

import numpy as np
from scipy.ndimage import binary_dilation, binary_propagation

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
)
from vessellib.image.filters import hysteresis_threshold

NOISE = np.random.default_rng(0).uniform(0.1, 1, (30, 30))
EIGHT_NEIGHBOURS = np.ones((3, 3))

EXERCISES = {
    "6.1": Exercise(
        test=expect_close([1, 1, 1, 0, 0, 0]),
        hint="Which of the optimist's components contain a pixel of the pessimist?",
        mistakes={
            "the optimist alone": [1, 1, 1, 0, 1, 1],
            "the pessimist alone": [1, 0, 0, 0, 0, 0],
            "only direct neighbours": [1, 1, 0, 0, 0, 0],
        },
    ),
    "6.2": Exercise(
        test=expect_close(0.03),
        hint="Dice counts false positives too, and most pixels are background.",
        mistakes={"the paper's value": 0.15, "the largest": 0.3, "the smallest": 0.001},
    ),
    "6.3": Exercise(
        test=expect_all(
            expect_result(hysteresis_threshold(NOISE, 0.97, 0.68), NOISE, 0.97, 0.68),
            expect_result([1, 1, 0, 0], np.array([[0.8, 0.3, 0.2, 0.7]]), 0.8, 0.3),
        ),
        hint=(
            "Diagonal neighbours count, a score equal to a threshold passes it, and "
            "growth continues until nothing changes."
        ),
        mistakes={
            "the optimist alone": lambda score, pessimist, optimist: score >= optimist,
            "four neighbours": lambda score, pessimist, optimist: binary_propagation(
                score >= pessimist, mask=score >= optimist
            ),
            "one dilation": lambda score, pessimist, optimist: binary_dilation(
                score >= pessimist, EIGHT_NEIGHBOURS, mask=score >= optimist
            ),
            "strict comparison": lambda score, pessimist, optimist: binary_propagation(
                score > pessimist, EIGHT_NEIGHBOURS, mask=score > optimist
            ),
        },
    ),
}
