import cv2
import numpy as np
import pytest
from skimage.data import astronaut, retina

import vessellib as vl
from vessellib.image.preprocessing import Preprocessing
from vessellib.loading import PACKAGED_MODELS
from vessellib.metrics import dice
from vessellib.nn import tiling


@pytest.fixture(scope="module")
def fundus():
    return vl.load_model("fundus")


@pytest.fixture(scope="module")
def reference(fundus):
    return fundus.segment(retina())


@pytest.mark.parametrize("name", PACKAGED_MODELS)
def test_packaged_model_is_small_and_segments_a_phantom(name):
    sample = vl.phantom("angiogram" if name == "angiogram" else "fundus", seed=2)
    assert PACKAGED_MODELS[name].stat().st_size < 3e6
    assert dice(vl.load_model(name).segment(sample.image).mask, sample.mask) > 0.65


def test_photograph_has_a_plausible_vessel_density(reference):
    assert 0.04 < reference.mask.mean() < 0.15
    assert reference.status == "ok"


def test_mask_is_invariant_to_exposure_border_and_resolution(fundus, reference):
    assert dice(fundus.segment(retina() // 2).mask, reference.mask) > 0.9

    padded_mask = fundus.segment(np.pad(retina(), [(0, 0), (400, 400), (0, 0)])).mask
    assert dice(padded_mask[:, 400:-400], reference.mask) > 0.88

    enlarged_mask = fundus.segment(cv2.resize(retina(), None, fx=2, fy=2)).mask
    assert enlarged_mask.shape == (2822, 2822)
    assert dice(enlarged_mask[::2, ::2], reference.mask) > 0.9


def test_scale_of_a_crop_is_estimated(fundus, reference):
    window = np.s_[450:850, 100:500]
    assert dice(fundus.segment(retina()[window]).mask, reference.mask[window]) > 0.8


@pytest.mark.parametrize("field", [None, 520])
def test_bright_vessels_are_detected(fundus, reference, field):
    result = fundus.segment(255 - retina(), field=field)
    assert result.preprocessing.bright
    assert dice(result.mask, reference.mask) > 0.85


def test_image_without_a_vessel_tree_is_flagged(fundus):
    noise = np.random.default_rng(0).integers(256, size=(300, 300))
    for image in (astronaut(), noise, np.zeros((64, 64))):
        assert fundus.segment(image).status.startswith("check: ")


def test_tiled_prediction_matches_the_untiled_one(fundus, held_out_sample, monkeypatch):
    preprocessed = Preprocessing(700)(held_out_sample.image)
    expected = fundus.predict_probability(preprocessed)
    monkeypatch.setattr(tiling, "TILE_PX", 256)
    tiled = fundus.predict_probability(preprocessed)
    np.testing.assert_allclose(tiled, expected, atol=0.05)
