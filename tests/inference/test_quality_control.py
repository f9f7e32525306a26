import numpy as np
import pytest

from vessellib.inference.quality_control import (
    FRAGMENTED_STATUS,
    LOW_CONFIDENCE_STATUS,
    NO_VESSEL_STATUS,
    ThresholdedPrediction,
    assess_quality,
    compute_confidence,
    get_min_confidence,
    measure_connected_fraction,
)


def build_bar_prediction(probability, period=100):
    """Return a horizontal bar, with a gap in every `period` columns."""
    image = np.zeros((100, 100), np.float32)
    image[48:52] = probability
    image[:, ::period] = 0
    return ThresholdedPrediction(image)


def test_confidence_without_candidates_by_hand():
    probability = np.array([[0.9, 0.6, 0.3, 0.2]])
    assert compute_confidence(probability, probability > 0.5) == pytest.approx(3 / 4)


def test_confidence_penalises_candidates_but_not_the_edge_of_a_vessel():
    probability = np.zeros((20, 10), np.float32)
    probability[5] = 1
    probability[6] = 0.2
    assert compute_confidence(probability, probability > 0.5) == pytest.approx(20 / 22)
    probability[15] = 0.2
    assert compute_confidence(probability, probability > 0.5) == pytest.approx(20 / 44)


def test_many_candidates_give_the_low_confidence_status():
    prediction = build_bar_prediction(1)
    prediction.probability[:10] = 0.2
    assert assess_quality([prediction], True)[1] == LOW_CONFIDENCE_STATUS


def test_connected_fraction_counts_only_long_components():
    mask = np.zeros((100, 100), bool)
    mask[10, :60] = True
    mask[50:54, 50:55] = True
    assert measure_connected_fraction(mask) == 60 / 80


@pytest.mark.parametrize(
    ("probability", "period", "expected_confidence", "expected_status"),
    [
        (1.0, 100, 1, "ok"),
        (0.3, 100, 0, NO_VESSEL_STATUS),
        (1.0, 10, 1, FRAGMENTED_STATUS),
        (0.55, 100, 1.1 / 1.55, "ok"),
    ],
)
def test_worst_view_gives_confidence_and_status(
    probability, period, expected_confidence, expected_status
):
    views = [build_bar_prediction(1), build_bar_prediction(probability, period)]
    confidence, status = assess_quality(views, is_calibrated=True)
    assert confidence == pytest.approx(expected_confidence, abs=1e-5)
    assert status == expected_status


def test_uncalibrated_prediction_has_no_confidence():
    views = [build_bar_prediction(0.55, period=10)]
    confidence, status = assess_quality(views, is_calibrated=False)
    assert np.isnan(confidence)
    assert status == "ok"


def test_fundus_model_has_a_higher_confidence_limit():
    prediction = build_bar_prediction(1)
    prediction.probability[:2] = 0.2  # the confidence is 792 / (832 + 400) = 0.64
    statuses = [
        assess_quality([prediction], True, get_min_confidence(method))[1]
        for method in ("fundus", "tube-fit")
    ]
    assert statuses == [LOW_CONFIDENCE_STATUS, "ok"]
