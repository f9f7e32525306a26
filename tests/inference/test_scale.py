from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import retina

import vessellib as vl
from vessellib.inference.scale import blend_fields, estimate_main_width
from vessellib.metrics import dice


@pytest.fixture(scope="module")
def fundus():
    """The packaged model, with one field for photographs of any size."""
    return replace(vl.load_model("fundus"), settings={})


@pytest.fixture(scope="module")
def photograph():
    return cv2.resize(retina(), (700, 700), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("degrees", [0, 30, 45])
@pytest.mark.parametrize("width", [3, 6, 12])
def test_main_width_of_a_bar(draw_bar, width, degrees):
    _, axis_distance = draw_bar(width, degrees)
    probability = np.float32(width / 2 + 0.5 - axis_distance).clip(0, 1)
    assert estimate_main_width(probability) == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda image: image, id="whole"),
        pytest.param(lambda image: image[100:-100], id="cut"),
        pytest.param(lambda image: np.rot90(image[100:-100]), id="rotated"),
        pytest.param(lambda image: image[..., 1], id="grey"),
        pytest.param(lambda image: cv2.erode(image, np.ones((4, 4))), id="dilated"),
    ],
)
def test_whole_photograph_takes_one_pass_at_the_default_field(
    fundus, photograph, transform, monkeypatch
):
    spy = Mock(wraps=fundus.predict_probability)
    monkeypatch.setattr(vl.Model, "predict_probability", spy)
    assert fundus.segment(transform(photograph)).preprocessing == fundus.preprocessing
    assert spy.call_count == 1


def test_field_grows_slowly_with_the_diameter_up_to_max_field(fundus, photograph):
    preprocessing = replace(fundus.preprocessing, field=300)
    model = replace(fundus, preprocessing=preprocessing, settings={"max_field": 600})
    images = [cv2.resize(photograph, (side, side)) for side in (200, 700, 1000, 2400)]
    fields = [model.select_preprocessing(image).field for image in images]
    assert (fields[0], fields[3]) == (300, 600)
    assert 1.1 < fields[2] / fields[1] < 1.2

    study_model = model.for_study(images[:3])
    assert {study_model.select_preprocessing(x).field for x in images} == {fields[1]}


def test_round_region_of_interest_keeps_the_scale_of_the_photograph(fundus, photograph):
    region = cv2.circle(np.zeros((700, 700), np.uint8), (200, 330), 140, 1, -1) > 0
    result = fundus.segment(photograph, fov=region)
    expected_field = fundus.preprocessing.field * 280 / 690
    assert result.preprocessing.field == pytest.approx(expected_field, rel=0.03)
    assert dice(result.mask, fundus.segment(photograph).mask & region) > 0.85


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [(100, 100), (200, 200), (320, 400), (400, 400), (510, 400), (800, 800)],
)
def test_blend_is_the_prior_near_it_and_the_estimate_far_from_it(estimate, expected):
    assert blend_fields(400, estimate) == pytest.approx(expected)


@given(st.floats(64, 2000))
def test_blend_is_monotonic_and_has_no_jump(prior):
    estimates = prior * 1.01 ** np.arange(-100, 100)
    fields = np.array([blend_fields(prior, estimate) for estimate in estimates])
    ratios = fields[1:] / fields[:-1]
    assert 1 - 1e-9 < ratios.min() < ratios.max() < 1.02


def test_scale_follows_a_growing_crop_without_a_jump():
    model = vl.load_model("angiogram")
    image = vl.phantom("angiogram", seed=2, size=512).image
    margins = range(0, 180, 12)
    crops = [image[x : 512 - x, x : 512 - x] for x in margins]
    fields = np.array([model.select_preprocessing(crop).field for crop in crops])
    assert fields[-1] < fields[0] / 1.5
    assert np.abs(np.diff(np.log(fields))).max() < np.log(1.35)


def test_study_shares_one_scale_except_for_a_crop(samples):
    images = [samples[0].image, cv2.resize(samples[1].image, None, fx=1.1, fy=1.1)]
    synthetic = vl.load_model("synthetic")
    assert len({synthetic.select_preprocessing(image).field for image in images}) > 1

    study_model = synthetic.for_study(iter(images))
    study_field = study_model.preprocessing.field
    for image in images:
        assert study_model.segment(image).preprocessing.field == study_field
    crop = images[0][110:210, 110:210]
    assert study_model.segment(crop).preprocessing.field < study_field / 1.6
