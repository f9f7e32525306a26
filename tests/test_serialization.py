"""Model files: their keys, and the refusal of damaged ones."""

import hashlib
import json
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import vessellib as vl
from vessellib.image.preprocessing import Preprocessing
from vessellib.loading import PACKAGED_MODELS
from vessellib.serialization import PREPROCESSING_ATTRIBUTES

RELEASED_DIRECTORY = Path(__file__).with_name("released")
# One released file of each architecture.
ARCHITECTURE_FILES = ("tube-fit", "edge-aware", "hysteresis", "saliency", "dbdm")


def read_parts(path):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["vessellib"])
    return header, safetensors.numpy.load_file(path)


def read_released_parts(name):
    return read_parts(RELEASED_DIRECTORY / f"{name}.safetensors")


def write_with_checksum(path, header, weights):
    text = json.dumps(header)
    content = text.encode() + b"".join(weights[x].tobytes() for x in sorted(weights))
    metadata = {"vessellib": text, "sha256": hashlib.sha256(content).hexdigest()}
    safetensors.numpy.save_file(weights, path, metadata)
    return path


def find_largest_weight(weights):
    return max(weights, key=lambda name: weights[name].size)


def test_format_4_has_exactly_these_keys_and_round_trips(tmp_path):
    model = replace(
        vl.load_model("angiogram"),
        settings={"steps": 3},
        preprocessing=Preprocessing(300, 2, bright=True, standardise=True),
        thresholds=(0.7, 0.4),
    )
    model.save(tmp_path / "model")
    header, _ = read_parts(tmp_path / "model")
    assert header == {
        "format": 4,
        "method": "angiogram",
        "settings": {"steps": 3},
        "preprocessing": {
            "field": 300,
            "channel": 2,
            "bright": True,
            "square": False,
            "standardise": True,
        },
        "thresholds": [0.7, 0.4],
        "vessel_width": 9.0,
        "architecture": {
            "name": "light-unet",
            "widths": [16, 32, 48, 64, 64],
            "inputs": 1,
        },
        "flips": True,
    }
    loaded = vl.load_model(tmp_path / "model")
    assert loaded.preprocessing == model.preprocessing
    assert loaded.thresholds == (0.7, 0.4)
    assert loaded.vessel_width == 9
    np.testing.assert_equal(loaded.classifier.weights, model.classifier.weights)


def test_every_preprocessing_attribute_is_stored():
    attributes = {field.name for field in fields(Preprocessing)}
    assert set(PREPROCESSING_ATTRIBUTES.values()) == attributes


def test_truncated_file_is_refused(tmp_path):
    (tmp_path / "model").write_bytes(PACKAGED_MODELS["fundus"].read_bytes()[:-3])
    with pytest.raises(vl.InputError, match="damaged"):
        vl.load_model(tmp_path / "model")


def test_newer_format_is_refused(tmp_path):
    path = write_with_checksum(tmp_path / "model", {"format": 5}, {})
    with pytest.raises(vl.InputError, match="format 5.*upgrade"):
        vl.load_model(path)


def test_one_flipped_bit_fails_the_checksum(tmp_path):
    content = bytearray(PACKAGED_MODELS["fundus"].read_bytes())
    content[500_000] ^= 1
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(vl.InputError, match="checksum"):
        vl.load_model(tmp_path / "model")


def test_zeroed_block_in_format_1_is_refused(tmp_path):
    header, weights = read_released_parts("tube-fit")
    assert header["format"] == 1
    content = (RELEASED_DIRECTORY / "tube-fit.safetensors").read_bytes()
    assert b"sha256" not in content
    block = weights[find_largest_weight(weights)].tobytes()[:512]
    (tmp_path / "model").write_bytes(content.replace(block, bytes(512)))
    with pytest.raises(vl.InputError, match="zeroed"):
        vl.load_model(tmp_path / "model")


def test_later_format_without_checksum_is_refused(tmp_path):
    header, weights = read_released_parts("format_2")
    metadata = {"vessellib": json.dumps(header)}
    safetensors.numpy.save_file(weights, tmp_path / "model", metadata)
    with pytest.raises(vl.InputError, match="checksum"):
        vl.load_model(tmp_path / "model")


@pytest.mark.parametrize("file_name", ARCHITECTURE_FILES)
def test_invalid_weights_are_refused_on_loading(tmp_path, file_name):
    header, weights = read_released_parts(file_name)
    vl.load_model(write_with_checksum(tmp_path / "intact", header, weights))

    name = find_largest_weight(weights)
    with_nan = weights[name].copy()
    with_nan.flat[-1] = np.nan
    cases = {
        f"{name} holds NaN": weights | {name: with_nan},
        f"{name} holds NaN or infinite": weights | {name: weights[name] + np.inf},
        f"{name} has shape": weights | {name: weights[name][:1]},
        f"{name} is missing": {x: weights[x] for x in weights if x != name},
        "extra is not part": weights | {"extra": weights[name]},
    }
    for message, damaged_weights in cases.items():
        path = write_with_checksum(tmp_path / "model", header, damaged_weights)
        with pytest.raises(vl.InputError, match=message):
            vl.load_model(path)


def test_negative_variance_is_refused(tmp_path):
    header, weights = read_released_parts("format_3")
    weights["stem.1.running_var"][0] = -1
    with pytest.raises(vl.InputError, match="negative variance"):
        vl.load_model(write_with_checksum(tmp_path / "model", header, weights))


@pytest.mark.parametrize(
    "changes",
    [
        {"thresholds": [np.nan, 0.5]},
        {"thresholds": [0.5]},
        {"vessel_width": np.nan},
        {"preprocessing": {"field": 0, "channel": 1, "bright": False}},
        {"preprocessing": {"field": 10**6, "channel": 1, "bright": False}},
        {"preprocessing": {"field": 93, "channel": 3, "bright": False}},
        {"preprocessing": {"field": 93, "channel": 1}},
        {"preprocessing": {"field": 93, "channel": 1, "bright": False, "gamma": 2}},
        {"architecture": {"name": "light-unet", "widths": [4, 4, 4], "inputs": 5}},
        {"architecture": {"name": "light-unet", "widths": [4], "inputs": 5}},
        {"architecture": {"name": "light-unet", "widths": [], "inputs": 5}},
        {"architecture": {"name": "light-unet", "widths": [4, 4], "inputs": 1}},
        {"architecture": {"name": "fisher", "maps": ["unknown"]}},
        {"architecture": {"name": "transformer"}},
        {"settings": None},
    ],
    ids=str,
)
def test_invalid_header_is_refused_on_loading(tmp_path, changes):
    header, weights = read_released_parts("format_3")
    path = write_with_checksum(tmp_path / "model", header | changes, weights)
    with pytest.raises(vl.InputError, match="damaged"):
        vl.load_model(path)


def test_load_model_names_a_wrong_argument(tmp_path):
    with pytest.raises(vl.InputError, match="path must be .* not NoneType"):
        vl.load_model(None)
    with pytest.raises(vl.InputError, match="no such model file.*fundus"):
        vl.load_model(tmp_path / "missing")


def test_save_replaces_only_a_model_unless_overwrite(tmp_path):
    model = vl.load_model("synthetic")
    path = tmp_path / "notes.txt"
    path.write_text("notes")
    with pytest.raises(vl.InputError, match="overwrite=True"):
        model.save(path)
    assert path.read_text() == "notes"

    model.save(path, overwrite=True)
    vl.load_model("fundus").save(path)
    assert vl.load_model(path).method == "fundus"


def test_light_unet_loads_and_segments_without_slow_imports():
    code = (
        "import sys, numpy, vessellib as vl\n"
        "image = numpy.random.default_rng(0).random((64, 64))\n"
        "vl.load_model('fundus').segment(image, field=64)\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnx" in modules
    assert not {"torch", "pydantic", "pandas"} & set(modules)


def test_saved_file_is_byte_reproducible(tmp_path):
    model = vl.load_model(RELEASED_DIRECTORY / "hysteresis.safetensors")
    contents = set()
    for _ in range(16):
        model.save(tmp_path / "model")
        contents.add((tmp_path / "model").read_bytes())
    assert len(contents) == 1
    assert vl.load_model(tmp_path / "model").thresholds == model.thresholds
