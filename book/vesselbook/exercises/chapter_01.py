"""The checks of chapter 1's exercises."""

import numpy as np
from skimage.graph import route_through_array

from vesselbook.exercises.exercise import (
    Exercise,
    expect_close,
    expect_result,
    expect_word,
)

RANDOM_COST = np.random.default_rng(0).uniform(0.1, 1, (30, 30))
PATH, PATH_COST = route_through_array(RANDOM_COST, (2, 3), (25, 20))


def _sum_without_lengths(cost: np.ndarray, path: np.ndarray) -> float:
    point_costs = cost[*path.T]
    return float(np.sum((point_costs[1:] + point_costs[:-1]) / 2))


def _sum_destination_costs(cost: np.ndarray, path: np.ndarray) -> float:
    step_lengths = np.linalg.norm(np.diff(path, axis=0), axis=1)
    return float(step_lengths @ cost[*path[1:].T])


EXERCISES = {
    "1.1": Exercise(
        test=expect_close(400, tolerance=0.05),
        hint="What does the straight path cost, and how long a detour costs as much?",
        mistakes={
            "multiplied by the cost": 4,
            "the straight distance": 40,
            "the depth of the detour": 180,
        },
    ),
    "1.2": Exercise(
        test=expect_word("falls"),
        hint="What does a path add where it overlaps an earlier one?",
        mistakes={"no overlap assumed": "stays", "the total, not the mean": "rises"},
    ),
    "1.3": Exercise(
        test=expect_result(PATH_COST, RANDOM_COST, np.array(PATH), tolerance=1e-5),
        hint="A step costs its length times the mean cost of its two pixels.",
        mistakes={
            "sum of the pixels' costs": lambda cost, path: cost[*path.T].sum(),
            "diagonal steps of length 1": _sum_without_lengths,
            "cost of the destination only": _sum_destination_costs,
        },
    ),
}
