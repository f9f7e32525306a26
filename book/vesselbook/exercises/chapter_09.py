"""The checks of chapter 9's exercises."""

import numpy as np

from vesselbook.exercises.exercise import (
    Exercise,
    expect_close,
    expect_result,
    expect_word,
)

# Two of the four pixels in the field of view are vessel, and so is one outside it.
DENSITY_MASK = np.array([[1, 1, 0, 0, 1, 0, 0, 0, 0, 0]], bool)
DENSITY_FOV = np.array([[1, 1, 1, 1, 0, 0, 0, 0, 0, 0]], bool)

# Every combination of a mask value and a scribble label.
STROKE_MASK = np.array([[0, 0, 0], [1, 1, 1]], bool)
STROKE_SCRIBBLE = np.array([[0, 128, 255], [0, 128, 255]], np.uint8)

EXERCISES = {
    "9.1": Exercise(
        test=expect_close([251, 0]),
        hint="Follow the ring's centre line.",
        mistakes={
            "the outer circumference": [267, 0],
            "two end points, as on an open line": [251, 2],
        },
    ),
    "9.2": Exercise(
        test=expect_word("tortuosity"),
        hint="Divide each measurement at 0.2 by the same one at 0.8.",
        mistakes={"the area": "area", "the mean width": "width"},
    ),
    "9.3": Exercise(
        test=expect_result(0.5, DENSITY_MASK, DENSITY_FOV),
        hint="Count only the pixels inside the field of view.",
        mistakes={
            "the whole image": lambda mask, fov: mask.mean(),
            "vessels outside the field": lambda mask, fov: mask.sum() / fov.sum(),
            "the whole image's area": lambda mask, fov: (mask & fov).mean(),
        },
    ),
    "9.4": Exercise(
        test=expect_result([[0, 0, 1], [1, 0, 1]], STROKE_MASK, STROKE_SCRIBBLE),
        hint="An unlabelled pixel keeps the mask's value.",
        mistakes={
            "every stroke is vessel": lambda mask, scribble: mask | (scribble > 0),
            "no background": lambda mask, scribble: mask | (scribble == 255),
            "no mask": lambda mask, scribble: scribble == 255,
        },
    ),
}
