from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import vessellib as vl
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.scribbles.background import simulate_false_positive_strokes
from vessellib.scribbles.simulate import simulate_annotation
from vessellib.scribbles.styles import STYLES


@pytest.fixture(scope="module")
def annotation(held_out_sample):
    return simulate_annotation(held_out_sample.image, held_out_sample.mask, 12, seed=1)


def test_only_lines_on_vessels_are_kept(held_out_sample, annotation):
    vessel_distance = distance_transform_edt(~held_out_sample.mask)
    expected = np.zeros_like(held_out_sample.mask)
    for line, is_kept in zip(annotation.lines, annotation.kept, strict=True):
        assert is_kept == (np.mean(vessel_distance[*line.T] <= 1) >= 0.95)
        expected[*line.T] |= is_kept
    assert len(annotation.lines) == 12
    assert expected.any()
    np.testing.assert_array_equal(annotation.scribble == VESSEL, expected)
    assert vessel_distance[annotation.scribble == BACKGROUND].min() >= 4


def test_seed_determines_scribble(held_out_sample, annotation):
    repeated = simulate_annotation(
        held_out_sample.image, held_out_sample.mask, 12, seed=1
    )
    other = simulate_annotation(held_out_sample.image, held_out_sample.mask, 12, seed=2)
    assert np.array_equal(repeated.scribble, annotation.scribble)
    assert not np.array_equal(other.scribble, annotation.scribble)


def test_bright_vessels_get_as_many_strokes_as_dark_ones(held_out_sample):
    window = np.s_[70:250, 70:250]
    dark = vl.Sample(
        "a",
        held_out_sample.image[window],
        held_out_sample.mask[window],
        held_out_sample.fov[window],
    )
    bright = replace(dark, image=255 - dark.image)
    dark_strokes = vl.simulated_scribbles([dark])[0] == VESSEL
    bright_strokes = vl.simulated_scribbles([bright])[0] == VESSEL
    assert bright_strokes.sum() > 0.7 * dark_strokes.sum() > 100
    assert dark.mask[bright_strokes].mean() > 0.9


def test_empty_mask_gets_only_background_strokes(held_out_sample):
    annotation = simulate_annotation(
        held_out_sample.image, np.zeros_like(held_out_sample.mask)
    )
    assert np.unique(annotation.scribble).tolist() == [0, BACKGROUND]


def test_invalid_arguments_are_named(held_out_sample):
    with pytest.raises(vl.InputError, match=r"mask has shape \(10, "):
        simulate_annotation(held_out_sample.image, held_out_sample.mask[:10])
    with pytest.raises(vl.InputError, match="pairs must be at least 1, not 0"):
        vl.simulated_scribbles([held_out_sample], 0)
    with pytest.raises(vl.InputError, match=r"samples\[0\] must be a Sample"):
        vl.simulated_scribbles([held_out_sample.image])


def test_distractor_strokes_follow_catheter(draw_bar):
    vessel = draw_bar(5, 0, size=400)[0]
    catheter = np.roll(draw_bar(5, 0, 200, 400)[0], 90, axis=0)
    image = np.random.default_rng(0).normal(150, 2, vessel.shape)
    image[vessel | catheter] -= 50
    random = simulate_annotation(image, vessel, 6).scribble
    targeted = simulate_annotation(image, vessel, 6, look_alikes=True).scribble
    np.testing.assert_array_equal(random == VESSEL, targeted == VESSEL)
    assert (targeted[catheter] == BACKGROUND).sum() > 170
    assert (random[catheter] == BACKGROUND).sum() < 40


def test_false_positive_stroke_marks_longest_error():
    truth = np.zeros((100, 100), bool)
    truth[10:13] = True
    predicted = truth.copy()
    predicted[40:43, 10:30] = True
    predicted[70:73, 10:80] = True
    scribble = simulate_false_positive_strokes(predicted, truth, count=1)
    assert (scribble[70:73] == BACKGROUND).sum() == np.count_nonzero(scribble) > 60


@pytest.mark.parametrize(
    ("style", "min_ratio", "max_ratio"),
    [("brushed", 3, 10), ("dotted", 0.25, 0.42), ("mistaken", 1.02, 1.1)],
)
def test_style_scales_vessel_label_count(
    held_out_sample, annotation, style, min_ratio, max_ratio
):
    styled = STYLES[style](
        annotation.scribble, held_out_sample.image, np.random.default_rng(0)
    )
    ratio = (styled == VESSEL).sum() / (annotation.scribble == VESSEL).sum()
    assert min_ratio <= ratio <= max_ratio
