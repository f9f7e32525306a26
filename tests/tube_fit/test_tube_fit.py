from dataclasses import replace

import numpy as np
import pytest

import vessellib as vl
from vessellib.image.filters import dilate_mask, gaussian_blur
from vessellib.image.preprocessing import PreprocessedImage, Preprocessing
from vessellib.labels import BACKGROUND, VESSEL
from vessellib.metrics import dice
from vessellib.scribbles.background import simulate_false_positive_strokes
from vessellib.tube_fit.labels import (
    ExpandedScribble,
    InitialPrediction,
    build_training_labels,
    expand_scribble,
    predict_initial_probability,
)
from vessellib.tube_fit.settings import TubeFitSettings
from vessellib.tube_fit.training import (
    compute_suppression,
    compute_trust,
    interpolate_weights,
)
from vessellib.tube_fit.tubes import (
    CentreLines,
    compute_smooth_profile,
    normalise_by_peak,
)
from vessellib.tube_fit.widths import (
    compute_boundary_level,
    cut_at_level,
    estimate_widths,
    measure_cross_sections,
    narrow_vessels,
)

SETTINGS = TubeFitSettings.from_profile("quick")
INTERIOR = np.s_[30:-30, 30:-30]


def render_prediction(axis_distance, width, peak=1.0):
    coverage = np.float32(width / 2 + 0.5 - axis_distance).clip(0, 1)
    return peak * gaussian_blur(coverage, 0.5)


def expand_strokes(probability, vessel, background=False):
    """Expand strokes on an image whose vessels are exactly those in `probability`."""
    fov = np.ones(probability.shape, bool)
    preprocessed = PreprocessedImage(1 - probability, -3 * probability, fov)
    is_vessel = probability > 0.5
    lines = CentreLines.from_vessels(is_vessel)
    initial = InitialPrediction(
        preprocessed, probability, probability, is_vessel, is_vessel, lines
    )
    scribble = np.uint8(VESSEL * vessel + BACKGROUND * background)
    return expand_scribble(initial, scribble, SETTINGS)


def expand_on_image(image, strokes):
    """Expand vessel strokes with the synthetic model, at the native scale."""
    start = vl.load_model("synthetic")
    start = replace(start, preprocessing=Preprocessing(len(image)), vessel_width=0)
    initial = predict_initial_probability(start, image)
    return expand_scribble(initial, np.uint8(VESSEL * strokes), SETTINGS)


def render_hollow_vessels(axis_distance, seed):
    """Return an image of vessels 12 pixels wide, with dark walls and a faint lumen."""
    darkness = 15.0 * (axis_distance < 6) + 60 * (np.abs(axis_distance - 5) < 1)
    noise = np.random.default_rng(seed).normal(0, 4, axis_distance.shape)
    return 200 - gaussian_blur(np.float32(darkness), 0.7) + noise


@pytest.mark.parametrize("degrees", [0, 20, 45, 125])
@pytest.mark.parametrize("width", [4, 7, 10])
def test_tube_has_the_true_width_from_an_off_centre_stroke(draw_bar, width, degrees):
    mask, axis_distance = draw_bar(width, degrees)
    thickness = np.sqrt(np.float32(1 - (2 * axis_distance / width) ** 2).clip(0))
    noise = np.random.default_rng(0).normal(0, 1.5, mask.shape)
    image = 150 - 40 * gaussian_blur(thickness, 0.8) + noise
    strokes = np.roll(axis_distance < 0.8, 1, axis=1 if degrees > 45 else 0)

    tubes = expand_on_image(image, strokes).tubes
    area_ratio = tubes[INTERIOR].sum() / mask[INTERIOR].sum()
    assert width * area_ratio == pytest.approx(width, abs=1.2)


def test_stroke_in_a_faint_lumen_labels_the_whole_vessel(draw_bar):
    mask, axis_distance = draw_bar(12, 30)
    image = render_hollow_vessels(axis_distance, seed=0)
    tubes = expand_on_image(image, axis_distance < 0.6).tubes
    assert dice(tubes[INTERIOR] > 0.5, mask[INTERIOR]) > 0.88


def test_trained_model_marks_vessels_that_the_pretrained_one_misses(draw_bar):
    _, axis_distance = draw_bar(12, 30)
    scribble = np.uint8(VESSEL * (axis_distance < 0.6))
    scribble[np.abs(axis_distance - 25) < 0.6] = BACKGROUND
    image = render_hollow_vessels(axis_distance, seed=0)
    model = vl.train([image], [scribble], profile="quick", steps=60)

    mask, axis_distance = draw_bar(12, 100)
    image = render_hollow_vessels(axis_distance, seed=1)
    is_lumen = axis_distance < 0.6
    assert vl.load_model("synthetic").segment(image).mask[is_lumen].mean() < 0.5
    assert model.segment(image).mask[is_lumen].mean() > 0.95
    assert dice(model.segment(image).mask, mask) > 0.85


@pytest.mark.parametrize("degrees", [0, 35])
def test_cross_section_has_the_width_and_depth_of_a_bar_with_a_reflex(
    draw_bar, degrees
):
    _, axis_distance = draw_bar(9, degrees)
    reflex = render_prediction(axis_distance, 2, peak=2.5)
    image = reflex - render_prediction(axis_distance, 9, peak=2)
    _, widths, depths = measure_cross_sections(image, axis_distance < 0.6)
    assert np.median(widths) == pytest.approx(9, abs=1)
    assert np.median(depths) == pytest.approx(2, abs=0.05)


def test_estimated_width_is_unchanged_by_blur_but_has_a_lower_limit():
    widths = estimate_widths(np.array([4, 6, 10]), np.array([4, 16 / 6, 0.1]), zoom=0.5)
    np.testing.assert_allclose(widths, [5.1, 5.1, 7.5])


@pytest.mark.parametrize("ratio", [0.5, 0.8, 1])
def test_narrowing_scales_the_area_by_the_ratio(draw_bar, ratio):
    _, axis_distance = draw_bar(10, 30)
    vessel = render_prediction(axis_distance, 10)
    lines = CentreLines.from_vessels(vessel > 0.5)
    narrowed = narrow_vessels(vessel, lines, np.full_like(vessel, ratio))
    area_ratio = narrowed[INTERIOR].sum() / vessel[INTERIOR].sum()
    assert area_ratio == pytest.approx(ratio, abs=0.05)


def test_boundary_level_rises_only_for_a_shrunk_colour_photograph(held_out_sample):
    grey = held_out_sample.image[..., 1]
    assert compute_boundary_level(held_out_sample.image, (320, 320)) == 0.5
    assert compute_boundary_level(held_out_sample.image, (640, 640)) == 0.5
    assert compute_boundary_level(grey, (80, 80)) == 0.5
    assert compute_boundary_level(np.dstack([grey] * 3), (80, 80)) == 0.5
    level = compute_boundary_level(held_out_sample.image, (80, 80), rate=0.4)
    assert level == pytest.approx(0.5 + 0.4 * 0.75)


def test_higher_boundary_level_narrows_a_vessel(draw_bar):
    _, axis_distance = draw_bar(6, 30)
    probability = render_prediction(axis_distance, 6)
    profile = compute_smooth_profile(probability)
    default_area = cut_at_level(profile, 0.5)[INTERIOR].sum()
    narrowed_area = cut_at_level(profile, 0.76)[INTERIOR].sum()
    assert 0.65 < narrowed_area / default_area < 0.85


def test_normalisation_does_not_depend_on_the_peak(draw_bar):
    mask, axis_distance = draw_bar(5, 30)
    confident = normalise_by_peak(render_prediction(axis_distance, 5, peak=0.99))
    faint = normalise_by_peak(render_prediction(axis_distance, 5, peak=0.15))
    is_near = axis_distance < 3.5
    np.testing.assert_allclose(confident[is_near], faint[is_near], atol=1e-3)
    assert confident[INTERIOR].sum() == pytest.approx(mask[INTERIOR].sum(), rel=0.1)


def test_tube_of_a_confident_thin_vessel_is_its_prediction(draw_bar):
    _, axis_distance = draw_bar(1, 0)
    probability = np.float32(axis_distance == axis_distance.min())
    np.testing.assert_array_equal(normalise_by_peak(probability), probability)


def test_thin_wide_and_dotted_strokes_give_the_same_tube(draw_bar):
    _, axis_distance = draw_bar(5, 30)
    probability = render_prediction(axis_distance, 5)
    thin = axis_distance < 0.5
    wide = axis_distance < 4.5
    dotted = thin & (np.arange(thin.shape[1]) % 4 == 0)
    expected = expand_strokes(probability, thin).tubes[INTERIOR]
    for strokes in (wide, dotted):
        tubes = expand_strokes(probability, strokes).tubes[INTERIOR]
        assert np.abs(tubes - expected).sum() < 0.08 * expected.sum()


def test_tube_labels_its_flank_and_a_missed_vessel_but_no_side_branch(draw_bar):
    _, trunk_distance = draw_bar(5, 0)
    _, branch_distance = draw_bar(5, 90)
    probability = render_prediction(np.minimum(trunk_distance, branch_distance), 5)
    strokes = trunk_distance < 0.5
    strokes[20, 10:50] = True  # on no predicted vessel

    expanded = expand_strokes(probability, strokes)
    is_flank = expanded.is_labelled & (expanded.tubes == 0)
    assert is_flank[branch_distance > 10].sum() > 300
    assert expanded.tubes[20, 12:48].all()
    assert not expanded.is_labelled[(branch_distance < 1) & (trunk_distance > 6)].any()


def test_long_background_stroke_marks_only_the_branch_that_it_crosses():
    probability = np.zeros((80, 100), np.float32)
    vessel, background = np.zeros((2, 80, 100), bool)
    probability[38:43, 5:95] = 1  # a trunk
    probability[5:40, 48:53] = 1  # its branch, which is crossed
    background[15, 10:90] = True
    probability[68:73, 5:95] = 1  # a vessel that is crossed, but has a stroke
    vessel[70, 5:40] = True
    background[48:80, 70] = True

    expanded = expand_strokes(probability, vessel, background)
    assert expanded.is_crossed[8:34, 48:53].all()
    assert not expanded.is_crossed[38:, :44].any()
    assert not expanded.is_crossed[50:].any()
    assert not expanded.is_labelled[20:45].any()


def test_background_stroke_on_a_rim_keeps_the_vessel():
    probability = np.zeros((60, 100), np.float32)
    probability[27:32, 5:95] = 1
    background = np.zeros(probability.shape, bool)
    background[27, 30:70] = True

    expanded = expand_strokes(probability, np.zeros_like(background), background)
    assert expanded.is_labelled[27, 30:70].all()
    assert not (expanded.is_labelled | expanded.is_crossed)[29:].any()


def test_background_stroke_along_a_vessel_labels_its_full_width():
    probability = np.zeros((60, 100), np.float32)
    probability[27:32, 5:95] = 1
    background = np.zeros(probability.shape, bool)
    background[29, 30:70] = True

    expanded = expand_strokes(probability, np.zeros_like(background), background)
    assert expanded.is_labelled[27:32, 32:68].all()
    assert not expanded.tubes.any()
    assert not expanded.is_labelled[:, :15].any()


def test_stroke_supports_its_own_tree_and_no_other():
    probability = np.zeros((80, 100), np.float32)
    probability[38:43, 10:90] = 1  # a trunk of 400 pixels
    probability[18:38, 48:53] = 1  # its branch of 100
    probability[68:73, 25:75] = 1  # a distractor of 250
    strokes = np.zeros(probability.shape, bool)
    strokes[40, 12:30] = True

    expanded = expand_strokes(probability, strokes)
    assert expanded.is_supported[:50][probability[:50] > 0].all()
    assert not expanded.is_supported[50:].any()
    assert expanded.distractor_fraction == pytest.approx(1 / 3, abs=0.001)


def test_largest_tree_is_supported_without_any_vessel_stroke():
    probability = np.zeros((80, 100), np.float32)
    probability[18:23, 25:75] = 1
    probability[58:63, 10:90] = 1
    expanded = expand_strokes(probability, np.zeros(probability.shape, bool))
    assert expanded.is_supported[58:63, 10:90].all()
    assert not expanded.is_supported[:40].any()


def test_wide_background_brush_counts_by_its_centre_line(draw_bar):
    mask, axis_distance = draw_bar(5, 0)
    brush = np.zeros_like(mask)
    brush[np.flatnonzero(mask[:, 0]).max() + 5, 30:-30] = True
    brush = dilate_mask(brush, 6)
    assert (brush & mask).any()

    probability = render_prediction(axis_distance, 5)
    expanded = expand_strokes(probability, np.zeros_like(mask), brush)
    assert not expanded.is_labelled[mask].any()
    assert not expanded.is_crossed.any()


def test_coverage_is_the_scribbled_fraction_of_the_area():
    probability = np.zeros((80, 200), np.float32)
    for row in (10, 30, 50, 70):
        probability[row - 2 : row + 3] = 1
    strokes = np.zeros(probability.shape, bool)
    strokes[30] = True
    assert expand_strokes(probability, strokes).coverage == pytest.approx(
        0.25, abs=0.01
    )


@pytest.mark.parametrize(
    ("trust", "suppression", "expected_targets"),
    [
        (1, 0, [1, 0, 0.9, 0.9, 0.9]),
        (0, 0, [1, 0, 0.9, 0.9, 0.9]),
        (0, 0.5, [1, 0, 0.45 * 2 / 18, 0.45 * 2 / 2.75, 0.9 * 2 / 2.75]),
        (0, 1, [1, 0, 0, 0, 0.9 * 2 / 3.5]),
    ],
)
def test_suppression_changes_the_targets_only_where_there_is_no_stroke(
    trust, suppression, expected_targets
):
    """The pixels: tube, background stroke, crossed, unsupported, supported."""
    scribble = ExpandedScribble(
        preprocessed=None,
        probability=np.array([0.1, 0.9, 0.9, 0.9, 0.9]),
        tubes=np.array([1, 0, 0, 0, 0]),
        is_labelled=np.array([True, True, False, False, False]),
        is_crossed=np.array([False, False, True, False, False]),
        is_supported=np.array([True, False, False, False, True]),
        coverage=0,
        distractor_fraction=0,
    )
    image = build_training_labels(scribble, trust, suppression, SETTINGS)
    targets = image.vessel / (image.vessel + image.background)
    np.testing.assert_allclose(targets, expected_targets, rtol=1e-6)


@pytest.mark.parametrize(
    ("coverage", "image_count", "expected"),
    [(0, 100, 1), (0.15, 1, 1 / 2), (0.15, 9, 1 / 10), (0.3, 1, 1 / 17)],
)
def test_trust_falls_with_coverage_and_image_count(coverage, image_count, expected):
    assert compute_trust(coverage, image_count) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("trust", "distractor_fraction", "expected"),
    [(1, 0.9, 0), (0, 0, 0), (0, 0.05, 0.25), (0.25, 0.6, 0.75)],
)
def test_suppression_needs_both_evidence_and_distractors(
    trust, distractor_fraction, expected
):
    assert compute_suppression(trust, distractor_fraction) == pytest.approx(expected)


def test_interpolation_keeps_a_fraction_of_the_change():
    initial = vl.load_model("synthetic")
    weights = initial.classifier.weights
    shifted = weights | {"head.bias": weights["head.bias"] + 4}
    trained = replace(initial, classifier=replace(initial.classifier, weights=shifted))
    result = interpolate_weights(initial, trained, 0.75).classifier.weights
    np.testing.assert_allclose(result["head.bias"], weights["head.bias"] + 3, atol=1e-6)
    np.testing.assert_array_equal(result["head.weight"], weights["head.weight"])


@pytest.mark.parametrize(
    ("overrides", "expected_steps", "expected_taken"),
    [({}, 4, 4), ({"steps": 7}, 7, 7), ({"epochs": 9}, 4, 9)],
)
def test_only_the_default_steps_are_limited(
    samples, scribbles, monkeypatch, overrides, expected_steps, expected_taken
):
    monkeypatch.setattr("vessellib.tube_fit.training.ONE_IMAGE_STEPS", 4)
    batches = []

    def record_batch(network, batch):
        batches.append(batch)
        return network(batch.inputs).square().mean()

    model = vl.train(
        [samples[0].image],
        scribbles[:1],
        method="tube-fit",
        profile="quick",
        objective=record_batch,
        **overrides,
    )
    assert len(batches) == model.settings["steps_taken"] == expected_taken
    assert model.settings["steps"] == expected_steps


def test_background_strokes_alone_improve_a_model_on_another_image(samples):
    scratches = np.where(np.arange(320) % 37 < 2, 0.85, 1)[:, None]
    *images, test_image = [sample.image[..., 1] * scratches for sample in samples[:3]]
    start = vl.load_model("fundus")
    strokes = [
        simulate_false_positive_strokes(start.segment(image).mask, sample.mask, 40)
        for image, sample in zip(images, samples[:2], strict=True)
    ]
    model = vl.train(images, strokes, start="fundus", profile="quick", steps=100)
    dice_before = dice(start.segment(test_image).mask, samples[2].mask)
    dice_after = dice(model.segment(test_image).mask, samples[2].mask)
    assert dice_after > dice_before + 0.02


def test_start_is_checked_and_its_lineage_stored(samples, scribbles, hysteresis_model):
    def train(**arguments):
        images = [samples[0].image]
        return vl.train(images, scribbles[:1], profile="quick", steps=2, **arguments)

    with pytest.raises(vl.InputError, match="cannot fine-tune this hysteresis"):
        train(start=hysteresis_model)
    with pytest.raises(vl.InputError, match="dbdm cannot"):
        train(start="fundus", method="dbdm")
    for name, value in {"widths": (8, 8), "pessimist": 0.9}.items():
        with pytest.raises(vl.InputError, match=f"{name} is taken from start"):
            train(start="fundus", **{name: value})
    model = train(start=train(start="fundus"))
    assert model.settings["starts"] == ["fundus", "tube-fit"]


def test_train_command_never_overwrites_its_start(working_directory, run_command):
    vl.load_model("fundus").save("mine")
    error, _ = run_command(
        "train --images images --scribbles scribbles --out mine --from mine"
    )
    assert "is an input" in error
    assert vl.load_model("mine").method == "fundus"


def test_other_widths_imply_a_random_initialisation(samples, scribbles):
    images = [samples[0].image]
    model = vl.train(images, scribbles[:1], profile="quick", widths=(4, 8), steps=2)
    assert not model.settings["pretrained"]
    assert not model.settings["frozen_norm"]
    assert len(model.classifier.weights["stem.0.weight"]) == 4
