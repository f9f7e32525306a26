"""The record of an exercise, and builders of its test."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

Predicate = Callable[[Any], object]  # its result is true for a correct answer


@dataclass(frozen=True)
class Exercise:
    """The check of one exercise.

    Attributes
    ----------
    test : callable
        Takes the student's value or function, and returns whether it is correct.
    hint : str
        Printed after a wrong answer. It does not reveal the solution.
    mistakes : mapping of str to object
        Plausible wrong answers, by description. The test suite asserts that `test`
        rejects each of them.
    """

    test: Predicate
    hint: str
    mistakes: Mapping[str, Any]


def expect_close(expected: Any, tolerance: float = 0.03) -> Predicate:
    """Accept a number or an array within a relative `tolerance` of `expected`.

    Axes of length 1 are ignored, so a list equals an image of one row.
    """
    expected = np.squeeze(expected)

    def is_close(answer: Any) -> bool:
        answer = np.squeeze(answer)
        has_same_shape = answer.shape == expected.shape
        return has_same_shape and np.allclose(answer, expected, rtol=tolerance)

    return is_close


def expect_word(expected: str) -> Predicate:
    """Accept the word `expected`, in upper or lower case."""
    return lambda answer: str(answer).strip().lower() == expected


def expect_result(expected: Any, *arguments: Any, tolerance: float = 1e-3) -> Predicate:
    """Accept a function whose result for `arguments` is close to `expected`."""
    is_close = expect_close(expected, tolerance)
    # The copy protects later checks from a function that modifies its arguments.
    return lambda function: is_close(function(*deepcopy(arguments)))


def expect_all(*predicates: Predicate) -> Predicate:
    """Accept an answer that satisfies every one of `predicates`."""
    return lambda answer: all(predicate(answer) for predicate in predicates)
