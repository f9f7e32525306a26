import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from vessellib.cli import app
from vessellib.cli.messages import translate_parameters


@pytest.mark.parametrize(
    ("command", "message", "expected"),
    [
        ("segment", "pass channel=INDEX", "pass --channel INDEX"),
        ("segment", "or overwrite=True to", "or --overwrite to"),
        ("segment", "pixel_size_um=0.5 must", "--pixel-size-um 0.5 must"),
        ("train", "pass observer= one of a, b", "pass --observer one of a, b"),
        ("train", "pass start=FILE", "pass --from FILE"),
        ("train", "patch_size=50 must", "patch_size=50 must"),
        ("measure", "pass channel=INDEX", "pass channel=INDEX"),
        ("segment", "channel=1/a.png: missing", "channel=1/a.png: missing"),
        ("segment", "a/field=1: or field=2.tif", "a/field=1: or field=2.tif"),
    ],
)
def test_only_parameters_of_the_command_become_flags(command, message, expected):
    assert translate_parameters(message, app.commands[command]) == expected


def test_cp1252_console_prints_a_cyrillic_path(working_directory):
    command = [sys.executable, "-m", "vessellib", "measure", "masks", "--out", "ж.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = subprocess.run(command, capture_output=True, env=environment)
    assert process.returncode == 0
    assert rb"\u0436.csv: 2 done" in process.stdout


def raise_memory_error(*_):
    raise MemoryError


def exhaust_opencv_memory(*_):
    cv2.resize(np.zeros((2, 2, 4)), (2**25, 2**25))


@pytest.mark.parametrize("exhaust", [raise_memory_error, exhaust_opencv_memory])
def test_out_of_memory_in_training_is_one_line(
    working_directory, run_command, monkeypatch, exhaust
):
    monkeypatch.setattr("vessellib.training.load_training_set", lambda *_: exhaust())
    status, _ = run_command("train --images images --masks masks --out new")
    assert status == "error: out of memory"


@pytest.mark.parametrize("text", ["0", "-1", "nan", "1,", "1,2,3", "2um"])
def test_invalid_pixel_size_names_the_flag(working_directory, run_command, text):
    Image.new("L", (9, 9)).save("empty.png")
    status, _ = run_command("measure empty.png --out table.csv --pixel-size-um", text)
    assert status.startswith("error: --pixel-size-um ")
