"""The checks of chapter 8's exercises."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
)

# A dark bar that is 2 pixels wide and 1 deep, sampled every 0.01 pixels.
BAR_PROFILE = -1.0 * (np.abs(np.arange(-1500, 1500) + 0.5) < 100)

EXERCISES = {
    "8.1": Exercise(
        test=expect_close([0.585, 0.4]),
        hint="Substitute each into the formula for the optimum.",
        mistakes={"the pseudo-labels": [0.3, 0.7], "without w": [0.748, 0.7]},
    ),
    "8.2": Exercise(
        test=expect_close(46, tolerance=0),
        hint="The trust is 0.1 where the evidence is 9. Round the count up.",
        mistakes={"rounded down": 45, "without the exponent": 14},
    ),
    "8.3": Exercise(
        test=expect_all(
            expect_result(2, gaussian_filter1d(BAR_PROFILE, 150), 0.01),
            expect_result(8, 2 * BAR_PROFILE, 0.02),
        ),
        hint="Add up the samples, multiply by their spacing, and mind the sign.",
        mistakes={
            "wrong sign": lambda profile, step: profile.sum() * step,
            "width at half depth": lambda profile, step: (
                (profile < profile.min() / 2).sum() * step
            ),
        },
    ),
}
