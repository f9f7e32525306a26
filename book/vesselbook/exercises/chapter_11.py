"""The checks of chapter 11's exercises."""

import numpy as np
from scipy.ndimage import label

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
)

# Three 4-connected components. The first two touch at a corner, and 3 is the largest.
COMPONENTS = np.array(
    [
        [1, 1, 0, 0, 0, 0, 0],
        [0, 0, 2, 2, 0, 3, 3],
        [0, 0, 0, 0, 0, 3, 0],
    ]
)
EMPTY_MASK = np.zeros((2, 3), bool)


def select_most_frequent(components: np.ndarray, first_label: int = 1) -> np.ndarray:
    """Return the pixels of the most frequent label from `first_label` upwards."""
    areas = np.bincount(components.ravel(), minlength=2)
    return components == first_label + areas[first_label:].argmax()


EXERCISES = {
    "11.1": Exercise(
        test=expect_close(2),
        hint="The loss arises at the boundary, and is divided here by the area.",
        mistakes={"the middle width": 8, "the largest total loss": 20},
    ),
    "11.2": Exercise(
        test=expect_close(0.4),
        hint="Evaluate the kernel's intensity term at each contrast.",
        mistakes={"one sigma": 0.1, "two sigmas": 0.2, "the largest contrast": 0.8},
    ),
    "11.3": Exercise(
        test=expect_all(
            expect_result(COMPONENTS == 3, COMPONENTS > 0),
            expect_result(np.fliplr(COMPONENTS == 3), np.fliplr(COMPONENTS > 0)),
            expect_result(EMPTY_MASK, EMPTY_MASK),
        ),
        hint=(
            "Diagonal neighbours are not connected, the background is no component, "
            "and an empty mask stays empty."
        ),
        mistakes={
            "eight neighbours": lambda mask: select_most_frequent(
                label(mask, np.ones((3, 3)))[0]
            ),
            "counts the background": lambda mask: select_most_frequent(
                label(mask)[0], first_label=0
            ),
            "the first component": lambda mask: label(mask)[0] == 1,
        },
    ),
}
