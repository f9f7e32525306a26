import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import vessellib as vl
from vessellib.batch.evaluate import evaluate_files
from vessellib.batch.measure import measure_files
from vessellib.io.tables import read_csv


def write_bar(path, length):
    """Write a mask with a horizontal bar that is 4 pixels wide."""
    mask = np.zeros((64, 128), bool)
    mask[30:34, 10 : 10 + length] = True
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(path)


@pytest.fixture
def bars(tmp_path, monkeypatch):
    """Predictions that cover all, and half, of their ground truth."""
    monkeypatch.chdir(tmp_path)
    for name, length in (("a", 100), ("b", 50)):
        write_bar(f"pred/{name}_mask.png", length)
        write_bar(f"truth/{name}.png", 100)


def test_measure_reads_unequal_pixel_spacing(tmp_path):
    mask = np.zeros((300, 600), np.uint8)
    mask[20:28, 100:500] = 255
    path = tmp_path / "bar.tif"
    tifffile.imwrite(
        path, mask, imagej=True, resolution=(1, 0.5), metadata={"unit": "um"}
    )
    (row,) = measure_files(path, tmp_path / "table.csv")
    assert row["area_um2"] == 400 * 16
    assert row["mean_width_um"] == pytest.approx(16, rel=0.05)
    assert (row["pixel_size_x_um"], row["pixel_size_y_um"]) == (1, 2)
    (row,) = measure_files(path, tmp_path / "table.csv", pixel_size_um=3)
    assert (row["area_um2"], row["pixel_size_source"]) == (400 * 8 * 9, "given")


@pytest.mark.parametrize(
    ("module", "line"),
    [("measure", "measure pred"), ("evaluate", "evaluate --pred pred --truth truth")],
)
def test_bad_files_do_not_stop_the_batch(bars, run_command, monkeypatch, module, line):
    def read_or_exhaust_memory(path):
        if path.name == "a_mask.png":
            raise MemoryError
        return vl.read_mask(path)

    Path("pred/0_mask.png").write_text("truncated")
    write_bar("truth/0.png", 100)
    monkeypatch.setattr(f"vessellib.batch.{module}.read_mask", read_or_exhaust_memory)
    assert run_command(line, "--out", "table.csv")[0] == 1
    statuses = [row["status"] for row in read_csv(Path("table.csv"))]
    assert statuses[0].startswith("error: pred/0_mask.png: ")
    assert statuses[1:] == ["error: pred/a_mask.png: out of memory", "ok"]


def test_locked_table_is_refused_before_any_work(bars, monkeypatch):
    measure_files("pred", "table.csv")
    original_open = Path.open

    def open_as_on_windows(path, mode="r", *arguments, **options):
        if path.name == "table.csv" and "+" in mode:
            raise PermissionError(13, "Access is denied")
        return original_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    with pytest.raises(vl.InputError, match="open in another program"):
        measure_files("pred", "table.csv")


def test_undefined_scores_are_left_out_of_the_means(bars, run_command):
    write_bar("pred/c_mask.png", 0)
    write_bar("truth/c.png", 100)
    evaluation = evaluate_files("pred", "truth")
    assert evaluation.means["dice"] == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert (evaluation.counts["dice"], evaluation.counts["precision"]) == (3, 2)
    status, output = run_command("evaluate --pred pred --truth truth")
    assert status == 0
    assert "precision    1.0000 (mean of 2; undefined for 1)" in output
    assert "auc" not in output


def test_unpaired_files_get_error_rows(bars, run_command):
    write_bar("pred/c_mask.png", 100)
    write_bar("truth/d.png", 100)
    rows = evaluate_files("pred", "truth").rows
    assert [row["status"] for row in rows[2:]] == [
        "error: pred/c_mask.png: no ground truth is named like it",
        "error: truth/d.png: no prediction is named like it",
    ]
    status, output = run_command("evaluate --pred pred --truth truth")
    assert status == 1
    assert "failed       2" in output
    assert "dice         0.8333" in output


def test_dataset_images_pair_with_predictions(bars, monkeypatch):
    Image.fromarray(np.ones((64, 128), bool)).save("fov.png")
    files = {
        name: {"image": Path(f"{name}.png"), "mask": Path("truth/a.png")}
        for name in "ac"
    }
    files["a"]["fov"] = Path("fov.png")
    monkeypatch.setattr("vessellib.batch.evaluate.list_dataset_files", lambda *_: files)
    rows = evaluate_files("pred", dataset="drive").rows
    assert (rows[0]["dice"], rows[0]["region"]) == (1, "field of view")
    assert "no prediction" in rows[1]["status"]
    assert "pred/b_mask.png: no ground truth" in rows[2]["status"]


def test_recursive_pairing_mirrors_subdirectories(bars):
    for patient, length in (("p01", 100), ("p02", 50)):
        write_bar(f"nested_pred/{patient}/OD_mask.png", length)
        write_bar(f"nested_truth/{patient}/OD.png", length)
    shutil.copytree("nested_truth/p01", "nested_truth/p03")
    rows = evaluate_files("nested_pred", "nested_truth", recursive=True).rows
    assert [(row["file"], row.get("dice")) for row in rows] == [
        ("p01/OD_mask.png", 1),
        ("p02/OD_mask.png", 1),
        ("p03/OD.png", None),
    ]
    rows = measure_files("nested_pred", "table.csv", recursive=True)
    assert [row["group"] for row in rows] == ["p01", "p02"]
    assert [(row["file"], row["area_px"]) for row in rows] == [
        ("p01/OD_mask.png", 400),
        ("p02/OD_mask.png", 200),
    ]


def test_several_input_directories_are_the_groups(bars):
    write_bar("study/healthy/p01/a.png", 50)
    write_bar("study/diabetic/p02/a.png", 50)
    rows = measure_files(Path("study").glob("*"), "table.csv", recursive=True)
    assert {row["file"]: row["group"] for row in rows} == {
        "p01/a.png": "healthy",
        "p02/a.png": "diabetic",
    }


def test_agreement_is_given_overall_and_by_group(tmp_path, monkeypatch, run_command):
    monkeypatch.chdir(tmp_path)
    # The group "wide" is ten times the hand-worked table of test_agreement.py.
    groups = {"wide": (30, 40, 80, 90), "exact": (20, 40, 60, 80)}
    for group, lengths in groups.items():
        for index, length in enumerate(lengths):
            write_bar(f"pred/{group}/{index}_mask.png", length)
            write_bar(f"truth/{group}/{index}.png", 20 * (index + 1))
    write_bar("pred/wide/unpaired_mask.png", 10)
    evaluation = evaluate_files("pred", "truth", recursive=True, agreement=True)
    area_rows = [row for row in evaluation.agreement if row["measurement"] == "area_px"]
    assert [(row["group"], row["count"]) for row in area_rows] == [
        (None, 8),
        ("exact", 4),
        ("wide", 4),
    ]
    assert [row["relative_bias"] for row in area_rows] == pytest.approx([0.1, 0, 0.2])
    assert [row["icc"] for row in area_rows[1:]] == pytest.approx([1, 88 / 97])

    line = "evaluate --pred pred --truth truth --recursive"
    _, plain_output = run_command(line)
    _, output = run_command(line, "--agreement", "--out", "scores.csv")
    assert output.startswith(f"{plain_output}\nagreement in all images")
    assert "area_px 4 +20.0% 0.965 0.907" in " ".join(output.split())
    row = read_csv(Path("scores.csv"))[4]
    assert (row["group"], row["predicted_area_px"]) == ("wide", "120")
    assert row["truth_area_px"] == "80"


def test_plain_evaluation_measures_nothing(bars, monkeypatch):
    monkeypatch.delattr("vessellib.batch.agreement_table.measure")
    evaluation = evaluate_files("pred", "truth")
    assert (evaluation.counts["dice"], evaluation.agreement) == (2, [])


def test_given_field_of_view_is_the_region_of_every_command(
    working_directory, run_command, samples
):
    disc = np.hypot(*np.indices((320, 320)) - 160) < 110
    Path("fov").mkdir()
    for name in "ab":
        Image.fromarray(disc).save(f"fov/{name}_fov.png")
    run_command("segment images --model model --out out --fov fov")
    run_command("measure masks --out table.csv --fov fov")
    run_command("evaluate --pred out --truth masks --fov fov --out scores.csv")
    assert int(read_csv(Path("out/summary.csv"))[0]["fov_area_px"]) == disc.sum()
    density = float(read_csv(Path("table.csv"))[0]["density"])
    assert density == pytest.approx(samples[0].mask[disc].mean(), abs=1e-6)
    scores = read_csv(Path("scores.csv"))[0]
    assert sum(int(scores[name]) for name in ("tp", "fp", "fn", "tn")) == disc.sum()
