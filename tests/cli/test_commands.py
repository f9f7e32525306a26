import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import vessellib as vl
from vessellib.io.tables import read_csv
from vessellib.metrics import dice


def test_scribble_train_segment_evaluate_measure(
    working_directory, run_command, samples
):
    for line in (
        "scribble --images images --masks masks --out simulated",
        "train --images images --scribbles simulated --method hysteresis --out new",
        "segment images --model new --out out --probability --per-segment",
        "measure out --out table.csv --pixel-size-um 2",
    ):
        assert run_command(line)[0] == 0
    masks = [vl.read_mask(f"out/{name}_mask.png") for name in "ab"]
    expected_dice = np.mean([dice(masks[i], samples[i].mask) for i in range(2)])
    assert expected_dice > 0.55

    status, output = run_command("evaluate --pred out --truth masks")
    assert status == 0
    assert f"{expected_dice:.4f}" in output
    assert "auc" in output

    areas = [float(row["area_um2"]) for row in read_csv(Path("table.csv"))]
    assert areas == [4 * mask.sum() for mask in masks]
    segment_counts = [int(row["segments"]) for row in read_csv(Path("out/summary.csv"))]
    assert len(read_csv(Path("out/segments.csv"))) == sum(segment_counts)


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        ("c.png", np.zeros((320, 320)), "c.png: no image"),
        ("a.png", np.zeros((32, 32)), "(32, 32)"),
        ("a.png", np.eye(320), "--scribble-values"),
        ("a_scribble.png", np.zeros((320, 320)), "keep one"),
    ],
)
def test_invalid_scribble_stops_training(
    working_directory, run_command, name, pixels, message
):
    Image.fromarray(pixels.astype(np.uint8)).save(f"scribbles/{name}")
    assert (
        message
        in run_command("train --images images --scribbles scribbles --out new")[0]
    )


def test_point_scribbles_do_not_replace_different_strokes(
    working_directory, run_command
):
    line = "scribble --images images --points points.csv --out out"
    header = "image,x1,y1,x2,y2,label\n"
    strokes = "a.png,100,110,200,150,vessel\na,50,20,60,20,background\n"
    Path("points.csv").write_text(header + strokes)
    assert run_command(line)[0] == 0
    scribble = vl.read_scribble("out/a_scribble.png")
    assert scribble[110, 100] == scribble[150, 200] == 255
    assert (scribble == 128).sum() == 11

    png_text = PngInfo()
    png_text.add_text("Software", "vessellib")
    with Image.open("out/a_scribble.png") as file:  # as an earlier version encoded it
        file.copy().save("out/a_scribble.png", pnginfo=png_text)
    assert run_command(line)[0] == 0

    Path("points.csv").write_text(header + "a.png,1,1,9,9,vessel\n")
    assert "--overwrite" in run_command(line)[0]
    assert (vl.read_scribble("out/a_scribble.png") == scribble).all()


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "segment images --model model --out out",
        "segment images --model fundus --out out",
    ],
)
def test_segmenting_does_not_import_torch(working_directory, line):
    code = "import sys; sys.modules['torch'] = None; import vessellib.__main__"
    process = subprocess.run(
        [sys.executable, "-c", code, *line.split()], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize(
    "line",
    [
        "segment images --model fundus",
        "train --images images --masks masks --set steps=1",
    ],
)
def test_command_exits_without_leak_reports(working_directory, line):
    command = [sys.executable, "-m", "vessellib", *line.split(), "--out", "new"]
    process = subprocess.run(command, check=True, capture_output=True)
    assert b"leak" not in process.stderr


@pytest.mark.parametrize(
    "line",
    [
        "scribble --masks masks",
        "scribble --points points.csv",
        "train --masks masks --method hysteresis --profile quick",
    ],
)
def test_channel_gives_the_output_of_that_channel_alone(
    working_directory, run_command, samples, line
):
    Path("points.csv").write_text("image,x1,y1,x2,y2,label\na,100,110,200,150,vessel\n")
    Path("masks/b.png").unlink()
    green = samples[0].image[..., 1]
    for directory, pixels in {"grey": green, "stack": [green.T, green]}.items():
        Path(directory).mkdir()
        tifffile.imwrite(f"{directory}/a.tif", np.array(pixels), imagej=True)
    assert "--channel" in run_command(f"{line} --images stack --out selected")[0]
    assert run_command(f"{line} --images stack --channel 1 --out selected")[0] == 0
    assert run_command(f"{line} --images grey --out expected")[0] == 0
    name = "a_scribble.png" if line.startswith("scribble") else ""
    assert Path("selected", name).read_bytes() == Path("expected", name).read_bytes()


def test_set_reaches_the_model_and_rejects_unknown_names(
    working_directory, run_command
):
    line = "train --images images --masks masks --method hysteresis --out new --set"
    assert run_command(line, "rule=max-fp", "--set", "alpha_m=0.07")[0] == 0
    assert vl.load_model("new").settings["alpha_m"] == 0.07
    assert "alpha_m" in run_command(line, "alpha=1")[0]
    for name in ("images", "dataset", "objective", "output_path"):
        assert run_command(line, f"{name}=x")[0] == f"error: unknown setting '{name}'"


@pytest.mark.parametrize(
    ("dataset", "method", "expected"),
    [
        ("phantom_angiogram", "baseline", (6, True)),
        ("phantom_angiogram", "tube-fit", (6, False)),
        ("phantom", "baseline", (12, False)),
        ("phantom", "hysteresis", None),
    ],
)
def test_dataset_scribbles_follow_the_protocol(
    working_directory,
    run_command,
    monkeypatch,
    samples,
    hysteresis_model,
    dataset,
    method,
    expected,
):
    calls = []

    def record_training(**arguments):
        calls.append(arguments)
        return hysteresis_model

    module = "vessellib.batch.train"
    monkeypatch.setattr(f"{module}.train", record_training)
    monkeypatch.setattr(f"{module}.load_dataset", lambda *_: samples)
    monkeypatch.setattr(f"{module}.simulated_scribbles", lambda _, *options: options)
    assert run_command(f"train --dataset {dataset} --method {method} --out new")[0] == 0
    assert calls[0]["scribbles"] == expected
    assert (calls[0]["masks"] is None) == (expected is not None)


def test_field_of_view_is_refused_as_a_training_mask(working_directory, run_command):
    disc = np.hypot(*np.indices((320, 320)) - 160) < 110
    Image.fromarray(disc).save("masks/a.png")
    assert (
        "field of view"
        in run_command("train --images images --masks masks --out new")[0]
    )


@pytest.mark.parametrize(
    "command_line",
    [
        "evaluate --pred predicted --truth masks --agreement",
        "measure masks --out table.csv",
        "scribble --images images --masks masks --out simulated",
    ],
)
def test_workers_of_a_new_process_import_libraries_safely(
    working_directory, command_line
):
    Path("masks").copy("predicted")
    command = [sys.executable, "-m", "vessellib", *command_line.split()]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
