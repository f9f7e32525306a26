import math

import numpy as np
import pytest

import vessellib as vl
from vessellib.agreement import compute_icc


def test_agreement_matches_a_hand_worked_table():
    # Image means 2.5, 4, 7, 8.5 and rater means 6, 5 give the mean squares 15 (images),
    # 2 (raters) and 1/3 (error). ICC = (15 - 1/3) / (15 + 1/3 + 2/4 * (2 - 1/3)).
    agreement = vl.compute_agreement([3, 4, 8, 9], [2, 4, 6, 8])
    assert agreement.count == 4
    assert agreement.icc == pytest.approx(88 / 97)
    assert agreement.relative_bias == pytest.approx(6 / 5 - 1)
    assert agreement.correlation == pytest.approx(22 / math.sqrt(20 * 26))


def test_icc_of_three_raters_matches_a_hand_worked_table():
    # Mean squares 27 (images), 3 (raters) and 0 (error): 27 / (27 + 3/3 * 3).
    assert compute_icc(np.arange(9.0).reshape(3, 3)) == pytest.approx(0.9)


@pytest.mark.parametrize("seed", range(3))
def test_offset_reduces_the_icc_but_not_the_correlation(seed):
    reference = np.random.default_rng(seed).uniform(5, 10, 30)
    agreement = vl.compute_agreement(reference + 2, reference)
    variance = reference.var(ddof=1)
    assert agreement.icc == pytest.approx(variance / (variance + 2**2 / 2))
    assert agreement.correlation == pytest.approx(1)


def test_pairs_with_an_undefined_value_are_left_out():
    agreement = vl.compute_agreement([3, 4, np.nan, 8, 9, 1], [2, 4, 5, 6, 8, np.nan])
    assert agreement == vl.compute_agreement([3, 4, 8, 9], [2, 4, 6, 8])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("values", "reference_values", "expected"),
    [
        ([], [], [np.nan, np.nan, np.nan]),
        ([2, 4], [1, 2], [1, np.nan, np.nan]),
        ([0.1, 0.1, 0.1], [0.1, 0.1, 0.1], [0, np.nan, np.nan]),
        ([1, 2, 3], [0, 0, 0], [np.nan, np.nan, 0]),
    ],
)
def test_undefined_statistics_are_nan(values, reference_values, expected):
    agreement = vl.compute_agreement(values, reference_values)
    statistics = [agreement.relative_bias, agreement.correlation, agreement.icc]
    assert statistics == pytest.approx(expected, nan_ok=True)


def test_unequal_lengths_are_rejected():
    with pytest.raises(vl.InputError, match=r"\(2,\) and \(1,\)"):
        vl.compute_agreement([1, 2], [1])
