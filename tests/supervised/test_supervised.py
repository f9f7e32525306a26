from dataclasses import replace

import numpy as np
import pytest
import torch

import vessellib as vl
from vessellib.image.preprocessing import CONTEXT_CHANNELS, Preprocessing
from vessellib.supervised.settings import FullSettings
from vessellib.supervised.training import (
    SoftLabelledImage,
    apply_jitter,
    calibrate_bias,
    initialise_model,
)


def test_initial_model_predicts_like_the_pretrained_one(held_out_sample):
    preprocessing = Preprocessing(200)
    settings = FullSettings.from_profile("quick", vessel_width=0)
    start = vl.load_model("synthetic")
    _, model = initialise_model("full", start, [], preprocessing, settings)
    assert model.classifier.architecture["inputs"] == len(CONTEXT_CHANNELS)
    preprocessed = preprocessing(held_out_sample.image)
    np.testing.assert_allclose(
        model.predict_probability(preprocessed, quick=True),
        start.predict_probability(preprocessed, quick=True),
        atol=1e-4,
    )


@pytest.mark.parametrize("shift", [-1, 1.5])
def test_calibration_removes_a_bias_shift(held_out_sample, shift, monkeypatch):
    monkeypatch.setenv("VESSELLIB_FLOAT32", "1")
    model = vl.load_model("synthetic")
    preprocessed = Preprocessing(200)(held_out_sample.image)
    probability = model.predict_probability(preprocessed)
    image = SoftLabelledImage(preprocessed, probability, 1 - probability)
    weights = model.classifier.weights
    expected = weights["head.bias"].copy()

    weights["head.bias"] += shift
    calibrate_bias(model, [image])
    np.testing.assert_allclose(weights["head.bias"], expected, atol=0.02)


def test_jitter_changes_only_the_contrast_and_position_channels():
    names = (*CONTEXT_CHANNELS, "vessel", "background")
    batch = vl.Batch(pixels=torch.ones(200, len(names), 1, 1), names=names)
    pixels = apply_jitter(batch, np.random.default_rng(0)).pixels[..., 0, 0].numpy()
    factors = dict(zip(names, pixels.T, strict=True))
    assert np.log(factors["image"]).std() == pytest.approx(0.6 / 12**0.5, rel=0.15)
    assert factors["row"].mean() == pytest.approx(0.7, abs=0.08)
    np.testing.assert_array_equal(factors["row"], factors["column"])
    for name in ("light", "inward", "vessel", "background"):
        assert (factors[name] == 1).all()


@pytest.mark.parametrize("method", ["full", "tube-fit"])
def test_fine_tuned_model_stores_the_settings_of_its_start(samples, scribbles, method):
    start = replace(vl.load_model("angiogram"), thresholds=(0.7, 0.4))
    labels = {"scribbles": scribbles[:1]}
    if method == "full":
        labels = {"masks": [samples[0].mask]}
    model = vl.train(
        [samples[0].image], **labels, start=start, profile="quick", steps=2
    )
    assert model.thresholds == (0.7, 0.4)
    assert (model.settings["pessimist"], model.settings["optimist"]) == (0.7, 0.4)
    assert model.settings["vessel_width"] == model.vessel_width == 9


def test_explicit_thresholds_are_not_tuned():
    assert FullSettings.from_profile().tune_threshold
    assert not FullSettings.from_profile(pessimist=0.8).tune_threshold
    assert not FullSettings.from_profile(optimist=0.3).tune_threshold
