from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

import vessellib as vl
from vessellib.image.filters import gaussian_blur
from vessellib.metrics import dice

SIDE = 192


def draw_mesh(seed, side=SIDE):
    """Return a noisy image of bright lines with one width, and its mask."""
    rng = np.random.default_rng(seed)
    mask = np.zeros((side, side), np.uint8)
    for _ in range(side // 32):
        start, end = rng.integers(side, size=2).tolist()
        cv2.line(mask, (start, 0), (end, side), 1, 5)
        cv2.line(mask, (0, end), (side, start), 1, 5)
    image = gaussian_blur(np.float32(60 + 100 * mask), 1)
    return np.uint8(image + rng.normal(0, 8, mask.shape)), mask > 0


@pytest.fixture(scope="module")
def model():
    image, mask = draw_mesh(0)
    return vl.train([image], masks=[mask], profile="quick", steps=20)


@pytest.mark.parametrize("side", [96, 400])
def test_crop_or_mosaic_keeps_the_pixel_size(model, side):
    image, mask = draw_mesh(1, side)
    result = model.segment(image)
    expected_field = model.preprocessing.field * side / SIDE
    assert result.preprocessing.field == pytest.approx(expected_field, abs=1)
    assert dice(result.mask, mask) > 0.85


@pytest.mark.parametrize("side", [130, 500])
def test_resized_image_keeps_the_field(model, side):
    image = cv2.resize(draw_mesh(1)[0], (side, side))
    assert model.select_preprocessing(image) == model.preprocessing


def test_image_of_the_training_size_needs_no_probe(model, monkeypatch):
    spy = Mock(wraps=model.predict_probability)
    monkeypatch.setattr(vl.Model, "predict_probability", spy)
    assert model.segment(draw_mesh(1)[0]).preprocessing == model.preprocessing
    assert spy.call_count == 1


def test_blank_image_of_another_size_has_an_empty_mask(model):
    assert not model.segment(np.zeros((17, 900))).mask.any()


def test_training_scale_survives_saving_and_fine_tuning_on_a_crop(model, tmp_path):
    model.save(tmp_path / "model")
    image, mask = draw_mesh(2, 96)
    tuned = vl.train([image], masks=[mask], start=tmp_path / "model", steps=1)
    assert tuned.settings["native_field"] == SIDE
    assert tuned.preprocessing == model.preprocessing


def test_model_without_a_training_scale_keeps_its_field(model):
    earlier_model = replace(model, settings={})
    image, _ = draw_mesh(1, 96)
    assert earlier_model.segment(image).preprocessing == model.preprocessing
