"""A results directory stays consistent over reruns, failures and interruptions."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import vessellib as vl
from vessellib.batch.results_directory import (
    open_results_directory,
    warn_about_mixed_models,
)
from vessellib.batch.segment import segment_files
from vessellib.io.files import OutputWriter
from vessellib.io.tables import read_csv

SEGMENT = "segment images --model model --out out"
# Written by version 0.6.1, from two phantoms and a text file named broken.png:
# vessellib segment images --model angiogram --out results --per-segment --probability
RELEASED_RESULTS = Path(__file__).with_name("results_0.6.1.zip")


def read_summary(directory="out"):
    return read_csv(Path(directory, "summary.csv"))


def read_visible_files(directory="out"):
    return {path: path.read_bytes() for path in Path(directory).glob("[!.]*")}


def check_rows_describe_masks(rows):
    for row in rows:
        assert int(row["area_px"]) == vl.read_mask(Path("out", row["mask"])).sum()


@pytest.fixture
def other_model(working_directory, hysteresis_model):
    replace(hysteresis_model, thresholds=(0.7, 0.7)).save("other")


def test_rerun_replaces_all_results_of_its_images_and_no_others(
    other_model, run_command
):
    run_command(SEGMENT, "--probability", "--per-segment")
    run_command("segment images/a.png --model other --out out")
    assert [(row["file"], row["model"]) for row in read_summary()] == [
        ("a.png", "other"),
        ("b.png", "model"),
    ]
    assert {row["file"] for row in read_csv(Path("out/segments.csv"))} == {"b.png"}
    assert list(Path("out").glob("*_probability.png")) == [
        Path("out/b_probability.png")
    ]
    run_command("segment images --model other --out out")
    assert not Path("out/segments.csv").exists()
    assert [row["version"] for row in read_summary()] == 2 * [vl.__version__]


@pytest.mark.parametrize("failure", ["missing file", "invalid channel"])
def test_failed_rerun_keeps_earlier_results(working_directory, failure):
    segment_files("images", "model", "out", per_segment=True, probability=True)
    files_before = read_visible_files()
    if failure == "missing file":
        Path("images/a.png").unlink()
    (row,) = segment_files("images/a.png", "model", "out", channel=7)
    assert row["status"].startswith("error: images/a.png")
    assert row["status"].endswith("its earlier results are kept")
    assert read_visible_files() == files_before


def test_another_image_at_the_same_path_needs_overwrite(working_directory, run_command):
    run_command(SEGMENT)
    files_before = read_visible_files()
    shutil.copy("images/b.png", "images/a.png")
    status, _ = run_command(SEGMENT)
    assert "images/a.png: differs" in status
    assert "--overwrite" in status
    assert read_visible_files() == files_before
    assert run_command(SEGMENT, "--overwrite")[0] == 0
    first_row, second_row = read_summary()
    assert first_row["area_px"] == second_row["area_px"]


def test_repaired_file_replaces_its_error_row(working_directory, run_command):
    Path("images/c.png").write_text("truncated")
    assert run_command(SEGMENT)[0] == run_command(SEGMENT)[0] == 1
    assert len(read_summary()) == 3
    shutil.copy("images/b.png", "images/c.png")
    assert run_command(SEGMENT)[0] == 0
    assert [row["mask"][0] for row in read_summary()] == ["a", "b", "c"]


def test_same_name_elsewhere_gets_its_own_mask_and_a_moved_file_does_not(
    working_directory, run_command
):
    Path("later").mkdir()
    shutil.copy("images/b.png", "later/a.png")
    for directory in ("images", "later", "later"):
        run_command(f"segment {directory} --model model --out out")
    Path("images").rename("moved")
    run_command("segment moved --model model --out out")
    assert {row["source"]: row["mask"] for row in read_summary()} == {
        "../moved/a.png": "a_mask.png",
        "../moved/b.png": "b_mask.png",
        "../later/a.png": "later_a_mask.png",
    }


def test_copy_of_an_image_gets_its_own_row(working_directory):
    Path("later").mkdir()
    shutil.copy("images/a.png", "later/a.png")
    for path in ("images/a.png", "later/a.png"):
        segment_files(path, "model", "out")
    assert [row["mask"] for row in read_summary()] == ["a_mask.png", "later_a_mask.png"]


def test_every_row_describes_its_mask_after_each_write(
    other_model, run_command, monkeypatch
):
    run_command(SEGMENT)
    original_write = OutputWriter.write
    row_counts = set()

    def write_and_check(self, path, content):
        original_write(self, path, content)
        check_rows_describe_masks(read_summary())
        row_counts.add(len(read_summary()))

    monkeypatch.setattr(OutputWriter, "write", write_and_check)
    assert run_command("segment images --model other --out out")[0] == 0
    assert row_counts == {0, 2}


def test_interruption_saves_finished_and_earlier_results(other_model, monkeypatch):
    segment_files("images", "model", "out")

    def interrupt_after_one(results, **_):
        yield next(results)
        raise KeyboardInterrupt

    monkeypatch.setattr("vessellib.batch.segment.tqdm", interrupt_after_one)
    with pytest.raises(KeyboardInterrupt):
        segment_files("images", "other", "out")
    assert [row["model"] for row in read_summary()] == ["other", "model"]
    check_rows_describe_masks(read_summary())
    assert Path("out/report.html").exists()


def test_several_commits_keep_each_mask_with_its_row(working_directory, monkeypatch):
    monkeypatch.setattr("vessellib.batch.segment.MIN_JOBS_PER_COMMIT", 1)
    rows = segment_files("images", "model", "out")
    assert len({row["area_px"] for row in rows}) == len(read_summary()) == 2
    check_rows_describe_masks(read_summary())


def test_concurrent_run_is_refused_before_any_work(working_directory, run_command):
    with open_results_directory(Path("out"), OutputWriter()):
        assert "another run" in run_command(SEGMENT, "--overwrite")[0]
        assert read_visible_files() == {}
    assert run_command(SEGMENT)[0] == 0


@pytest.mark.parametrize("recovery", ["rename", "rerun"])
def test_locked_summary_loses_no_results(
    working_directory, run_command, monkeypatch, recovery
):
    run_command("segment images/a.png --model model --out out")
    original_replace = Path.replace

    def replace_as_on_windows(path, target):
        if target.name == "summary.csv":
            raise PermissionError(13, "Access is denied")
        return original_replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_as_on_windows)
        status, _ = run_command("segment images/b.png --model model --out out")
    assert "summary.pending.csv" in status
    assert "2 ok" in Path("out/report.html").read_text()

    if recovery == "rename":
        Path("out/summary.pending.csv").replace("out/summary.csv")
    assert run_command("segment images/a.png --model model --out out")[0] == 0
    assert [row["file"] for row in read_summary()] == ["a.png", "b.png"]
    check_rows_describe_masks(read_summary())
    assert not Path("out/summary.pending.csv").exists()


def test_mask_cell_outside_the_directory_is_not_followed(
    working_directory, run_command
):
    run_command(SEGMENT)
    summary = Path("out/summary.csv")
    summary.write_text(summary.read_text().replace("a_mask.png", "../a_mask.png"))
    assert run_command(SEGMENT, "--overwrite")[0] == 0
    assert not Path("a_mask.png").exists()


def test_rows_of_early_versions_are_matched_by_name(working_directory, run_command):
    Path("out").mkdir()
    Path("out/summary.csv").write_text("file,frame,status\na.png,,ok\nz.png,,ok\n")
    Path("out/segments.csv").write_text("file,frame,segment\na.png,,1\nz.png,,1\n")
    assert run_command(SEGMENT, "--overwrite")[0] == 0
    assert [row["file"] for row in read_summary()] == ["a.png", "z.png", "b.png"]
    assert [row["file"] for row in read_csv(Path("out/segments.csv"))] == ["z.png"]


def test_directory_of_version_0_6_1_takes_further_runs(
    tmp_path, monkeypatch, run_command
):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(RELEASED_RESULTS) as archive:
        archive.extractall()
    line = "--model angiogram --out results"
    rows_before = read_summary("results")
    segments_before = Path("results/segments.csv").read_bytes()

    shutil.copy("images/first.png", "third.png")
    assert run_command(f"segment third.png {line}")[0] == 0
    assert read_summary("results")[:3] == rows_before
    assert Path("results/segments.csv").read_bytes() == segments_before
    report = Path("results/report.html").read_text()
    assert report.count("<img") == 3
    assert "angiogram (sha256:d10df7f0f0a1), vessellib 0.6.1: 2 mask(s)" in report
    assert "<td>0.07606</td><td>5.074</td>" in report  # density, calibre of first.png

    assert run_command(f"segment images {line}")[0] == 1
    assert {row["file"]: row["mask"] for row in read_summary("results")} == {
        "broken.png": "",
        "first.png": "first_mask.png",
        "second.png": "second_mask.png",
        "third.png": "third_mask.png",
    }
    assert [row["version"] for row in read_summary("results")] == 4 * [vl.__version__]


@pytest.mark.parametrize(("field", "has_note"), [(527, False), ("600", True)])
def test_only_clearly_different_scales_get_a_note(tmp_path, capsys, field, has_note):
    rows = [{"mask": "a.png", "field_px": 526}, {"mask": "b.png", "field_px": field}]
    warn_about_mixed_models(tmp_path, rows)
    assert ("several working scales" in capsys.readouterr().err) == has_note
