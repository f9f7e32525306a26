"""The checks of chapter 5's exercises."""

import numpy as np
from scipy.ndimage import maximum_filter

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
)
from vessellib.labels import BACKGROUND, VESSEL

# Two adjacent vessel pixels in the interior, and a background pixel in a corner.
SCRIBBLE = np.zeros((10, 12), np.uint8)
SCRIBBLE[5, 6:8] = VESSEL
SCRIBBLE[0, 0] = BACKGROUND

EXERCISES = {
    "5.1": Exercise(
        test=expect_close(25 / 256, tolerance=0.05),
        hint="The two sides are independent, so multiply their means.",
        mistakes={
            "the mean of one side": 5 / 16,
            "the largest box": 1 / 4,
            "the mean area of a square box": 7 / 64,
        },
    ),
    "5.2": Exercise(
        test=expect_close(0.25, tolerance=0.15),
        hint="The box is centred on the pixel, and clipped on two sides.",
        mistakes={"clipped on one side": 0.5, "moved inside": 1, "the loss": 0.75},
    ),
    "5.3": Exercise(
        # The centres of non-empty squares: 3×4 + 2×2 for side 3, 5×6 + 3×3 for side 5.
        test=expect_all(
            expect_result(1 - 16 / 120, SCRIBBLE, 3),
            expect_result(1 - 39 / 120, SCRIBBLE, 5),
        ),
        hint=(
            "Background strokes are labels too, squares overlap, and a square is "
            "clipped at the border."
        ),
        mistakes={
            "ignores background strokes": lambda scribble, side: np.mean(
                ~maximum_filter(scribble == VESSEL, side)
            ),
            "counts the non-empty squares": lambda scribble, side: np.mean(
                maximum_filter(scribble > 0, side)
            ),
            "ignores overlap": lambda scribble, side: (
                1 - np.mean(scribble > 0) * side**2
            ),
            "takes side for a radius": lambda scribble, side: np.mean(
                ~maximum_filter(scribble > 0, 2 * side + 1)
            ),
            "wraps around the border": lambda scribble, side: np.mean(
                ~maximum_filter(scribble > 0, side, mode="wrap")
            ),
        },
    ),
}
