"""The checks of chapter 12's exercises."""

from math import comb

from vesselbook.exercises.exercise import (
    Exercise,
    expect_close,
    expect_result,
)

EXERCISES = {
    "12.1": Exercise(
        test=expect_close(24),
        hint="How does a standard error fall with the number of images?",
        mistakes={"twice as many": 12, "half as many": 3},
    ),
    "12.2": Exercise(
        test=expect_close(2, tolerance=0),
        hint="Does each seed's interval lie wholly above or below 0?",
        mistakes={"intervals above 0 alone": 1, "the interval of all seeds": 0},
    ),
    "12.3": Exercise(
        test=expect_result(sum(comb(10, k) for k in (8, 9, 10)) / 1024, 8, 10),
        hint="Sum the probabilities of that many wins or more.",
        mistakes={
            "exactly that many": lambda wins, total: comb(total, wins) / 2**total,
            "more than that many": lambda wins, total: (
                sum(comb(total, k) for k in range(wins + 1, total + 1)) / 2**total
            ),
        },
    ),
}
