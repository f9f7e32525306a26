"""The notebooks assert that each solution passes. These tests cover wrong answers."""

import numpy as np
import pytest

import vesselbook as vb
from vesselbook.exercises.checks import load_exercises
from vesselbook.exercises.exercise import expect_close, expect_result

EXERCISES = {
    name: exercise
    for chapter in range(1, 14)
    for name, exercise in load_exercises(chapter).items()
}
MISTAKES = [
    pytest.param(name, answer, id=f"{name}-{description}")
    for name, exercise in EXERCISES.items()
    for description, answer in exercise.mistakes.items()
]


def test_every_exercise_has_two_mistakes():
    assert [name for name, x in EXERCISES.items() if len(x.mistakes) < 2] == []


@pytest.mark.parametrize(("name", "answer"), MISTAKES)
def test_mistake_is_rejected_with_the_hint(name, answer, capsys):
    assert not vb.check_answer(name, answer)
    # The exact message also shows that the mistake ran without an exception.
    assert capsys.readouterr().out == f"Not right. {EXERCISES[name].hint}\n"


def test_exception_in_an_answer_is_reported(capsys):
    assert not vb.check_answer("10.3", lambda tp, fp, fn: 1 / 0)
    assert "ZeroDivisionError" in capsys.readouterr().out


def test_list_equals_an_image_of_one_row():
    assert expect_close([1, 0, 1])(np.array([[True, False, True]]))
    assert not expect_close([1, 1])(1)


def test_answer_cannot_modify_the_arguments_of_later_checks():
    test = expect_result(3, np.array([1, 2]))
    assert not test(lambda values: np.negative(values, out=values).sum())
    assert test(np.sum)
