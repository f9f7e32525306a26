"""Strokes on drawn shapes, whose correct masks are known."""

import cv2
import numpy as np
import pytest

from vessellib.errors import InputError
from vessellib.image.filters import dilate_mask
from vessellib.image.preprocessing import Preprocessing
from vessellib.inference.constraints import ScribbleCorrector
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.metrics import dice

SHAPE = (200, 256)
EMPTY = np.zeros(SHAPE, bool)


def draw_line(start, end, width=1, shape=SHAPE):
    """Return the pixels within `width / 2` of a line between (row, column) points."""
    offsets = np.moveaxis(np.indices(shape), 0, -1) - start
    direction = np.subtract(end, start)
    fractions = (offsets @ direction / max(direction @ direction, 1)).clip(0, 1)
    distances = np.linalg.norm(offsets - fractions[..., None] * direction, axis=-1)
    return distances <= width / 2


def draw_row(row, width=1, first=20, last=235):
    return draw_line((row, first), (row, last), width)


def render_image(darkness, noise=0.02):
    blurred = cv2.GaussianBlur(np.float32(darkness), (0, 0), 0.7)
    return (
        0.7 - 0.3 * blurred + np.random.default_rng(0).normal(0, noise, blurred.shape)
    )


def make_scribble(vessel=EMPTY, background=EMPTY):
    return np.where(background, BACKGROUND, vessel * VESSEL).astype(np.uint8)


def add_vessel(image, stroke, mask=EMPTY, **options):
    return ScribbleCorrector(image, mask, **options).apply(make_scribble(stroke))


def erase_vessel(mask, stroke):
    corrector = ScribbleCorrector(render_image(mask), mask)
    return corrector.apply(make_scribble(background=stroke))


def list_rows(mask, column=128):
    return np.flatnonzero(mask[:, column]).tolist()


@pytest.mark.parametrize("width", [3, 5, 9, 15, 31])
@pytest.mark.parametrize("offset_fraction", [0, 0.4])
def test_vessel_stroke_adds_true_width(width, offset_fraction):
    vessel = draw_row(100, width)
    stroke = draw_row(100 + round(offset_fraction * width), first=40, last=215)
    result = add_vessel(render_image(vessel), stroke)
    assert list_rows(result) == list_rows(vessel)


@pytest.mark.parametrize("degrees", [20, 45, 90, 160])
def test_width_is_independent_of_direction(degrees):
    arm = 80 * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    ends = ([100, 128] - arm, [100, 128] + arm)
    vessel = draw_line(*ends, 9)
    assert dice(add_vessel(render_image(vessel), draw_line(*ends)), vessel) > 0.95


def test_closed_stroke_adds_ring():
    radii = np.hypot(*(np.indices(SHAPE) - np.array([100, 128])[:, None, None]))
    ring = abs(radii - 50) <= 4
    assert dice(add_vessel(render_image(ring), abs(radii - 50) <= 0.6), ring) > 0.95


def draw_wavy_row(row, amplitude, period=40):
    columns = np.arange(20, 236)
    rows = np.rint(row + amplitude * np.sin(2 * np.pi * columns / period))
    canvas = np.zeros(SHAPE, np.uint8)
    return (
        cv2.polylines(
            canvas, [np.column_stack([columns, rows]).astype(np.int32)], False, 1
        )
        > 0
    )


def draw_dotted_row(row, spacing, width=1):
    dots = [draw_row(row, width, column, column) for column in range(20, 236, spacing)]
    return np.any(dots, axis=0)


STROKE_STYLES = {
    "thin": draw_row(100),
    "wide": draw_row(100, 7),
    "off_centre": draw_row(102),
    "dotted": draw_dotted_row(100, 5),
    "large_dots": draw_dotted_row(100, 10, 5),
    "wavy": draw_wavy_row(100, 2),
}


@pytest.mark.parametrize("style", STROKE_STYLES)
def test_every_style_of_stroke_adds_vessel(style):
    vessel = draw_row(100, 11)
    assert dice(add_vessel(render_image(vessel), STROKE_STYLES[style]), vessel) > 0.92


@pytest.mark.parametrize("style", STROKE_STYLES)
def test_every_style_of_stroke_removes_vessel(style):
    other = draw_row(115, 5)
    result = erase_vessel(draw_row(100, 11) | other, STROKE_STYLES[style])
    assert np.array_equal(result, other)


def test_brush_wider_than_vessel_adds_only_its_own_pixels():
    stroke = draw_row(100, 9)
    assert np.array_equal(add_vessel(render_image(draw_row(100, 3)), stroke), stroke)


def test_stroke_just_outside_vessel_adds_it():
    vessel = draw_row(100, 7)
    assert list_rows(add_vessel(render_image(vessel), draw_row(104))) == [
        *range(97, 105)
    ]


def test_polarity_and_channel_come_from_preprocessing():
    vessel = draw_row(100, 9)
    distractor = render_image(draw_row(100, 17))
    image = np.dstack([1 - render_image(vessel), distractor, distractor])
    preprocessing = Preprocessing(channel=0, bright=True)
    result = add_vessel(image, draw_row(100), preprocessing=preprocessing)
    assert list_rows(result) == list_rows(vessel)


def test_wide_vessel_of_large_image_is_found_at_working_scale():
    shape = (600, 768)
    vessel = draw_line((300, 100), (300, 660), 61, shape)
    stroke = draw_line((305, 100), (305, 660), 1, shape)
    corrector = ScribbleCorrector(
        render_image(vessel), vessel & False, None, Preprocessing(256)
    )
    assert dice(corrector.apply(stroke * VESSEL), vessel) > 0.95


@pytest.mark.parametrize("are_walls_marked", [False, True])
def test_stroke_in_dim_lumen_adds_walls_and_lumen(are_walls_marked):
    vessel = draw_row(100, 11)
    walls = vessel & ~draw_row(100, 5)
    image = render_image(0.2 * vessel + 0.8 * walls)
    result = add_vessel(image, draw_row(100), walls & are_walls_marked)
    assert list_rows(result) == list_rows(vessel)


def test_faint_vessel_does_not_merge_with_trunk_beside_it():
    trunk = draw_row(112, 11)
    vessel = draw_row(100, 3)
    result = add_vessel(render_image(trunk + 0.3 * vessel), draw_row(100), trunk)
    assert list_rows(result) == list_rows(trunk | vessel)


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("has_step", [False, True])
def test_stroke_without_vessel_adds_thin_line(noise, has_step):
    darkness = (np.indices(SHAPE)[0] > 106) & has_step
    result = add_vessel(render_image(darkness, noise), draw_row(100))
    assert not (result & ~draw_row(100, 3)).any()


@pytest.mark.parametrize("marked_width", [7, 9, 13])
def test_stroke_on_marked_vessel_changes_nothing(marked_width):
    mask = draw_row(100, marked_width)
    result = add_vessel(render_image(draw_row(100, 9)), draw_row(101), mask)
    assert np.array_equal(result, mask)


def test_stroke_widens_vessel_that_is_marked_much_too_thin():
    vessel = draw_row(100, 15)
    result = add_vessel(render_image(vessel), draw_row(100), draw_row(100, 3))
    assert list_rows(result) == list_rows(vessel)


def test_stroke_outside_field_of_view_adds_only_its_own_pixels():
    vessel = draw_row(100, 9)
    fov = np.indices(SHAPE)[1] < 128
    result = add_vessel(render_image(vessel), draw_row(100), fov=fov)
    assert list_rows(result, 100) == list_rows(vessel, 100)
    assert list_rows(result, 150) == [100]


TRUNK = draw_row(40, 13)
BRANCH = draw_line((40, 128), (120, 128), 7)
TWIGS = draw_line((120, 128), (180, 70), 5) | draw_line((120, 128), (180, 186), 5)
TREE = TRUNK | BRANCH | TWIGS


@pytest.mark.parametrize("brush_width", [1, 3, 7])
@pytest.mark.parametrize("row_change", [0, 6])
def test_cut_removes_branch_up_to_its_bifurcations(brush_width, row_change):
    cut = draw_line((80 - row_change, 120), (80 + row_change, 136), brush_width)
    result = erase_vessel(TREE, cut)
    assert not result[50:112].any()
    assert np.array_equal(result[:47], TRUNK[:47])
    assert np.array_equal(result[128:], TWIGS[128:])


def test_cross_of_two_short_strokes_is_a_cut():
    cross = draw_line((72, 120), (88, 136)) | draw_line((88, 120), (72, 136))
    assert not erase_vessel(TREE, cross)[50:112].any()


def test_cut_removes_terminal_branch_to_its_tip():
    result = erase_vessel(TREE, draw_line((144, 92), (156, 104), 2))
    assert not result[130:, :128].any()
    assert np.array_equal(result[:, 132:], TREE[:, 132:])


def test_stroke_along_branch_leaves_trunk_whole():
    result = erase_vessel(TRUNK | BRANCH, draw_line((47, 128), (120, 128)))
    assert np.array_equal(result[:47], TRUNK[:47])
    assert not result[50:].any()


@pytest.mark.parametrize("last", [120, 170])
def test_stroke_along_part_of_branch_removes_only_that_part(last):
    vessel = draw_row(100, 9)
    result = erase_vessel(vessel, draw_row(100, first=100, last=last))
    assert not result[:, 102 : last - 1].any()
    assert np.array_equal(result[:, :90], vessel[:, :90])
    assert np.array_equal(result[:, last + 10 :], vessel[:, last + 10 :])


def test_zigzag_over_vessel_removes_it():
    corners = [(92 + 16 * (index % 2), 20 + 5 * index) for index in range(44)]
    zigzag = [draw_line(a, b, 1.5) for a, b in zip(corners, corners[1:], strict=False)]
    assert not erase_vessel(draw_row(100, 9), np.any(zigzag, axis=0)).any()


def test_stroke_along_rim_trims_to_the_edge():
    result = erase_vessel(draw_row(100, 21), draw_row(108, first=50, last=200))
    assert list_rows(result) == [*range(90, 108)]


CROSSING_STROKES = {
    "perpendicular": draw_row(80),
    "wide": draw_row(80, 9),
    "oblique": draw_line((20, 80), (140, 176), 3),
    "three_vessels": draw_line((10, 30), (190, 200), 2),
    "through_bifurcation": draw_row(120, 3),
    "one_vessel_twice": draw_wavy_row(40, 35, period=100) & ~dilate_mask(BRANCH, 8),
    "ending_inside": draw_line((30, 60), (40, 60)),
    "dot": draw_line((40, 60), (40, 60), 5),
}


@pytest.mark.parametrize("name", CROSSING_STROKES)
def test_crossing_stroke_clears_only_its_own_pixels(name):
    stroke = CROSSING_STROKES[name]
    assert (TREE & stroke).any()
    assert np.array_equal(erase_vessel(TREE, stroke), TREE & ~stroke)


def test_stroke_through_round_blob_removes_it():
    blob = draw_line((100, 60), (100, 60), 15)
    assert np.array_equal(erase_vessel(TREE | blob, draw_row(100, 1, 50, 70)), TREE)


def test_vessel_stroke_restores_part_of_removed_branch():
    scribble = make_scribble(draw_line((50, 128), (70, 128)), draw_row(90, 1, 120, 136))
    result = ScribbleCorrector(render_image(TREE), TREE).apply(scribble)
    assert np.array_equal(result[50:70], TREE[50:70])
    assert not result[80:112].any()


def draw_random_lines(rng, count, shape, max_width):
    canvas = np.zeros(shape, np.uint8)
    for _ in range(count):
        start = rng.integers(-5, max(shape), 2)
        end = start + rng.integers(-60, 60, 2) // rng.choice([1, 5, 60])
        width = int(rng.integers(1, max_width))
        cv2.line(canvas, start.tolist(), end.tolist(), 1, width)
    return canvas > 0


@pytest.mark.parametrize("seed", range(25))
def test_random_scribbles_satisfy_invariants(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(32, 100, 2))
    mask = draw_random_lines(rng, 10, shape, 12) ^ (
        rng.random(shape) < 0.01 * (seed % 2)
    )
    image = render_image(mask | draw_random_lines(rng, 5, shape, 8))
    vessel = draw_random_lines(rng, 5, shape, 6)
    background = draw_random_lines(rng, 5, shape, 6)
    vessel &= ~background
    original_mask = mask.copy()

    corrector = ScribbleCorrector(image, mask)
    assert np.array_equal(corrector.apply(np.zeros(shape, np.uint8)), mask)
    assert not (mask & ~corrector.apply(vessel * VESSEL)).any()
    assert not (corrector.apply(background * BACKGROUND) & ~mask).any()
    scribble = make_scribble(vessel, background)
    result = corrector.apply(scribble)
    assert result[vessel].all()
    assert not result[background].any()
    # The earlier calls have filled the cache, which must not affect the result.
    assert np.array_equal(result, ScribbleCorrector(image, mask).apply(scribble))
    assert np.array_equal(mask, original_mask)


@pytest.mark.parametrize("label", [VESSEL, BACKGROUND])
@pytest.mark.parametrize("is_mask_full", [False, True])
def test_scribble_may_cover_the_whole_image(label, is_mask_full):
    corrector = ScribbleCorrector(np.zeros((40, 90)), np.full((40, 90), is_mask_full))
    assert (corrector.apply(np.full((40, 90), label)) == (label == VESSEL)).all()


@pytest.mark.parametrize(
    ("scribble", "message"),
    [
        (np.zeros((10, 10)), "sizes differ"),
        (np.zeros((*SHAPE, 3)), r"shape \(H, W\)"),
        (np.full(SHAPE, 1), "but holds 1"),
        (TREE, "but holds True"),
        (np.full(SHAPE, np.nan), "NaN"),
    ],
)
def test_invalid_scribble_is_rejected(scribble, message):
    with pytest.raises(InputError, match=message):
        ScribbleCorrector(render_image(TREE), TREE).apply(scribble)
