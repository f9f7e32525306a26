import csv
import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import vessellib as vl
from vessellib.annotator import annotation_file, learner
from vessellib.annotator.training import BackgroundTrainer

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(BackgroundTrainer, "request_training", lambda *arguments: None)


@pytest.fixture
def short_training(monkeypatch):
    """Limit each training to a few steps, which still change the prediction."""
    fine_tune = learner.fine_tune

    def fine_tune_briefly(model, images, settings, *arguments):
        settings = settings.with_overrides(steps=4)
        return fine_tune(model, images, settings, *arguments)

    monkeypatch.setattr(learner, "fine_tune", fine_tune_briefly)


def draw_row(annotator, y, **options):
    annotator.act("stroke", points=[[60, y], [260, y]], **options)


def list_scribbled_rows(path="drawn/a_scribble.png"):
    return np.flatnonzero(vl.read_scribble(path).any(axis=1)).tolist()


def get_displayed_mask(annotator):
    layer = Image.open(io.BytesIO(annotator.prediction)).convert("RGBA")
    return np.asarray(layer)[..., 3] > 0


def read_summary(directory):
    with Path(directory, "summary.csv").open(encoding="utf-8-sig") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_trace_is_saved_when_accepted(no_training):
    annotator = vl.Annotator("images", "drawn")
    annotator.act("go", index=1)
    for decision in ("reject", "accept"):
        annotator.act("click", x=100, y=110)
        annotator.act("click", x=200, y=150)
        assert not Path("drawn/b_scribble.png").exists()
        annotator.act(decision)
    scribble = vl.read_scribble("drawn/b_scribble.png")
    assert scribble[110, 100] == scribble[150, 200] == 255
    reopened = vl.Annotator("images", "drawn")
    assert reopened.view["name"] == "b.png"
    assert reopened.progress["states"] == ["new", "started"]


def test_next_image_keeps_an_unaccepted_trace(no_training):
    annotator = vl.Annotator("images", "drawn")
    annotator.act("click", x=100, y=110)
    annotator.act("click", x=200, y=150)
    annotator.act("move", offset=1)
    assert vl.read_scribble("drawn/a_scribble.png")[150, 200] == 255
    assert "accepted" in annotator.view["message"]
    assert annotator.view["name"] == "b.png"


def test_stroke_goes_to_the_image_that_was_on_screen(no_training):
    annotator = vl.Annotator("images", "drawn")
    annotator.act("move", offset=1)
    draw_row(annotator, 100, image_index=0)
    assert list_scribbled_rows() == [100]


def test_later_background_stroke_covers_a_vessel_stroke(no_training):
    annotator = vl.Annotator("images", "drawn")
    draw_row(annotator, 100, vessel=True)
    annotator.act("stroke", points=[[150, 90], [150, 110]], width=3)
    scribble = vl.read_scribble("drawn/a_scribble.png")
    assert scribble[100, 148:153].tolist() == [255, 128, 128, 128, 255]
    assert not get_displayed_mask(annotator)[100, 149:152].any()


def test_undo_after_a_restart_restores_the_erased_stroke(no_training):
    annotator = vl.Annotator("images", "drawn")
    for y in (100, 110, 120):
        draw_row(annotator, y)
    annotator.act("erase", x=150, y=102, reach=10)
    assert list_scribbled_rows() == [110, 120]
    vl.Annotator("images", "drawn").act("undo")
    assert list_scribbled_rows() == [100, 110, 120]


def test_eraser_drag_is_one_undo_step(no_training):
    annotator = vl.Annotator("images", "drawn")
    for y in (100, 110, 120):
        draw_row(annotator, y)
    annotator.act("erase_along", points=[[150, 105], [150, 130]])
    assert list_scribbled_rows() == [100]
    annotator.act("undo")
    assert list_scribbled_rows() == [100, 110, 120]


def test_two_annotators_undo_only_their_own_edits(no_training):
    first = vl.Annotator("images", "drawn")
    second = vl.Annotator("images", "drawn")
    draw_row(first, 10)
    draw_row(first, 20)
    draw_row(second, 30)
    for expected_rows in ([10, 30], [30], [30]):
        first.act("undo")
        assert list_scribbled_rows() == expected_rows


@pytest.mark.parametrize("suffix", [".png", ".json"])
def test_failed_write_is_reported_and_not_counted(no_training, monkeypatch, suffix):
    write_atomically = annotation_file.write_atomically

    def write_to_full_disk(path, content):
        if path.suffix == suffix:
            raise OSError("No space left on device")
        write_atomically(path, content)

    annotator = vl.Annotator("images", "drawn")
    draw_row(annotator, 10)
    monkeypatch.setattr(annotation_file, "write_atomically", write_to_full_disk)
    draw_row(annotator, 20)
    assert annotator.view["steps"] == 1
    assert list_scribbled_rows() == [10]
    annotator.act("go", index=1)
    assert "No space" in annotator.view["error"]


def test_unreadable_image_is_reported_and_the_others_work(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("images/0.png").write_text("not an image")
    annotator = vl.Annotator("~/images", "~/drawn")
    assert "0.png" in annotator.view["message"]
    assert annotator.progress["states"] == ["error", "new", "new"]
    annotator.act("go", index=1)
    assert annotator.view["message"] == ""
    assert annotator.view["shape"] == [320, 320]
    with pytest.raises(vl.InputError, match="0.png"):
        annotator.export_masks()
    assert Path("drawn/corrected/b_mask.png").exists()


@pytest.mark.parametrize("model", [None, "fundus"])
def test_polarity_is_detected_and_a_switch_survives_a_restart(held_out_sample, model):
    Path("bright").mkdir()
    Image.fromarray((255 - held_out_sample.image[..., 1]) * held_out_sample.fov).save(
        "bright/a.png"
    )
    annotator = vl.Annotator("bright", "drawn", model=model)
    assert annotator.view["bright"]
    assert vl.score(get_displayed_mask(annotator), held_out_sample.mask)["dice"] > 0.7
    annotator.act("switch_polarity")
    assert not annotator.model.preprocessing.bright
    assert vl.score(get_displayed_mask(annotator), held_out_sample.mask)["dice"] < 0.3
    assert not vl.Annotator("bright", "drawn", model=model).view["bright"]


@pytest.mark.parametrize("mask_name", ["a_mask.png", "a_anna.png"])
@pytest.mark.parametrize("masks", [None, "images"])
def test_mask_beside_its_image_is_never_written(no_training, samples, mask_name, masks):
    mask_path = Path("images", mask_name)
    Image.fromarray(samples[0].mask).save(mask_path)
    content = mask_path.read_bytes()
    annotator = vl.Annotator("images", "images", masks=masks)
    y, x = np.argwhere(samples[0].mask)[0].tolist()
    annotator.act("erase", x=x, y=y)
    draw_row(annotator, 100)
    assert mask_path.read_bytes() == content
    assert list_scribbled_rows("images/a_scribble.png") == [100]


def test_existing_mask_is_corrected_and_exported(short_training, samples):
    annotator = vl.Annotator("images", "drawn", masks="masks", out="out")
    np.testing.assert_array_equal(get_displayed_mask(annotator), samples[0].mask)
    draw_row(annotator, 100, vessel=True)
    annotator.export_masks()
    exported = vl.read_mask("out/a_mask.png")
    assert exported[100, 60:261].all()
    np.testing.assert_array_equal(exported[130:], samples[0].mask[130:])
    np.testing.assert_array_equal(vl.read_mask("out/b_mask.png"), samples[1].mask)
    np.testing.assert_array_equal(vl.read_mask("masks/a.png"), samples[0].mask)


def test_displayed_mask_equals_segment_with_the_scribble(no_training):
    annotator = vl.Annotator("images", "drawn", model="fundus")
    draw_row(annotator, 100, vessel=True)
    draw_row(annotator, 160)
    expected = annotator.model.segment(
        vl.read_image("images/a.png"), scribble=vl.read_scribble("drawn/a_scribble.png")
    )
    np.testing.assert_array_equal(get_displayed_mask(annotator), expected.mask)


def test_export_into_the_mask_directory_is_refused():
    with pytest.raises(vl.InputError, match="never replaced"):
        vl.Annotator("images", "drawn", masks="masks", out="./masks")


def test_corrected_mask_survives_other_work_and_a_restart(short_training):
    annotator = vl.Annotator("images", "drawn")
    draw_row(annotator, 100, vessel=True)
    first_model = annotator.model
    first_mask = get_displayed_mask(annotator)
    annotator.act("move", offset=1)
    draw_row(annotator, 150)
    assert annotator.model is not first_model
    annotator.act("toggle_done")
    second_mask = get_displayed_mask(annotator)

    restarted = vl.Annotator("images", "drawn")
    np.testing.assert_array_equal(get_displayed_mask(restarted), second_mask)
    assert restarted.progress["states"] == ["started", "done"]
    directory = restarted.export_masks()
    np.testing.assert_array_equal(vl.read_mask(directory / "a_mask.png"), first_mask)
    np.testing.assert_array_equal(vl.read_mask(directory / "b_mask.png"), second_mask)
    rows = read_summary(directory)
    assert (rows["a.png"]["strokes"], rows["a.png"]["done"]) == ("1", "no")
    assert rows["b.png"]["done"] == "yes"
    fov = vl.field_of_view(vl.read_image("images/a.png"))
    density = first_mask[fov].mean()
    assert float(rows["a.png"]["density"]) == pytest.approx(density, abs=1e-3)

    restarted.act("go", index=0)
    restarted.act("update")
    restarted.session.get_model()
    assert (get_displayed_mask(restarted) != first_mask).any()


def test_done_image_keeps_its_prediction_while_it_is_drawn_on(short_training):
    annotator = vl.Annotator("images", "drawn")
    annotator.act("toggle_done")
    mask = get_displayed_mask(annotator)
    draw_row(annotator, 100, vessel=True)
    assert annotator.model.method == "tube-fit"
    assert get_displayed_mask(annotator)[100, 60:261].all()
    np.testing.assert_array_equal(get_displayed_mask(annotator)[130:], mask[130:])


@pytest.mark.parametrize("fault", ["damaged", "wrong size"])
def test_unusable_scribble_is_named_and_the_others_train(short_training, fault):
    Path("scribbles/a.png").rename("scribbles/a_scribble.png")
    if fault == "damaged":
        Path("scribbles/a_scribble.png").write_text("damaged")
    else:
        Image.new("L", (9, 9), 128).save("scribbles/a_scribble.png")
    annotator = vl.Annotator("images", "scribbles")
    annotator.act("save_model")
    annotator.session.close()
    assert "a_scribble.png" in annotator.view["warning"]
    assert vl.load_model("scribbles/model.safetensors").settings["images"] == 1


def test_untrained_model_is_not_saved():
    annotator = vl.Annotator("images", "drawn")
    annotator.act("save_model")
    annotator.session.close()
    assert "not saved" in annotator.view["error"]
    assert not list(Path("drawn").glob("*.safetensors"))


def test_one_channel_of_a_multi_channel_file_is_annotated(held_out_sample):
    Path("stacks").mkdir()
    vessels = held_out_sample.image[..., 1]
    channels = np.stack([vessels.T, vessels])
    tifffile.imwrite("stacks/a.tif", channels, imagej=True, metadata={"axes": "CYX"})
    directory = vl.Annotator("stacks", "drawn", channel=1).export_masks()
    assert (
        vl.score(vl.read_mask(directory / "a_mask.png"), held_out_sample.mask)["dice"]
        > 0.7
    )
