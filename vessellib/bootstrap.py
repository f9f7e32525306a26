"""A paired bootstrap interval for the difference between two methods' scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vessellib.errors import InputError

RESAMPLE_COUNT = 10_000


@dataclass(frozen=True)
class Difference:
    """A mean difference with its 95% interval.

    Attributes
    ----------
    mean, low, high : float
    """

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+z.1f} ({self.low:+z.1f} to {self.high:+z.1f})"


def bootstrap_difference(
    scores: ArrayLike, other_scores: ArrayLike, seed: int = 0
) -> Difference:
    """Estimate the mean of `scores` minus `other_scores`, with a 95% interval.

    Scores are paired by image and by training seed. The percentile interval comes
    from resampling both the images and the seeds, with replacement.

    Parameters
    ----------
    scores, other_scores : (images,) or (seeds, images) array_like
        Of the same shape, such as two methods' Dice in %.
    seed : int
        Seed of the resampling.

    Returns
    -------
    Difference
        With the attributes `mean`, `low` and `high`.
    """
    first = np.asarray(scores, float)
    second = np.asarray(other_scores, float)
    if first.shape != second.shape or first.ndim not in (1, 2) or not first.size:
        raise InputError(
            "scores and other_scores must have one shape, (images,) or "
            f"(seeds, images), not {first.shape} and {second.shape}"
        )
    differences = np.atleast_2d(first - second)
    seed_count, image_count = differences.shape
    rng = np.random.default_rng(seed)
    rows = rng.integers(seed_count, size=(RESAMPLE_COUNT, seed_count))
    columns = rng.integers(image_count, size=(RESAMPLE_COUNT, image_count))
    means = differences[rows[:, :, None], columns[:, None]].mean(axis=(1, 2))
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return Difference(float(differences.mean()), low, high)
