"""Check a student's answer against the exercise in its chapter's module."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from vesselbook.exercises.exercise import Exercise


class _NoResultError(Exception):
    """The student's function returned None, as an untouched stub does."""


def load_exercises(chapter: int) -> dict[str, Exercise]:
    """Return the exercises of `chapter`, by names such as "3.1"."""
    module = import_module(f"vesselbook.exercises.chapter_{chapter:02}")
    exercises: dict[str, Exercise] = module.EXERCISES
    return exercises


def check_answer(exercise: str, answer: Any) -> bool:
    """Print whether an answer is correct, and a hint if it is not.

    Parameters
    ----------
    exercise : str
        The chapter and the exercise, such as "3.1".
    answer : object
        A value, or a function, which is called on examples. ``...`` is no answer, and
        neither is a function that returns nothing.

    Returns
    -------
    bool
    """
    chapter = int(exercise.partition(".")[0])
    check = load_exercises(chapter)[exercise]
    if answer is ...:
        print("Not answered yet.")
        return False
    if inspect.isfunction(answer):
        answer = _require_result(answer)
    try:
        is_correct = bool(check.test(answer))
    except _NoResultError:
        print("Not answered yet: the function returns nothing.")
        return False
    except Exception as error:  # a student's function may raise anything
        print(f"Not right. The check raised {error!r}. {check.hint}")
        return False
    print("Right." if is_correct else f"Not right. {check.hint}")
    return is_correct


def _require_result(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that it raises `_NoResultError` instead of returning None."""

    def call_function(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        if result is None:
            raise _NoResultError
        return result

    return call_function
