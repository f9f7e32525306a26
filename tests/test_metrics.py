import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from vessellib import InputError, metrics

EMPTY = np.zeros((20, 20), bool)
DIAGONAL = np.eye(20, dtype=bool)
NOISE = np.random.default_rng(0).random((20, 20))


@given(st.integers(0, 10**6))
def test_scores_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((30, 30)) < 0.3
    fov = rng.random((30, 30)) < 0.8
    probability = (0.3 * truth + 0.7 * rng.random((30, 30))).round(1)  # with ties
    mask = probability > 0.5
    scores = metrics.score(mask, truth, probability, fov)
    expected = {
        "dice": reference.f1_score(truth[fov], mask[fov]),
        "sensitivity": reference.recall_score(truth[fov], mask[fov]),
        "precision": reference.precision_score(truth[fov], mask[fov]),
        "accuracy": reference.accuracy_score(truth[fov], mask[fov]),
        "auc": reference.roc_auc_score(truth[fov], probability[fov]),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@given(st.integers(0, 10**6), st.floats(0.05, 0.9))
def test_roc_matches_scikit_learn(seed, max_fpr):
    rng = np.random.default_rng(seed)
    vessel = rng.normal(1, 1, 80).round(1)
    background = rng.normal(0, 1, 200).round(1)
    labels = np.repeat([1, 0], [80, 200])
    values = np.concatenate([vessel, background])
    np.testing.assert_allclose(
        metrics.roc_curve(vessel, background),
        reference.roc_curve(labels, values, drop_intermediate=False),
    )
    area = metrics.roc_area(vessel, background, max_fpr) * max_fpr
    chance_area = max_fpr**2 / 2  # scikit-learn rescales this to 0.5
    rescaled = 0.5 * (1 + (area - chance_area) / (max_fpr - chance_area))
    expected = reference.roc_auc_score(labels, values, max_fpr=max_fpr)
    assert rescaled == pytest.approx(expected)


def test_wrong_width_lowers_boundary_score_but_not_cl_dice(draw_bar):
    thin = draw_bar(3, 0)[0]
    thick = draw_bar(9, 0)[0]
    assert metrics.dice(thin, thick) == pytest.approx(0.5)
    assert metrics.cl_dice(thin, thick) > 0.98
    assert metrics.boundary_f1(thin, thick) == 0
    assert metrics.boundary_f1(thick, np.roll(thick, 1, axis=0)) == 1


@pytest.mark.parametrize(
    ("mask", "truth", "undefined"),
    [
        (EMPTY, DIAGONAL, {"precision"}),
        (DIAGONAL, EMPTY, {"sensitivity", "auc", "area_ratio"}),
        (EMPTY, EMPTY, set(metrics.SCORE_NAMES) - {"accuracy"}),
    ],
)
def test_undefined_scores_are_nan(mask, truth, undefined):
    scores = metrics.score(mask, truth, NOISE)
    assert {name for name, value in scores.items() if np.isnan(value)} == undefined
    for name in {"dice", "cl_dice", "boundary_f1"} - undefined:
        assert scores[name] == 0


def test_empty_prediction_does_not_raise_mean_precision():
    half_correct = DIAGONAL | DIAGONAL[::-1]
    rows = [metrics.score(mask, DIAGONAL) for mask in (half_correct, EMPTY)]
    means = metrics.average_scores(rows)
    assert means["precision"] == 0.5
    assert means["sensitivity"] == 0.5


def test_validation_dice_of_two_empty_masks_is_one():
    assert metrics.dice(EMPTY, EMPTY) == 1


@pytest.mark.parametrize("value", [np.uint8(255), 1, 1.0, np.uint16(65535)])
def test_two_valued_array_is_accepted_as_mask(value):
    mask = (DIAGONAL | DIAGONAL[::-1]) * value
    assert metrics.dice(mask, DIAGONAL) == pytest.approx(2 / 3)
    assert metrics.score(mask, DIAGONAL)["precision"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mask": NOISE}, "mask must be binary.*float64"),
        ({"mask": (255 * NOISE).astype(np.uint8)}, "mask must be binary.*uint8"),
        ({"mask": np.full((20, 20), 0.3)}, "mask must be binary"),
        ({"truth": NOISE}, "truth must be binary"),
        ({"mask": EMPTY[1:]}, r"mask has shape \(19, 20\), expected \(20, 20\)"),
        ({"mask": EMPTY[None]}, r"mask must have shape \(H, W\), not \(1, 20, 20\)"),
        ({"mask": "mask.png"}, "mask must be an array of real numbers, not str"),
        ({"fov": EMPTY[:1]}, r"fov has shape \(1, 20\)"),
        ({"probability": NOISE * np.nan}, "probability holds NaN"),
    ],
)
def test_invalid_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        metrics.score(**{"mask": DIAGONAL, "truth": DIAGONAL} | arguments)
