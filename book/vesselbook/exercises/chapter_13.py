"""The checks of chapter 13's exercises."""

from vesselbook.exercises.exercise import (
    Exercise,
    expect_all,
    expect_close,
    expect_result,
)
from vesselbook.tables.speed import read_timings

PYTHON_SECONDS = read_timings("Python")["seconds"]["segment, fundus"]
CALL_SECONDS = PYTHON_SECONDS["small"]
COMMAND_SECONDS = read_timings("command")["seconds"]["segment, fundus"]["1 small"]

EXERCISES = {
    "13.1": Exercise(
        test=expect_close(PYTHON_SECONDS["8 MP"] / CALL_SECONDS, tolerance=0.5),
        hint="How many pixels does the network itself process in each case?",
        mistakes={
            "proportional to the area": 25,
            "inverts the ratio": CALL_SECONDS / PYTHON_SECONDS["8 MP"],
        },
    ),
    "13.2": Exercise(
        test=expect_close(COMMAND_SECONDS / (COMMAND_SECONDS - 0.9 * CALL_SECONDS)),
        hint="Only the call's part of the command's time shrinks.",
        mistakes={
            "the whole command is faster": 10,
            "only the call remains": COMMAND_SECONDS / CALL_SECONDS,
            "a tenth is saved": COMMAND_SECONDS / (COMMAND_SECONDS - CALL_SECONDS / 10),
        },
    ),
    "13.3": Exercise(
        test=expect_all(expect_result([3, 0.5], 3.5, 13), expect_result([1, 2], 3, 41)),
        hint="Twenty images are nineteen more than one, and one image has a cost too.",
        mistakes={
            "divides by 20": lambda one, twenty: (
                one - (twenty - one) / 20,
                (twenty - one) / 20,
            ),
            "the first image is free": lambda one, twenty: (one, (twenty - one) / 19),
        },
    ),
}
