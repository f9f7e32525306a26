import shutil

import numpy as np
import pytest

import vesselbook as vb
import vessellib as vl
from vesselbook.figures import example_directory
from vessellib.scribbles.simulate import simulate_annotation


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path, monkeypatch):
    sample = vl.phantom("fundus", 0, 128)
    annotation = simulate_annotation(sample.image, sample.mask, 2)
    monkeypatch.setenv("VESSELLIB_CACHE", str(tmp_path / "cache"))
    replacements = {
        "user_data_path": lambda name: tmp_path / "data" / name,
        "load_retina": lambda: sample,
        "simulate_sample_annotation": lambda sample: annotation,
    }
    for name, replacement in replacements.items():
        monkeypatch.setattr(example_directory, name, replacement)


def write_cached_example(tmp_path):
    """Write a drawing in the directory that version 0.6.1 used."""
    directory = tmp_path / "cache" / "example" / "scribbles"
    directory.mkdir(parents=True)
    (directory / "retina_scribble.png").write_text("cached drawing")


def test_new_example_has_a_photograph_and_a_scribble_outside_the_cache(tmp_path):
    images, scribbles = vb.prepare_example_directories()
    assert vl.read_image(images / "retina.png").shape[:2] == (128, 128)
    scribble = vl.read_scribble(scribbles / "retina_scribble.png")
    assert np.unique(scribble).tolist() == [0, 128, 255]
    assert not (tmp_path / "cache").exists()


def test_drawing_survives_deletion_of_the_photograph():
    images, scribbles = vb.prepare_example_directories()
    (scribbles / "retina_scribble.png").write_text("drawing")
    shutil.rmtree(images)
    assert vb.prepare_example_directories() == (images, scribbles)
    assert (scribbles / "retina_scribble.png").read_text() == "drawing"
    assert (images / "retina.png").exists()


def test_drawing_from_0_6_1_survives_deletion_of_the_cache(tmp_path):
    write_cached_example(tmp_path)
    vb.prepare_example_directories()
    shutil.rmtree(tmp_path / "cache")
    _, scribbles = vb.prepare_example_directories()
    assert (scribbles / "retina_scribble.png").read_text() == "cached drawing"


def test_drawings_in_both_directories_are_kept(tmp_path, capsys):
    _, scribbles = vb.prepare_example_directories()
    (scribbles / "retina_scribble.png").write_text("drawing")
    write_cached_example(tmp_path)
    vb.prepare_example_directories()
    moved = tmp_path / "data" / "vessellib" / "example-2"
    assert (scribbles / "retina_scribble.png").read_text() == "drawing"
    assert (moved / "scribbles/retina_scribble.png").read_text() == "cached drawing"
    assert str(moved) in capsys.readouterr().err
