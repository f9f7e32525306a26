"""The checks of chapter 2's exercises."""

import numpy as np

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
    expect_word,
)

# Bars of 3 and 5 rows, of which 2 overlap.
NARROW_BAR = np.zeros((10, 4), bool)
NARROW_BAR[1:4] = True
WIDE_BAR = np.zeros((10, 4), bool)
WIDE_BAR[2:7] = True

EXERCISES = {
    "2.1": Exercise(
        test=expect_close([2 * np.log(2)] * 2),
        hint="Each class is averaged separately, and the two means are added.",
        mistakes={
            "one mean over all pixels": [np.log(2), np.log(2)],
            "sums, not means": [1010 * np.log(2), 2000 * np.log(2)],
            "logarithm to base 2": [2, 2],
        },
    ),
    "2.2": Exercise(
        test=expect_word("vessel coverage"),
        hint="A lower alpha1 admits pixels of which stage I is less confident.",
        mistakes={
            "coverage and precision swapped": "vessel precision",
            "the effect of alpha2": "background coverage",
        },
    ),
    "2.3": Exercise(
        test=expect_all(
            expect_result(2 * 2 / (3 + 5), NARROW_BAR, WIDE_BAR),
            expect_result(1, WIDE_BAR, WIDE_BAR),
            expect_result(0, WIDE_BAR, ~WIDE_BAR),
        ),
        hint="Divide twice the overlap by the sum of the two areas.",
        mistakes={
            "intersection over union": lambda a, b: (a & b).sum() / (a | b).sum(),
            "no factor of 2": lambda a, b: (a & b).sum() / (a.sum() + b.sum()),
            "booleans added": lambda a, b: 2 * (a & b).sum() / (a + b).sum(),
            "sensitivity": lambda a, b: (a & b).sum() / b.sum(),
            "accuracy": lambda a, b: (a == b).mean(),
        },
    ),
    "2.4": Exercise(
        test=expect_close(0.98, tolerance=0.002),
        hint="The unshifted logit is 0. Add the shift, and apply the sigmoid.",
        mistakes={
            "no shift": 0.5,
            "shift subtracted": 0.02,
            "the logit, not the probability": np.log(49),
            "the worked example's class ratio": 0.9,
        },
    ),
}
