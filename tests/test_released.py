"""Files of released versions open whole. The scripts in `released` wrote them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import vessellib as vl

RELEASED_DIRECTORY = Path(__file__).with_name("released")
# In the order of their probability maps in probabilities.png.
FORMAT_1_METHODS = ("tube-fit", "edge-aware", "hysteresis", "saliency", "dbdm")


def read_released_image(name):
    return vl.read_image(RELEASED_DIRECTORY / f"{name}.png")


def read_expected_probability(name):
    if name not in FORMAT_1_METHODS:
        return read_released_image(name)
    maps = np.hsplit(read_released_image("probabilities"), len(FORMAT_1_METHODS))
    return maps[FORMAT_1_METHODS.index(name)]


@pytest.mark.parametrize("name", [*FORMAT_1_METHODS, "format_2", "format_3"])
def test_model_keeps_its_prediction_when_loaded_and_resaved(
    tmp_path, monkeypatch, name
):
    monkeypatch.setenv("VESSELLIB_FLOAT32", "1")
    original = vl.load_model(RELEASED_DIRECTORY / f"{name}.safetensors")
    original.save(tmp_path / "resaved")
    resaved = vl.load_model(tmp_path / "resaved")

    expected = read_expected_probability(name)
    for model in (original, resaved):
        probability = model.segment(read_released_image("phantom")).probability
        np.testing.assert_allclose(255 * probability, expected, atol=1)
        assert model.method == (name if name in FORMAT_1_METHODS else "full")
    assert resaved.settings == original.settings
    assert resaved.thresholds == original.thresholds


@pytest.mark.parametrize(
    ("name", "thresholds", "field"),
    [
        ("tube-fit", (0.8, 0.52), 93),
        ("format_2", (0.7, 0.52), 93),
        ("format_3", (0.5, 0.5), 186),
    ],
)
def test_model_keeps_its_stored_values(name, thresholds, field):
    model = vl.load_model(RELEASED_DIRECTORY / f"{name}.safetensors")
    assert model.thresholds == thresholds
    assert model.preprocessing.field == field
    assert not model.preprocessing.standardise
    assert model.vessel_width == 0
    assert model.classifier.test_time_augmentation
    assert model.settings["profile"] == "quick"


@pytest.mark.parametrize("directory_name", ["scribbles", "lines_format_2"])
def test_annotation_keeps_its_undo_history(tmp_path, directory_name):
    scribble_directory = tmp_path / "scribbles"
    scribble_path = scribble_directory / "phantom_scribble.png"
    shutil.copytree(RELEASED_DIRECTORY / directory_name, scribble_directory)
    shutil.copy(RELEASED_DIRECTORY / "phantom.png", tmp_path)
    original = vl.read_scribble(scribble_path)

    annotator = vl.Annotator(tmp_path, scribble_directory)
    assert annotator.view["steps"] == 2
    for remaining_values in ({0, 255}, {0}):
        annotator.act("undo")
        assert set(vl.read_scribble(scribble_path).flat) == remaining_values
    for _ in range(2):
        annotator.act("redo")
    np.testing.assert_array_equal(vl.read_scribble(scribble_path), original)
    annotator.session.close()
