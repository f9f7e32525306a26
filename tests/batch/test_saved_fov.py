"""The field of view is drawn in the overlay, and can be saved and read back."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import vessellib as vl
from vessellib.io.listing import list_images, list_masks
from vessellib.io.tables import read_csv

SEGMENT = "segment images --model model --out out"


def write_disc(path, radius):
    """Write a field of view for the phantoms, and return it."""
    disc = np.hypot(*np.indices((320, 320)) - 160) < radius
    Image.fromarray(disc).save(path)
    return disc


def read_column(path, column):
    return [row[column] for row in read_csv(Path(path))]


def test_overlay_outlines_the_field_of_view(working_directory, monkeypatch):
    monkeypatch.setattr("vessellib.batch.result_images.MAX_OVERLAY_SIDE_PX", 160)
    write_disc("disc.png", 100)
    vl.segment_files("images/a.png", "model", "out", fov="disc.png")
    is_yellow = (vl.read_image("out/a_overlay.png") == (255, 255, 0)).all(axis=2)
    radii = np.hypot(*np.indices((160, 160)) - 80)[is_yellow]
    assert radii == pytest.approx(50, abs=2.5)
    assert len(radii) > 2 * np.pi * 49


def test_saved_field_of_view_repeats_the_measurements(working_directory, run_command):
    assert run_command(SEGMENT, "--save-fov")[0] == 0
    assert run_command("segment images --model model --out again --fov out")[0] == 0
    assert run_command("measure out --fov out --out table.csv")[0] == 0
    for column in ("fov_area_px", "density", "calibre_px"):
        expected = read_column("out/summary.csv", column)
        # The outline is traced again from the saved pixels, so a few may differ.
        repeated = np.array(read_column("again/summary.csv", column), float)
        assert repeated == pytest.approx(np.array(expected, float), rel=0.01)
        assert read_column("table.csv", column) == expected
    assert int(read_column("table.csv", "fov_area_px")[0]) < 320 * 320


def test_listings_skip_saved_and_edited_fields_of_view(working_directory, run_command):
    run_command("segment images --model model --out images --save-fov")
    write_disc("images/b_fov.png", 100)
    assert [path.name for path in list_images(Path("images"))] == ["a.png", "b.png"]
    for name in "ab":
        Path(f"images/{name}.png").unlink()
    write_disc("images/wide_fov.png", 10)  # the mask of an image with this stem
    mask_names = [path.name for path in list_masks(Path("images"))]
    assert mask_names == ["a_mask.png", "b_mask.png", "wide_fov.png"]


@pytest.mark.parametrize("flags", ["--fov out", "--fov out --save-fov", "--overwrite"])
def test_edited_field_of_view_survives_a_rerun(working_directory, run_command, flags):
    run_command(SEGMENT, "--save-fov")
    disc = write_disc("out/a_fov.png", 100)
    content = Path("out/a_fov.png").read_bytes()
    assert run_command(f"{SEGMENT} {flags}")[0] == 0
    assert Path("out/a_fov.png").read_bytes() == content
    is_read_back = "--fov" in flags
    assert Path("out/b_fov.png").exists() == is_read_back
    area = int(read_column("out/summary.csv", "fov_area_px")[0])
    assert (area == disc.sum()) == is_read_back


def test_saving_does_not_replace_an_edited_field_of_view(
    working_directory, run_command
):
    run_command(SEGMENT, "--save-fov")
    write_disc("out/a_fov.png", 100)
    assert (
        "a_fov.png: was not written by vessellib"
        in run_command(SEGMENT, "--save-fov")[0]
    )


def test_frames_and_equal_names_read_back_their_own_fields_of_view(
    working_directory, samples
):
    Path("later").mkdir()
    shutil.copy("images/b.png", "later/a.png")
    frames = np.stack([sample.image[..., 1] for sample in samples[:2]])
    tifffile.imwrite("later/video.tif", frames, imagej=True, metadata={"axes": "TYX"})
    for inputs in ("images/a.png", "later"):
        vl.segment_files(inputs, "model", "out", save_fov=True)
    stems = ["a", "later_a", "video_frame001", "video_frame002"]
    areas = [
        write_disc(f"out/{stem}_fov.png", 80 + 10 * index).sum()
        for index, stem in enumerate(stems)
    ]
    rows = vl.segment_files("later", "model", "again", fov="out")
    assert [row["fov_area_px"] for row in rows] == areas[1:]
    rows = vl.measure_files("out", "table.csv", fov="out")
    assert [row["fov_area_px"] for row in rows] == areas


def test_image_without_an_aperture_reads_back_its_whole_area(
    working_directory, samples
):
    Image.fromarray(samples[0].image[110:210, 110:210]).save("crop.png")
    vl.segment_files("crop.png", "model", "out", save_fov=True)
    (row,) = vl.measure_files("out", "table.csv", fov="out")
    assert row["fov_area_px"] == 100 * 100
