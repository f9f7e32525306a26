import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vessellib as vl
from vessellib.annotator.annotation import Annotation
from vessellib.annotator.annotation_file import AnnotationFile
from vessellib.annotator.strokes import (
    Stroke,
    decode_runs,
    encode_runs,
    rasterise_polyline,
    split_scribble,
)
from vessellib.image.preprocessing import Preprocessing

RELEASED_DIRECTORY = Path(__file__).parents[1] / "released"
SHAPE = (20, 20)
SESSION_ID = 1


def make_line(label, position):
    """Return a horizontal stroke at an even position, and a vertical one at an odd."""
    pixels = np.column_stack([np.full(20, position), np.arange(20)])
    return Stroke(label, pixels[:, ::-1] if position % 2 else pixels)


def draw_line(file, label, position):
    file.modify(lambda old: old.draw_stroke(make_line(label, position), SESSION_ID))


def erase_stroke(file, number):
    ids = list(file.annotation.strokes)[number : number + 1]
    file.modify(lambda old: old.erase_strokes(ids, SESSION_ID))


@pytest.mark.parametrize("width", [1, 3, 5, 21])
def test_brush_has_its_width(width):
    line = rasterise_polyline([[20, 30], [40, 30]], width, (60, 60))
    dot = rasterise_polyline([[30, 30]], width, (60, 60))
    assert line[:, 30].sum() == width
    assert dot[30].sum() == width


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5)), min_size=1))
def test_runs_keep_every_pixel(pixels):
    pixels = np.array(pixels)
    np.testing.assert_array_equal(decode_runs(encode_runs(pixels)), pixels)


def test_scribble_is_split_by_label_and_connectivity():
    scribble = np.zeros((40, 40), np.uint8)
    scribble[5, :10] = 255
    scribble[5, 11:20] = 255  # the gap of one pixel is bridged
    scribble[30, :7] = 255
    scribble[6, :4] = 128
    sizes = [(x.label, len(x.pixels)) for x in split_scribble(scribble)]
    assert sorted(sizes) == [(128, 4), (255, 7), (255, 19)]


@given(
    st.lists(st.tuples(st.sampled_from([0, 128, 255]), st.integers(0, 19)), max_size=6)
)
def test_undo_and_redo_restore_every_state_after_reopening(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("scribbles") / "a.png"
    states = [np.uint8(128 * np.eye(20))]  # drawn by another program
    Image.fromarray(states[0]).save(path)
    for label, position in steps:
        file = AnnotationFile(path, SHAPE)
        if label:
            draw_line(file, label, position)
        elif file.annotation.strokes:
            erase_stroke(file, position % len(file.annotation.strokes))
        else:
            continue
        states.append(vl.read_scribble(path))
    for expected in reversed(states[:-1]):
        AnnotationFile(path, SHAPE).modify(lambda old: old.undo_edit(SESSION_ID))
        np.testing.assert_array_equal(vl.read_scribble(path), expected)
    for expected in states[1:]:
        AnnotationFile(path, SHAPE).modify(lambda old: old.redo_edit(SESSION_ID))
        np.testing.assert_array_equal(vl.read_scribble(path), expected)


def test_stored_keys_are_fixed(tmp_path):
    mask = np.eye(20, dtype=bool)
    prediction = vl.Segmentation(mask, mask, ~mask, Preprocessing(300, 2, True), 0.5)
    file = AnnotationFile(tmp_path / "a.png", SHAPE)
    file.modify(lambda old: Annotation(prediction=prediction, is_done=True))
    draw_line(file, 255, 4)
    erase_stroke(file, 0)

    document = json.loads((tmp_path / "a.json").read_text())
    stroke_edit, erase_edit = document["edits"]
    assert document.keys() == {"format", "done", "edits", "prediction"}
    assert document["format"] == 3
    assert stroke_edit.keys() == {"id", "session", "undone", "label", "runs"}
    assert stroke_edit["runs"] == [[4, 0, 20]]
    assert erase_edit["erases"] == [stroke_edit["id"]]
    restored = AnnotationFile(tmp_path / "a.png", SHAPE).annotation.prediction
    np.testing.assert_array_equal(restored.mask, mask)
    np.testing.assert_array_equal(restored.fov, ~mask)
    assert restored.preprocessing == prediction.preprocessing
    assert restored.confidence == 0.5


def test_scribble_edited_elsewhere_wins_over_the_history(tmp_path):
    path = tmp_path / "a.png"
    file = AnnotationFile(path, SHAPE)
    draw_line(file, 255, 2)
    draw_line(file, 255, 10)
    edited = vl.read_scribble(path)
    edited[10, 5:] = 0
    edited[18] = 128
    Image.fromarray(edited).save(path)
    file.modify(lambda old: old.undo_edit(SESSION_ID))
    edited[2] = 0
    np.testing.assert_array_equal(vl.read_scribble(path), edited)


@pytest.mark.parametrize(
    "content",
    [
        '{"format": 3, "ed',
        '{"format": 3}',
        '{"format": 2, "lines": [{"value": 255, "points": [[99, 99]], "drawn": 5, '
        '"erased": 0}]}',
    ],
)
def test_damaged_history_loses_no_stroke(tmp_path, content):
    draw_line(AnnotationFile(tmp_path / "a.png", SHAPE), 255, 2)
    (tmp_path / "a.json").write_text(content)
    draw_line(AnnotationFile(tmp_path / "a.png", SHAPE), 128, 10)
    assert vl.read_scribble(tmp_path / "a.png")[[2, 10], 0].tolist() == [255, 128]


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 4}', "newer"), ('{"shapes": []}', "not written by the annotator")],
)
def test_unknown_document_is_never_replaced(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(vl.InputError, match=message):
        AnnotationFile(tmp_path / "a.png", SHAPE)


def test_format_2_keeps_vessel_above_a_later_background_stroke(tmp_path):
    scribble = np.zeros(SHAPE, np.uint8)
    scribble[0, :3] = [255, 255, 128]
    Image.fromarray(scribble).save(tmp_path / "a.png")
    lines = [
        {"value": 255, "points": [[0, 0], [0, 1]], "drawn": 1, "erased": 0},
        {"value": 128, "points": [[0, 1], [0, 2]], "drawn": 2, "erased": 0},
    ]
    (tmp_path / "a.json").write_text(json.dumps({"format": 2, "lines": lines}))
    file = AnnotationFile(tmp_path / "a.png", SHAPE)
    assert file.annotation.strokes.keys() == {1, 2}
    file.modify(lambda old: old.erase_strokes([1], SESSION_ID))
    assert vl.read_scribble(tmp_path / "a.png")[0, :3].tolist() == [0, 128, 128]


def test_format_2_can_redo_its_undone_line(tmp_path):
    shutil.copytree(RELEASED_DIRECTORY / "lines_format_2", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "phantom_scribble.png"
    file = AnnotationFile(path, vl.read_scribble(path).shape)
    file.modify(lambda old: old.redo_edit(2**62))
    assert vl.read_scribble(path)[[20, 40, 60], 30].tolist() == [255, 128, 255]


def test_scribble_of_another_program_is_backed_up_once(tmp_path):
    path = tmp_path / "eye.png"
    Image.fromarray(np.eye(20, dtype=np.uint8) * 128).save(path)
    original = path.read_bytes()
    file = AnnotationFile(path, SHAPE)
    draw_line(file, 255, 2)
    draw_line(file, 255, 4)
    assert path.read_bytes() != original
    assert [backup.read_bytes() for backup in tmp_path.glob("*.original")] == [original]
