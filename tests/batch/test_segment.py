import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom.data import get_testdata_file

import vessellib as vl
from vessellib.batch import jobs, segment
from vessellib.batch.inputs import list_input_files
from vessellib.batch.segment import segment_files
from vessellib.io.listing import list_images
from vessellib.io.tables import read_csv

SEGMENT = "segment images --model model --out out"


def read_summary(directory="out"):
    return read_csv(Path(directory, "summary.csv"))


@pytest.fixture
def patients(working_directory):
    for patient, name in (("p01", "a"), ("p02", "b")):
        Path("patients", patient).mkdir(parents=True)
        shutil.copy(f"images/{name}.png", f"patients/{patient}/OD.png")


def test_mask_depends_on_neither_other_inputs_nor_earlier_runs(
    working_directory, samples
):
    image = samples[0].image
    Path("montages").mkdir()
    for name in "xy":
        montage = np.tile(image[80:240, 80:240], (4, 4, 1))[::2, ::2]
        Image.fromarray(montage).save(f"montages/{name}.png")
    segment_files("images/b.png", "fundus", "later", field=400)
    segment_files("images/a.png", "fundus", "later")
    segment_files(["montages", "images/a.png"], "fundus", "together")
    expected = vl.load_model("fundus").segment(image).mask
    for directory in ("later", "together"):
        assert np.array_equal(vl.read_mask(f"{directory}/a_mask.png"), expected)


def test_checksum_of_a_model_object_depends_only_on_the_model(
    working_directory, hysteresis_model
):
    other = replace(hysteresis_model, thresholds=(0.7, 0.7))
    Image.new("L", (64, 64)).save("small.png")
    checksums = [
        segment_files("small.png", model, "out")[0]["model_checksum"]
        for model in [other, *8 * [hysteresis_model]]
    ]
    assert sorted(Counter(checksums).values()) == [1, 8]
    assert read_summary()[0]["model"] == "hysteresis"


def test_batch_continues_past_a_bad_file_and_replaces_no_input(
    working_directory, run_command, samples
):
    Image.fromarray(samples[2].image).save("images/a.TIF")
    for name in ("a_mask.png", "=1+1.png", "._a.png"):
        shutil.copy("images/b.png", f"images/{name}")
    for name in ("broken.jpg", "Thumbs.db", ".DS_Store"):
        Path("images", name).write_text("no image")
    files_before = {path: path.read_bytes() for path in Path("images").iterdir()}
    for _ in range(2):
        assert run_command("segment images --model model --out images")[0] == 1
        assert {row["file"]: row["mask"] for row in read_summary("images")} == {
            "=1+1.png": "=1+1_mask.png",
            "a.TIF": "a_TIF_mask.png",
            "a.png": "a_png_mask.png",
            "a_mask.png": "a_mask_mask.png",
            "b.png": "b_mask.png",
            "broken.jpg": "",
        }
    assert "\n'=1+1.png," in Path("images/summary.csv").read_text()
    assert files_before == {path: path.read_bytes() for path in files_before}


def raise_memory_error():
    raise MemoryError


@pytest.mark.parametrize(
    ("fail", "reason"),
    [
        (raise_memory_error, "out of memory"),
        (lambda: cv2.resize(np.zeros((2, 2, 4)), (2**25, 2**25)), "out of memory"),
        (lambda: 1 / 0, "ZeroDivisionError: division by zero"),
    ],
)
def test_any_exception_fails_only_its_image(
    working_directory, run_command, monkeypatch, fail, reason
):
    Image.new("L", (77, 77)).save("images/0.png")
    original_segment = vl.Model.segment

    def segment_or_fail(self, image, *arguments, **options):
        if len(image) == 77:
            fail()
        return original_segment(self, image, *arguments, **options)

    monkeypatch.setattr(vl.Model, "segment", segment_or_fail)
    assert run_command(SEGMENT)[0] == 1
    statuses = [row["status"] for row in read_summary()]
    assert statuses == [f"error: images/0.png: {reason}", "ok", "ok"]


def test_all_frames_or_the_selected_ones_from_one_open_file(
    working_directory, run_command, samples, monkeypatch
):
    frames = np.stack([sample.image[..., 1] for sample in samples[:3]])
    tifffile.imwrite("video.tif", frames, photometric="minisblack")
    open_counts = Counter()

    class CountedImageFile(segment.ImageFile):
        def __init__(self, path):
            open_counts[path.name] += 1
            super().__init__(path)

    monkeypatch.setattr(segment, "ImageFile", CountedImageFile)
    run_command("segment video.tif --model model --out all")
    assert open_counts == {"video.tif": 1}
    run_command("segment video.tif --model model --out one --frame 2")
    assert [row["frame"] for row in read_summary("all")] == ["1", "2", "3"]
    assert read_summary("one") == read_summary("all")[1:2]


def test_channel_must_be_selected(
    working_directory, run_command, samples, hysteresis_model
):
    channels = np.stack([sample.image[..., 1] for sample in samples[:2]])
    tifffile.imwrite("two.tif", channels, imagej=True, metadata={"axes": "CYX"})
    line = "segment two.tif --model model --out out"
    assert run_command(line)[0] == 1
    assert "--channel" in read_summary()[0]["status"]
    for channel in (0, 1):
        assert run_command(line, "--channel", channel)[0] == 0
        assert [row["channel"] for row in read_summary()] == [str(channel)]
        expected = hysteresis_model.segment(channels[channel]).mask
        assert np.array_equal(vl.read_mask("out/two_mask.png"), expected)


def test_pixel_spacing_comes_from_the_option_or_else_the_file(
    working_directory, run_command, samples
):
    green = samples[0].image[..., 1]
    tifffile.imwrite(
        "images/c.tif", green, imagej=True, resolution=(1, 0.5), metadata={"unit": "um"}
    )
    run_command(SEGMENT)
    uncalibrated_row, _, row = read_summary()
    assert uncalibrated_row["area_um2"] == uncalibrated_row["pixel_size_source"] == ""
    assert float(row["area_um2"]) == 2 * int(row["area_px"])
    assert "ImageJ" in row["pixel_size_source"]

    run_command(SEGMENT, "--pixel-size-um", "3,5")
    row = read_summary()[2]
    assert float(row["area_um2"]) == 15 * int(row["area_px"])
    assert (row["pixel_size_x_um"], row["pixel_size_y_um"]) == ("3.0", "5.0")
    assert row["pixel_size_source"] == "given"


def test_dicom_report_is_skipped_with_a_note(working_directory, capsys):
    shutil.copy(get_testdata_file("test-SR.dcm", download=False), "images")
    assert len(segment_files("images", "model", "out")) == 2
    assert "test-SR.dcm: skipped" in capsys.readouterr().err
    with pytest.raises(vl.InputError, match="none of the inputs"):
        segment_files("images/test-SR.dcm", "model", "out")


def test_invalid_threshold_stops_the_command(working_directory, run_command):
    assert "--threshold" in run_command(SEGMENT, "--threshold", "50")[0]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "inputs",
    [
        "patients --recursive",
        "patients/p01 patients/p02",
        "patients/p01/OD.png patients/p02/OD.png patients/p02/../p01",
    ],
)
def test_outputs_mirror_subdirectories(patients, run_command, inputs):
    for _ in range(2):
        assert run_command(f"segment {inputs} --model model --out out")[0] == 0
        assert [(row["file"], row["mask"]) for row in read_summary()] == [
            ("p01/OD.png", "p01/OD_mask.png"),
            ("p02/OD.png", "p02/OD_mask.png"),
        ]
    assert 'href="./p02/OD_overlay.png"' in Path("out/report.html").read_text()
    assert Path("out/p02/OD_overlay.png").is_file()


def test_recursion_is_explicit_and_skips_its_own_results(patients, run_command):
    line = "segment patients --model model --out patients/out"
    assert "--recursive" in run_command(line)[0]
    for _ in range(2):
        assert run_command(line, "--recursive")[0] == 0
        assert len(read_summary("patients/out")) == 2


def test_fields_of_view_mirror_subdirectories(patients):
    distance = np.hypot(*np.indices((320, 320)) - 160)
    discs = {"p01": distance < 110, "p02": distance < 120}
    for patient, disc in discs.items():
        Path("fov", patient).mkdir(parents=True)
        Image.fromarray(disc).save(f"fov/{patient}/OD_fov.png")
    rows = segment_files("patients", "model", "out", recursive=True, fov="fov")
    assert [row["fov_area_px"] for row in rows] == [x.sum() for x in discs.values()]


def test_naming_tries_one_name_per_directory():
    paths = [Path(f"patients/p{index}/OD.png") for index in range(300)]
    batch = [
        jobs.Job(path, relative_path, None, str(path), "")
        for path, relative_path in list_input_files(paths, list_images, False).items()
    ]
    tried_names = []
    jobs.assign_mask_names(batch, [], tried_names.append)
    assert tried_names == [f"p{index}/OD_mask.png" for index in range(300)]


def test_names_that_differ_only_in_case_get_different_masks():
    batch = [
        jobs.Job(Path(name), PurePosixPath(name), None, name, "")
        for name in ("a.png", "A.png")
    ]
    jobs.assign_mask_names(batch, [], lambda _: False)
    assert [job.mask_name for job in batch] == ["a_png_mask.png", "A_png_2_mask.png"]


def test_multi_file_ome_gives_each_plane_once(working_directory, samples, capsys):
    uuids = [f"urn:uuid:00000000-0000-0000-0000-00000000000{index}" for index in (0, 1)]
    planes = "".join(
        f'<TiffData FirstT="{index}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="t{index}.ome.tif">{uuid}</UUID></TiffData>'
        for index, uuid in enumerate(uuids)
    )
    Path("series").mkdir()
    for index, uuid in enumerate(uuids):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/'
            f'OME/2016-06" UUID="{uuid}"><Image ID="Image:0"><Pixels ID="Pixels:0" '
            'DimensionOrder="XYCZT" Type="uint8" SizeX="320" SizeY="320" SizeC="1" '
            'SizeZ="1" SizeT="2"><Channel ID="Channel:0:0" SamplesPerPixel="1"/>'
            f"{planes}</Pixels></Image></OME>"
        )
        green = samples[index].image[..., 1]
        path = f"series/t{index}.ome.tif"
        tifffile.imwrite(path, green, description=xml, metadata=None, ome=False)
    rows = segment_files("series", "model", "out")
    assert [(row["file"], row["frame"]) for row in rows] == [
        ("t0.ome.tif", 1),
        ("t0.ome.tif", 2),
    ]
    assert rows[0]["area_px"] != rows[1]["area_px"]
    assert "1 further file" in capsys.readouterr().err
