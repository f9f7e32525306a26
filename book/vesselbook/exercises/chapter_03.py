"""The checks of chapter 3's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vesselbook.exercises.exercise import Exercise, expect_close, expect_word

AXIS_ANGLES = np.radians([0, 20, 65, 90, 115, 160])
MAX_AXIS_ERROR = np.radians(0.5)


def _check_principal_axis(function: Callable[[np.ndarray], Any]) -> bool:
    """Return whether `function` finds the long axis of rotated grids of points.

    Its result may have either sign, and any length but 0.
    """
    grid = np.argwhere(np.ones((9, 5)))  # the long axis is the first, by symmetry
    for angle in AXIS_ANGLES:
        axis = np.array([np.cos(angle), np.sin(angle)])
        normal = np.array([-axis[1], axis[0]])
        points = grid @ np.array([axis, normal]) + [100, 30]
        answer = np.ravel(function(points))
        if answer.shape != (2,):
            return False
        if not abs(answer @ normal) < np.tan(MAX_AXIS_ERROR) * abs(answer @ axis):
            return False
    return True


def _compute_eigenvectors(points: np.ndarray) -> np.ndarray:
    """Return the covariance's eigenvectors as columns, by ascending eigenvalue."""
    return np.linalg.eigh(np.cov(points.T)).eigenvectors


EXERCISES = {
    "3.1": Exercise(
        test=expect_close(23, tolerance=0),
        hint="The search window extends half its side each way, and its side is odd.",
        mistakes={"half the side": 11, "even side": 22, "one pixel short": 21},
    ),
    "3.2": Exercise(
        test=expect_word("vessel precision"),
        hint="Which pixels become vessel if a ray finds a neighbour's boundary?",
        mistakes={
            "coverage and precision swapped": "vessel coverage",
            "the other side of the boundary": "background precision",
        },
    ),
    "3.3": Exercise(
        test=_check_principal_axis,
        hint="Subtract the mean, and return the eigenvector of the largest eigenvalue "
        "as (row, column). np.linalg.eig does not sort the eigenvalues.",
        mistakes={
            "constant direction": lambda points: [1, 2],
            "zero vector": lambda points: [0, 0],
            "first point to last point": lambda points: points[-1] - points[0],
            "smallest eigenvalue": lambda points: _compute_eigenvectors(points)[:, 0],
            "unsorted": lambda points: np.linalg.eig(np.cov(points.T))[1][:, 0].real,
            "(column, row)": lambda points: _compute_eigenvectors(points)[::-1, -1],
            "mean not subtracted": lambda points: np.linalg.svd(points).Vh[0],
            "regression line": lambda points: np.cov(points.T)[0],
        },
    ),
}
