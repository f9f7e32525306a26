import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_curve

from vessellib.hysteresis.fisher import (
    ClassFeatures,
    search_all_subsets,
    search_forward,
)


@pytest.fixture
def classes():
    """Two classes that differ in feature 3, and half as much in feature 1."""
    vessel, background = np.random.default_rng(0).normal(size=(2, 5000, 5))
    return ClassFeatures(vessel + [0, 1, 0, 2, 0], background)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("subset", [(0, 1, 2, 3, 4), (1, 4), (2,)])
def test_direction_matches_scikit_learn(seed, subset):
    rng = np.random.default_rng(seed)
    mixing_matrix = rng.normal(size=(5, 5)) + 3 * np.eye(5)
    vessel, background = rng.normal(size=(2, 300, 5)) @ mixing_matrix
    vessel = 1.5 * vessel + 1
    features = np.vstack([vessel, background])[:, subset]
    reference = LinearDiscriminantAnalysis().fit(features, np.repeat([1, 0], 300))
    expected = np.zeros(5)
    expected[list(subset)] = reference.coef_[0]

    direction = ClassFeatures(vessel, background).compute_direction(subset)

    np.testing.assert_allclose(direction, expected, rtol=0.01, atol=1e-5)


def test_identical_features_share_their_weight(classes):
    duplicated = ClassFeatures(classes.vessel[:, [3, 3]], classes.background[:, [3, 3]])
    assert duplicated.compute_direction((0, 1)) == pytest.approx([1, 1], abs=0.05)


def test_partial_area_is_the_mean_sensitivity_up_to_30_percent_fpr(classes):
    scores = np.concatenate([classes.vessel[:, 1], classes.background[:, 1]])
    fpr, sensitivity, _ = roc_curve(np.repeat([1, 0], 5000), scores)
    expected = np.interp(np.linspace(0, 0.3, 9999), fpr, sensitivity).mean()
    assert classes.compute_partial_area((1,)) == pytest.approx(expected, abs=1e-3)


def test_full_search_finds_the_informative_features(classes):
    areas = search_all_subsets(classes)
    assert len(areas) == 31
    assert {1, 3} <= set(max(areas, key=areas.get))


def test_sequential_search_adds_the_most_informative_feature_first(classes):
    assert list(search_forward(classes))[:2] == [(3,), (1, 3)]


def test_sequential_search_stops_when_the_area_does_not_increase(classes):
    separable = ClassFeatures(classes.vessel + [0, 0, 20, 0, 0], classes.background)
    assert search_forward(separable) == {(2,): pytest.approx(1)}
