"""The checks of chapter 4's exercises."""

import numpy as np

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
    expect_word,
)

VALUES, GUIDE = np.random.default_rng(0).uniform(0, 1, (2, 5, 5))


def filter_centre_pixel(
    values: np.ndarray, guide: np.ndarray, sigma_s: float, sigma_r: float
) -> float:
    """Return the joint bilateral filter at the centre of one square window."""
    radius = len(values) // 2
    weights = np.zeros(values.shape)
    for row, column in np.ndindex(values.shape):
        distance = np.hypot(row - radius, column - radius) / sigma_s
        difference = (guide[row, column] - guide[radius, radius]) / sigma_r
        weights[row, column] = np.exp(-(distance**2 + difference**2) / 2)
    return float(np.average(values, weights=weights))


ARGUMENTS = [(VALUES, GUIDE, 1.5, 0.3), (VALUES[:3, :3], GUIDE[:3, :3], 0.8, 0.5)]

EXERCISES = {
    "4.1": Exercise(
        test=expect_close(8),
        hint="Compute the range weight across each step. It must be nearly 0.",
        mistakes={"a step below sigma": 1, "a step just above sigma": 2},
    ),
    "4.2": Exercise(
        test=expect_word("gaussian"),
        hint="What is left of equation 4 when all differences are tiny?",
        mistakes={"both weights become 1": "box", "edges always stay": "median"},
    ),
    "4.3": Exercise(
        test=expect_all(
            *(expect_result(filter_centre_pixel(*x), *x) for x in ARGUMENTS)
        ),
        hint=(
            "The range weight compares pixels of guide, the mean is over values, and "
            "the window's side varies."
        ),
        mistakes={
            "ignores the guide": lambda values, guide, *sigmas: filter_centre_pixel(
                values, values, *sigmas
            ),
            "averages the guide": lambda values, guide, *sigmas: filter_centre_pixel(
                guide, guide, *sigmas
            ),
            "swaps the sigmas": lambda values, guide, *sigmas: filter_centre_pixel(
                values, guide, *reversed(sigmas)
            ),
            "omits the factor 2": lambda values, guide, *sigmas: filter_centre_pixel(
                values, guide, *np.divide(sigmas, np.sqrt(2))
            ),
        },
    ),
}
