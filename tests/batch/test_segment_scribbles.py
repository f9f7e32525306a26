"""`segment --scribbles`: pairing, provenance, reruns and bad scribbles."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import vessellib as vl
from vessellib.batch.segment import segment_files
from vessellib.io.tables import read_csv

SEGMENT = "segment images --model model --out out --scribbles strokes"


@pytest.fixture
def scribble(working_directory, samples):
    """A scribble of image a that contradicts the model, saved in strokes/."""
    labels = np.zeros(samples[0].mask.shape, np.uint8)
    labels[100, :200] = 255  # it starts outside the field of view
    labels[200:204] = 128
    Path("strokes").mkdir()
    Image.fromarray(labels).save("strokes/a_scribble.png")
    return labels


def test_scribble_corrects_only_its_own_image(
    scribble, run_command, samples, hysteresis_model
):
    assert run_command(SEGMENT)[0] == 0
    expected = hysteresis_model.segment(samples[0].image, scribble=scribble)
    mask = vl.read_mask("out/a_mask.png")
    assert np.array_equal(mask, expected.mask)
    assert np.array_equal(mask[scribble > 0], scribble[scribble > 0] == 255)
    uncorrected = hysteresis_model.segment(samples[1].image).mask
    assert np.array_equal(vl.read_mask("out/b_mask.png"), uncorrected)

    row_a, row_b = read_csv(Path("out/summary.csv"))
    assert row_a["scribble"] == "../strokes/a_scribble.png"
    assert row_b["scribble"] == row_b["scribble_checksum"] == ""
    assert float(row_a["density"]) == pytest.approx(
        mask.sum() / expected.fov.sum(), 1e-3
    )


def test_rerun_follows_changed_and_removed_scribble(scribble, capsys):
    first = segment_files("images/a.png", "model", "out", scribbles="strokes")[0]
    scribble[100] = 128
    Image.fromarray(scribble).save("strokes/a_scribble.png")
    second = segment_files("images/a.png", "model", "out", scribbles="strokes")[0]
    assert not vl.read_mask("out/a_mask.png")[100].any()
    assert first["scribble_checksum"] != second["scribble_checksum"]

    segment_files("images/a.png", "model", "out")
    assert "had a scribble in an earlier run" in "".join(capsys.readouterr())
    assert not read_csv(Path("out/summary.csv"))[0].get("scribble")


def test_other_coding_needs_scribble_values(scribble, run_command):
    indices = np.select([scribble == 255, scribble == 128], [1, 2]).astype(np.uint8)
    Image.fromarray(indices).save("strokes/a_scribble.png")
    assert run_command(SEGMENT)[0] == 1
    row_a, row_b = read_csv(Path("out/summary.csv"))
    assert "--scribble-values" in row_a["status"]
    assert row_b["mask"]
    assert run_command(SEGMENT, "--scribble-values", "1,2")[0] == 0
    assert vl.read_mask("out/a_mask.png")[scribble == 255].all()


def test_scribble_of_another_size_fails_only_its_image(scribble):
    Image.fromarray(scribble[:210]).save("strokes/a_scribble.png")
    row_a, row_b = segment_files("images", "model", "out", scribbles="strokes")
    assert "a_scribble.png: has shape (210," in row_a["status"]
    assert row_b["mask"]


def test_scribbles_may_lie_beside_their_images(scribble):
    shutil.move("strokes/a_scribble.png", "images")
    rows = segment_files("images", "model", "out", scribbles="images")
    assert [row.get("scribble") for row in rows] == ["../images/a_scribble.png", None]


def test_equal_names_need_mirrored_subdirectories(scribble):
    for patient in ("p01", "p02"):
        Path("patients", patient).mkdir(parents=True)
        shutil.copy("images/a.png", f"patients/{patient}")
    options = {"scribbles": "strokes", "recursive": True}
    with pytest.raises(vl.InputError, match="matches both"):
        segment_files("patients", "model", "out", **options)
    Path("strokes/p02").mkdir()
    shutil.move("strokes/a_scribble.png", "strokes/p02")
    rows = segment_files("patients", "model", "out", **options)
    assert ["scribble" in row for row in rows] == [False, True]


def test_scribble_of_a_multi_frame_file_needs_one_frame(scribble, samples):
    frames = np.stack([sample.image[..., 1] for sample in samples[:2]])
    Path("videos").mkdir()
    tifffile.imwrite("videos/a.tif", frames, photometric="minisblack")
    with pytest.raises(vl.InputError, match="only one frame"):
        segment_files("videos", "model", "out", scribbles="strokes")
    segment_files("videos", "model", "out", scribbles="strokes", frames=[2])
    assert vl.read_mask("out/a_frame002_mask.png")[scribble == 255].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scribbles": "missing"}, "must be a directory"),
        ({"scribble_values": "1,2"}, "no effect without"),
    ],
)
def test_invalid_options_stop_before_any_work(working_directory, options, message):
    with pytest.raises(vl.InputError, match=message):
        segment_files("images", "model", "out", **options)
    assert not Path("out").exists()
