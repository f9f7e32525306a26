"""No command replaces an input, or a file that the user wrote or changed."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from vessellib import InputError
from vessellib.io.files import OutputWriter
from vessellib.io.overlays import render_overlay

SEGMENT = "segment images --model model --out out"
SCRIBBLE = "scribble --images images --masks masks --pairs 2 --out out"


def read_all_files():
    paths = [path for path in Path().rglob("*") if path.suffix != ".lock"]
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize(
    ("line", "file"),
    [
        (SEGMENT, "out/b_mask.png"),
        (SEGMENT, "out/summary.csv"),
        (SEGMENT, "out/report.html"),
        (SEGMENT + " --per-segment", "out/segments.csv"),
        ("measure masks --out table.csv", "table.csv"),
        ("evaluate --pred masks --truth copies --out table.csv", "table.csv"),
        (SCRIBBLE, "out/b_scribble.png"),
        ("train --images images --masks masks --method hysteresis --out new", "new"),
    ],
)
def test_only_an_unchanged_output_is_replaced(
    working_directory, run_command, line, file
):
    shutil.copytree("masks", "copies")
    Path("out").mkdir()
    Path(file).write_text("written by the user")
    for _ in ("foreign file", "edited output"):
        files_before = read_all_files()
        assert "--overwrite" in run_command(line)[0]
        assert read_all_files() == files_before
        assert run_command(line, "--overwrite")[0] == 0
        assert run_command(line)[0] == 0
        Path(file).write_bytes(Path(file).read_bytes()[:-2] + b"!\n")


@pytest.mark.parametrize(
    "line",
    [
        "train --images images --masks masks --out images/a.png",
        "train --images images --scribbles scribbles --out link",
        "evaluate --pred copies --truth masks --out copies/a.png",
        "measure masks --out masks/../masks/a.png",
    ],
)
def test_input_is_never_replaced(working_directory, run_command, line):
    shutil.copytree("masks", "copies")
    Path("link").symlink_to("scribbles/a.png")
    files_before = read_all_files()
    assert "is an input" in run_command(line, "--overwrite")[0]
    assert read_all_files() == files_before


def test_measure_does_not_replace_the_summary_of_segment(
    working_directory, run_command
):
    run_command(SEGMENT)
    assert "--overwrite" in run_command("measure out --out out/summary.csv")[0]


def test_inputs_are_identified_without_inode_numbers(tmp_path, monkeypatch):
    original_stat = Path.stat

    def stat_without_inode(path, **options):
        fields = list(original_stat(path, **options))
        fields[1] = 0
        return os.stat_result(fields)

    (tmp_path / "input").touch()
    (tmp_path / "link").symlink_to("input")
    monkeypatch.setattr(Path, "stat", stat_without_inode)
    writer = OutputWriter([tmp_path / "input"])
    writer.write(tmp_path / "output", b"first")
    writer.write(tmp_path / "output", b"second")
    assert (tmp_path / "output").read_bytes() == b"second"
    with pytest.raises(InputError, match="is an input"):
        writer.check(tmp_path / "link")


def test_large_overlay_is_shrunk_and_keeps_its_aspect_ratio():
    mask = np.zeros((1000, 3000), bool)
    mask[:, :1500] = True
    overlay = render_overlay(np.zeros(mask.shape, np.uint8), mask, 600)
    assert overlay.shape == (200, 600, 3)
    assert overlay[:, :299].any(axis=2).all()
    assert not overlay[:, 301:].any()
