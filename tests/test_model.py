"""`Model.segment`: its options, and the checks of its arguments."""

from dataclasses import replace

import numpy as np
import pytest

import vessellib as vl
from vessellib.inference import quality_control
from vessellib.metrics import dice


@pytest.fixture(scope="module")
def fundus():
    return vl.load_model("fundus")


@pytest.fixture(scope="module")
def grey(held_out_sample):
    return held_out_sample.image[..., 1]


@pytest.fixture(scope="module")
def default_result(fundus, grey):
    return fundus.segment(grey)


def test_field_and_threshold_replace_the_models_own(fundus, grey):
    result = fundus.segment(grey, field=400, threshold=0.9)
    assert result.preprocessing.field == 400
    np.testing.assert_array_equal(result.mask, (result.probability >= 0.9) & result.fov)


def test_confidence_describes_the_returned_mask(fundus, grey):
    crop = grey[70:250, 70:250]  # it fills its field of view, and is not resized
    confidences = []
    for threshold in (0.02, 0.5, 0.98):
        result = fundus.segment(crop, field=len(crop), threshold=threshold)
        expected = quality_control.compute_confidence(result.probability, result.mask)
        assert result.confidence == pytest.approx(expected, abs=1e-4)
        confidences.append(result.confidence)
    assert confidences[1] > max(confidences[0], confidences[2]) + 0.05


def test_status_follows_the_threshold_but_the_scale_does_not(
    fundus, grey, default_result
):
    assert default_result.status == "ok"
    empty = fundus.segment(grey, threshold=1 - 1e-7)
    assert empty.mask.mean() < 0.002
    assert empty.status == "check: hardly any vessel was found"
    assert empty.confidence < 0.05
    np.testing.assert_array_equal(empty.probability, default_result.probability)

    flooded = fundus.segment(grey, threshold=1e-6)
    assert flooded.status.startswith("check: ")


def test_empty_mask_is_flagged_for_an_uncalibrated_model(
    hysteresis_model, held_out_sample
):
    assert hysteresis_model.segment(held_out_sample.image).status == "ok"
    result = replace(hysteresis_model, thresholds=(2, 2)).segment(held_out_sample.image)
    assert result.status == "check: hardly any vessel was found"
    assert np.isnan(result.confidence)


def test_mask_that_resizing_empties_is_flagged(fundus, monkeypatch):
    def predict_thin_lines(self, preprocessed, quick=False):
        probability = np.zeros_like(preprocessed.contrast)
        probability[::16] = 1
        return probability

    monkeypatch.setattr(vl.Model, "predict_probability", predict_thin_lines)
    image = np.full((64, 64), 100)
    assert fundus.segment(image, field=64).status == "ok"
    result = fundus.segment(image, field=512)
    assert not result.mask.any()
    assert result.status == "check: hardly any vessel was found"
    assert result.confidence == 0


def test_connectedness_is_measured_once_per_prediction(fundus, grey, monkeypatch):
    masks = []
    measure = quality_control.measure_connected_fraction

    def record_call(mask):
        masks.append(mask)
        return measure(mask)

    monkeypatch.setattr(quality_control, "measure_connected_fraction", record_call)
    study_model = fundus.for_study([grey])
    assert study_model.segment(grey).preprocessing == study_model.preprocessing
    assert len(masks) == 1


@pytest.mark.parametrize(("channel_count", "channel"), [(2, 0), (3, 2), (6, 4)])
def test_channel_selects_one_plane(
    fundus, grey, default_result, channel_count, channel
):
    shape = (*grey.shape, channel_count)
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    image[..., channel] = grey
    result = fundus.segment(image, channel=channel)
    np.testing.assert_array_equal(result.probability, default_result.probability)


def test_grey_image_has_channel_0(fundus, grey, default_result):
    assert dice(fundus.segment(grey, channel=0).mask, default_result.mask) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"field": 10}, "field=10 must"),
        ({"field": 10**5}, "field=100000 must"),
        ({"field": "512"}, "field='512' must"),
        ({"threshold": 0}, "threshold=0 must"),
        ({"threshold": 50}, "threshold=50 must"),
        ({"threshold": np.nan}, "threshold=nan must"),
        ({"threshold": (0.7, 0.4)}, "threshold=.* must"),
        ({"channel": 3}, "channel=3 must .* 0 to 2"),
        ({"channel": -1}, "channel=-1 must"),
        ({"channel": 1.0}, "channel=1.0 must"),
        ({"channel": True}, "channel=True must"),
        ({"fov": np.ones((30, 20))}, r"fov .* \(30, 20\), expected"),
        ({"fov": np.zeros((20, 30), bool)}, "fov is empty"),
        ({"fov": np.full((20, 30), "x")}, "fov .* dtype"),
        ({"fov": np.linspace(0, 1, 600).reshape(20, 30)}, "fov must be binary"),
        ({"fov": np.full((20, 30), np.nan)}, "fov holds NaN"),
    ],
)
def test_segment_names_an_invalid_argument(fundus, arguments, message):
    with pytest.raises(vl.InputError, match=message):
        fundus.segment(np.zeros((20, 30, 3)), **arguments)


@pytest.mark.parametrize("channel", [None, 0])
@pytest.mark.parametrize("image", ["eye.png", None, np.zeros((2, 20, 30, 3))])
def test_segment_refuses_what_is_not_an_image(fundus, image, channel):
    with pytest.raises(vl.InputError, match="image"):
        fundus.segment(image, channel=channel)


@pytest.mark.parametrize(
    "images", ["photos", np.zeros((20, 30)), np.zeros((20, 30, 3))]
)
def test_for_study_refuses_a_path_or_a_single_image(fundus, images):
    with pytest.raises(vl.InputError, match="^images "):
        fundus.for_study(images)


def test_repr_is_one_short_line(fundus):
    assert repr(fundus).startswith("<Model 'fundus': 286,351 weights")
    assert len(repr(fundus)) < 200


def test_empty_scribble_changes_nothing(fundus, grey, default_result):
    result = fundus.segment(grey, scribble=np.zeros(grey.shape, np.uint8))
    np.testing.assert_array_equal(result.mask, default_result.mask)
    np.testing.assert_array_equal(result.probability, default_result.probability)
    assert result.confidence == default_result.confidence


def test_probability_and_fov_agree_with_corrected_mask(fundus, grey, default_result):
    scribble = np.zeros(grey.shape, np.uint8)
    scribble[30] = 255
    scribble[150:170] = 128
    assert not default_result.fov[30].all()
    result = fundus.segment(grey, threshold=0.5, scribble=scribble)
    assert result.mask[30].all()
    assert not result.mask[150:170].any()
    assert result.probability.dtype == np.float32
    np.testing.assert_array_equal(result.mask, (result.probability >= 0.5) & result.fov)


def test_status_describes_corrected_mask(fundus, grey, default_result):
    scribble = np.full(grey.shape, 128, np.uint8)
    scribble[160, 160] = 255
    assert default_result.status == quality_control.OK_STATUS
    result = fundus.segment(grey, scribble=scribble)
    assert result.status == quality_control.NO_VESSEL_STATUS


def test_scribble_of_another_shape_is_rejected(fundus, grey):
    with pytest.raises(vl.InputError, match="scribble has shape"):
        fundus.segment(grey, scribble=np.zeros((5, 5), np.uint8))
