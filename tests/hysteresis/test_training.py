from dataclasses import replace

import numpy as np
import pytest

import vessellib as vl
from vessellib.hysteresis import training
from vessellib.hysteresis.maps import MAP_NAMES
from vessellib.hysteresis.settings import HysteresisSettings
from vessellib.image.filters import hysteresis_threshold
from vessellib.labels import BACKGROUND, UNLABELLED, VESSEL
from vessellib.metrics import dice
from vessellib.samples import TrainingSet

CROP = np.s_[80:240, 80:240]


def convert_mask_to_labels(mask):
    return np.where(mask, VESSEL, BACKGROUND).astype(np.uint8)


@pytest.fixture(scope="module")
def data(samples):
    images = [sample.image[CROP] for sample in samples[:2]]
    labels = [convert_mask_to_labels(sample.mask[CROP]) for sample in samples[:2]]
    return TrainingSet(images, labels)


@pytest.fixture(scope="module")
def projection(data):
    return training.fit_projection(data, HysteresisSettings())


def measure_rates(projection, pessimist, optimist):
    """Return the sensitivity, FPR and Dice of two thresholds on the training images."""
    masks = [hysteresis_threshold(x, pessimist, optimist) for x in projection.scores]
    mask = np.stack(masks)
    labels = np.stack(projection.labels)
    return {
        "sensitivity": mask[labels == VESSEL].mean(),
        "fpr": mask[labels == BACKGROUND].mean(),
        "dice": dice(np.vstack(masks), np.vstack(labels) == VESSEL),
    }


def invert_score(score):
    return 4 * np.arctanh(2 * np.float64(score) - 1)


def test_class_means_project_to_minus_one_and_one(projection):
    for label, expected in {BACKGROUND: -1, VESSEL: 1}.items():
        mean = invert_score(projection.collect_scores(label)).mean()
        assert mean == pytest.approx(expected, abs=1e-3)


def test_partial_areas_are_recorded_for_each_map_and_the_best_subset(projection):
    areas = dict(projection.model.settings["partial_areas"])
    best_area = areas.pop("best subset")
    assert tuple(areas) == MAP_NAMES
    assert best_area > max(areas.values())


def test_sequential_search_records_only_the_best_single_map(data, projection):
    settings = HysteresisSettings(search="sequential")
    areas = training.fit_projection(data, settings).model.settings["partial_areas"]
    all_areas = projection.model.settings["partial_areas"]
    assert list(areas) == [max(MAP_NAMES, key=all_areas.get), "best subset"]


def test_equations_rule_meets_both_rates(projection):
    model = projection.fit_thresholds("equations", alpha_p=0.01, alpha_o=0.9)
    pessimist, optimist = model.thresholds
    fpr = (projection.collect_scores(BACKGROUND) >= pessimist).mean()
    sensitivity = (projection.collect_scores(VESSEL) >= optimist).mean()
    assert (fpr, sensitivity) == pytest.approx((0.01, 0.9), abs=1e-3)
    assert model.settings["alpha_o"] == 0.9


def test_max_fp_rule_defaults_to_the_rates_of_the_paper(projection):
    background = projection.collect_scores(BACKGROUND)
    thresholds = projection.fit_thresholds("max-fp").thresholds
    rates = [(background >= threshold).mean() for threshold in thresholds]
    assert rates == pytest.approx([0.005, 0.15], abs=1e-4)


def test_pessimist_is_never_below_the_optimist(projection):
    model = projection.fit_thresholds("max-fp", alpha_p=0.3, alpha_m=0.1)
    assert model.thresholds[0] == model.thresholds[1]


def test_fisher_rule_gives_the_best_single_threshold(projection):
    pessimist, optimist = projection.fit_thresholds("fisher").thresholds
    rates = measure_rates(projection, pessimist, optimist)
    assert pessimist == optimist
    best_on_grid = projection.roc.distance.diagonal().max()
    assert rates["sensitivity"] - rates["fpr"] >= best_on_grid


def test_height_rule_interpolates_between_the_medians(projection):
    pessimist, optimist = projection.fit_thresholds("height", height=0.2).thresholds
    background = invert_score(np.median(projection.collect_scores(BACKGROUND)))
    vessel = invert_score(np.median(projection.collect_scores(VESSEL)))
    assert invert_score(pessimist) == pytest.approx(vessel, abs=0.01)
    expected = 0.8 * background + 0.2 * vessel
    assert invert_score(optimist) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("budget", [0.01, 0.05])
def test_budget_rule_uses_the_budget_without_exceeding_it(projection, budget):
    model = projection.fit_thresholds("budget", budget=budget)
    assert 0.8 * budget < measure_rates(projection, *model.thresholds)["fpr"] <= budget


def test_budget_rule_minimises_the_fpr_if_no_pair_is_within_budget(projection):
    scores = [1 - score for score in projection.scores]
    inverted = replace(projection, scores=scores)
    model = inverted.fit_thresholds("budget", budget=0)
    fpr = measure_rates(inverted, *model.thresholds)["fpr"]
    assert fpr == pytest.approx(inverted.roc.fpr.min())


@pytest.mark.parametrize("rule", ["dice", "distance"])
def test_alternating_rules_beat_every_single_threshold(projection, rule):
    model = projection.fit_thresholds(rule)
    rates = measure_rates(projection, *model.thresholds)
    rates["distance"] = rates["sensitivity"] - rates["fpr"]
    criterion = getattr(projection.roc, rule)
    assert rates[rule] > criterion.diagonal().max()
    shortfall = model.settings["short_of_best_pair"]
    assert rates[rule] + shortfall == pytest.approx(criterion.max())


def test_auto_rule_is_dice_for_masks_even_if_the_first_image_has_none(data):
    labels = [np.zeros_like(data.labels[0]), data.labels[1]]
    model = training.train_hysteresis(
        replace(data, labels=labels), HysteresisSettings()
    )
    assert model.settings["rule"] == "dice"


def test_scribbles_train_a_classifier_with_the_height_rule(
    samples, scribbles, held_out_sample
):
    images = [sample.image for sample in samples]
    model = vl.train(images, scribbles, method="hysteresis")
    assert model.settings["rule"] == "height"
    assert dice(model.segment(held_out_sample.image).mask, held_out_sample.mask) > 0.7


def test_masks_train_a_classifier_that_generalises(hysteresis_model, held_out_sample):
    assert (
        dice(hysteresis_model.segment(held_out_sample.image).mask, held_out_sample.mask)
        > 0.7
    )


def test_a_97th_image_does_not_halve_the_training_set(data):
    images = [data.images[0][48:112, 48:112]] * 97
    labels = [data.labels[0][48:112, 48:112]] * 97
    settings = HysteresisSettings(search="sequential")
    assert (
        len(training.fit_projection(TrainingSet(images, labels), settings).scores) == 96
    )


def test_too_few_labelled_pixels_are_reported_with_their_class():
    labels = convert_mask_to_labels(np.eye(9, dtype=bool))
    with pytest.raises(vl.InputError, match="9 vessel pixels .* at least 10"):
        training.collect_class_features([np.ones((9, 9, 5))], [labels])


def test_large_classes_are_subsampled():
    labels = convert_mask_to_labels(np.eye(500, dtype=bool))
    classes = training.collect_class_features([np.ones((500, 500, 2))], [labels])
    assert len(classes.vessel) == 500
    assert 100_000 < len(classes.background) <= 200_000


def test_identical_classes_are_refused():
    labels = convert_mask_to_labels(np.eye(20, dtype=bool))
    classes = training.collect_class_features([np.zeros((20, 20, 5))], [labels])
    with pytest.raises(vl.InputError, match="do not differ"):
        training.fit_classifier(classes, (0, 1))


def test_resized_labels_take_the_majority_class_inside_the_field_of_view():
    labels = np.array(
        [[255, 255, 255, 128, 0, 0, 255, 255], [128, 0, 128, 0, 0, 0, 255, 255]]
    )
    fov = np.array([[True, True, True, False]])
    resized = training.resize_labels_by_majority(labels, fov)
    assert resized.tolist() == [[VESSEL, BACKGROUND, UNLABELLED, UNLABELLED]]
