from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from vessellib.hysteresis import thresholds
from vessellib.image.filters import hysteresis_threshold
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL


@pytest.mark.parametrize(("fpr", "expected"), [(0, 0), (0.155, 15), (0.25, 25)])
def test_equation_1_marks_as_much_background_as_the_rate_allows(fpr, expected):
    scores = np.arange(100, dtype=np.float32)
    assert (scores >= thresholds.find_threshold_at_fpr(scores, fpr)).sum() == expected


def test_equation_1_rejects_tied_scores_that_would_exceed_the_rate():
    scores = np.array([0.0, 1, 1, 2])
    assert (scores >= thresholds.find_threshold_at_fpr(scores, 0.5)).sum() == 1


@pytest.mark.parametrize(("sensitivity", "expected"), [(0.75, 25), (0.942, 5), (1, 0)])
def test_equation_2_reaches_the_sensitivity(sensitivity, expected):
    scores = np.arange(100.0)
    assert thresholds.find_threshold_at_sensitivity(scores, sensitivity) == expected


def test_fisher_threshold_maximises_sensitivity_minus_fpr():
    vessel = np.array([1.5, 3, 4, 5])
    background = np.array([0, 1, 2, 2.5, 4])
    assert thresholds.find_fisher_threshold(vessel, background) == 3


@pytest.mark.parametrize("seed", range(5))
def test_hysteresis_roc_matches_binary_propagation(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(20, size=(2, 20, 20)) / 20  # some equal a level
    labels = rng.choice([UNLABELLED, BACKGROUND, VESSEL], scores.shape)
    levels = np.array([0.6, 0.75, 0.95])

    roc = thresholds.compute_hysteresis_roc(scores, labels, levels)

    for pessimist, optimist in product(range(3), repeat=2):
        high = levels[max(pessimist, optimist)]
        low = levels[optimist]
        mask = ndimage.binary_propagation(
            scores >= high, structure=np.ones((1, 3, 3)), mask=scores >= low
        )
        assert np.array_equal(hysteresis_threshold(scores[0], high, low), mask[0])
        vessel = mask[labels == VESSEL]
        background = mask[labels == BACKGROUND]
        dice = 2 * vessel.sum() / (mask[labels != UNLABELLED].sum() + vessel.size)
        pair = (pessimist, optimist)
        assert roc.sensitivity[pair] == pytest.approx(vessel.mean())
        assert roc.fpr[pair] == pytest.approx(background.mean())
        assert roc.dice[pair] == pytest.approx(dice)
        assert roc.distance[pair] == pytest.approx(vessel.mean() - background.mean())


def test_alternating_search_follows_the_path_calculated_by_hand():
    criterion = np.array(
        [
            [0, 9, 9, 9],  # above the diagonal, the pessimist would be the lower one
            [0, 0, 9, 9],
            [0, 0, 1, 9],
            [0, 3, 2, 0],
        ]
    )
    assert thresholds.optimise_thresholds(criterion) == [(2, 2), (3, 2), (3, 1)]


def test_alternating_search_never_raises_the_optimist_above_the_pessimist():
    criterion = np.array([[0, 0, 0], [2, 1, 9], [0, 0, 0]])
    assert thresholds.optimise_thresholds(criterion)[-1] == (1, 0)


def test_alternating_search_iterates_until_it_converges():
    criterion = np.zeros((5, 5))
    expected_path = [(2, 2), (3, 2), (3, 1), (4, 1), (4, 0)]
    for value, pair in enumerate(expected_path, start=1):
        criterion[pair] = value
    assert thresholds.optimise_thresholds(criterion) == expected_path
