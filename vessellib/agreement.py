"""Agreement between two series of one measurement: bias, correlation and ICC."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vessellib.errors import InputError

MIN_PAIR_COUNT = 3  # the correlation of two pairs is always 1 or -1


@dataclass(frozen=True)
class Agreement:
    """The agreement of measured values with reference values. NaN means undefined.

    Attributes
    ----------
    count : int
        The number of pairs in which both values are finite.
    relative_bias : float
        The mean difference from the reference, as a fraction of the reference's mean.
    correlation : float
        Pearson's r, which a constant offset or factor does not change.
    icc : float
        The intraclass correlation ICC(2,1), which an offset or a factor reduces.
    """

    count: int
    relative_bias: float
    correlation: float
    icc: float


def compute_agreement(values: ArrayLike, reference_values: ArrayLike) -> Agreement:
    """Compare a measurement with its reference, over several images.

    Pairs with a NaN are left out. The correlation and the ICC need three pairs.

    Parameters
    ----------
    values, reference_values : (images,) array_like
        Such as the calibre of each predicted mask, and that of its ground truth.

    Returns
    -------
    Agreement
        With the attributes `count`, `relative_bias`, `correlation` and `icc`.
    """
    measured = np.asarray(values, float)
    reference = np.asarray(reference_values, float)
    if measured.shape != reference.shape or measured.ndim != 1:
        raise InputError(
            "values and reference_values must both have the shape (images,), "
            f"not {measured.shape} and {reference.shape}"
        )
    is_defined = np.isfinite(measured) & np.isfinite(reference)
    measured = measured[is_defined]
    reference = reference[is_defined]

    relative_bias = math.nan
    if reference.sum() != 0:
        relative_bias = float((measured - reference).sum() / reference.sum())
    correlation = math.nan
    icc = math.nan
    if len(measured) >= MIN_PAIR_COUNT:
        if np.ptp(measured) > 0 and np.ptp(reference) > 0:
            correlation = float(np.corrcoef(measured, reference)[0, 1])
        icc = compute_icc(np.column_stack([measured, reference]))
    return Agreement(len(measured), relative_bias, correlation, icc)


def compute_icc(ratings: np.ndarray) -> float:
    """Compute ICC(2,1): two-way random effects, absolute agreement, a single rating.

    See Shrout and Fleiss (1979), Psychological Bulletin 86(2), 420-428.

    Parameters
    ----------
    ratings : (images, raters) ndarray
        Finite values, with at least three images and two raters. A rater is any
        source of a measurement, such as a model, an observer or a repetition.

    Returns
    -------
    float
        At most 1. NaN if all ratings are equal.
    """
    if np.ptp(ratings) == 0:
        return math.nan
    image_count, rater_count = ratings.shape
    image_means = ratings.mean(axis=1, keepdims=True)
    rater_means = ratings.mean(axis=0, keepdims=True)
    residuals = ratings - image_means - rater_means + ratings.mean()

    # The mean squares of a two-way analysis of variance.
    between_images = rater_count * image_means.var(ddof=1)
    between_raters = image_count * rater_means.var(ddof=1)
    error_variance = (residuals**2).sum() / ((image_count - 1) * (rater_count - 1))

    image_variance = (between_images - error_variance) / rater_count
    rater_variance = (between_raters - error_variance) / image_count
    return float(image_variance / (image_variance + rater_variance + error_variance))
